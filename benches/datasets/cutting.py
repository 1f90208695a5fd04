"""Cut real genomes into an assembly and give its contigs depths as noisy as real ones.

Long contigs stray about 10% from their genome's depth, alike in every sample. Short contigs of a
well-covered genome are short for a reason, a repeat or a stretch that only one strain has, so many
of them stray much further. `metabat_rs.simulate` has neither these causes nor reads that cross over.

Any change to the random draws, or to their order, changes every set.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from datasets import set_files
from datasets.pool import UNRELATED, Pool
from datasets.scenarios import Scenario
from datasets.set_files import Contig

Rng = np.random.RandomState  # frozen by NumPy, so a seed gives the same set in every release
CORE, FLANK, REPEAT, STRAIN = range(4)


class Piece(NamedTuple):
    letters: np.ndarray
    kind: int
    place: float
    """Along the genome, from 0 to 1."""


def choose(rng: Rng, pool: Pool, scenario: Scenario) -> list[str]:
    ids = pool.ids("isolate")
    if scenario.crowd:
        return ids + sorted(pool.drafts)
    if scenario.relatives:
        ids = [genome for genome in ids if pool.nearest(genome, ids)[0] < 0.12]
    order = [ids[i] for i in rng.permutation(len(ids))]
    if scenario.relatives or scenario.shredded or scenario.genomes > len(ids):
        return (order * (scenario.genomes // len(ids) + 1))[: scenario.genomes]
    chosen = order[:1]
    for genome in order[1:]:
        if pool.nearest(genome, chosen)[0] > 0.05 or rng.rand() < 0.2:
            chosen.append(genome)
    return chosen[: scenario.genomes] + pool.ids("eukaryote")[:1] + pool.ids("phage")


def abundances(rng: Rng, scenario: Scenario, genomes: int) -> np.ndarray:
    total = np.maximum(
        rng.lognormal(np.log(scenario.depth), scenario.unevenness, (genomes, 1)), scenario.least
    )
    share = rng.lognormal(0, scenario.spread, (genomes, scenario.samples))
    if scenario.cohort or scenario.shredded:
        share *= rng.rand(*share.shape) < 0.6
        share[:, 0] = 1
    if scenario.presence < 1:
        draw = rng.rand(*share.shape)
        share *= draw <= np.maximum(scenario.presence, draw.min(axis=1, keepdims=True))
    return total * share / (1 if scenario.cohort else share.sum(axis=1, keepdims=True))


def cut(
    rng: Rng, scenario: Scenario, replicons: list[np.ndarray], depth: float, crowding: float
) -> list[Piece]:
    """Low depth, repeats and close relatives (`crowding`, from 0 to 1) each break an assembly."""
    if scenario.long_reads:
        gap, repeat, patch = 4000 * np.exp(min(0.4 * depth, 20)), 1e6, 20_000
    else:
        gap, repeat, patch = 300 * np.exp(min(0.45 * depth, 20)), 60_000, 2500
    core = 1 / (1 / gap + (1 + 8 * crowding) / rng.lognormal(np.log(repeat), 0.7))
    patch = 1 / (1 / gap + 1 / patch)
    hard = rng.beta(1.5, 18) + 0.25 * crowding
    odds = hard * core / (hard * core + (1 - hard) * patch)
    size = sum(map(len, replicons))
    pieces, offset = [], 0
    for replicon in replicons:
        start = 0
        while start < len(replicon):
            kind = CORE
            if scenario.shredded:
                length = 2500 + int(rng.exponential(5000))
            elif rng.rand() < odds:
                kind = (FLANK, FLANK, REPEAT, STRAIN, STRAIN)[rng.randint(5)]
                length = 200 + int(rng.exponential(patch))
            else:
                length = 200 + int(rng.exponential(core))
            piece = replicon[start : start + length]
            if len(piece) >= (2500 if scenario.shredded else 1000):
                pieces.append(Piece(piece, kind, (offset + start + len(piece) / 2) / size))
            start += length
        offset += len(replicon)
    return pieces


def stretch(rng: Rng, replicons: list[np.ndarray]) -> np.ndarray:
    longest, length = max(replicons, key=len), rng.randint(20_000, 80_000)
    start = rng.randint(max(1, len(longest) - length))
    return longest[start : start + length]


def gc_content(letters: np.ndarray) -> float:
    return np.count_nonzero((letters == ord("C")) | (letters == ord("G"))) / len(letters)


def expected_depth(
    rng: Rng, scenario: Scenario, pieces: list[Piece], depth: np.ndarray, gc_slope: np.ndarray
) -> np.ndarray:
    """Bend the genome's depth by replication, GC, repeats and strains, contig by contig."""
    length = np.array([[len(piece.letters)] for piece in pieces])
    kind = np.array([[piece.kind] for piece in pieces])
    place = np.array([[piece.place] for piece in pieces])
    gc = np.array([[gc_content(piece.letters)] for piece in pieces])
    shape, short = (len(pieces), len(depth)), np.sqrt(2500 / length)

    growth = rng.uniform(0.05, 0.5) * rng.lognormal(0, 0.25, len(depth))
    log_factor = (
        growth * (2 * np.abs(place - 0.5) - 0.5)
        + gc_slope * (gc - np.average(gc, weights=length))
        + rng.standard_t(4, length.shape) * (0.02 + 0.05 * short)
        + rng.standard_t(4, shape) * (0.01 + 0.02 * short)
    )
    major = 1 / (1 + np.exp(-rng.normal(rng.normal(1, 0.7), 0.8, len(depth))))
    strain = np.where(rng.rand(*length.shape) < 0.75, major, 1 - major)
    copies = rng.uniform(1.5, 4, length.shape)
    factor = np.exp(log_factor) * np.select([kind == REPEAT, kind == STRAIN], [copies, strain], 1)
    if scenario.cohort or scenario.shredded:
        blocks = length // 8000 + 1
        accessory = rng.binomial(blocks, 0.15 if scenario.cohort else 0.08)
        absent = rng.binomial(np.broadcast_to(accessory, shape), 0.6)
        absent[:, 0] = 0
        factor *= 1 - absent / blocks
    return depth * factor


def assemble(pool: Pool, scenario: Scenario, seed: int) -> list[Contig]:
    rng = Rng(seed)
    members = choose(rng, pool, scenario)
    depths = abundances(rng, scenario, len(members))
    assembled = depths[:, 0] if scenario.cohort else depths.sum(axis=1)
    gc_slope = rng.normal(0.6, 0.5, scenario.samples)
    fragment = 8000 if scenario.long_reads else 300
    loaded = {genome: pool.replicons(genome) for genome in set(members)}
    community = []
    for index, genome in enumerate(members):
        distance, relative = (UNRELATED, index) if scenario.viral else pool.nearest(genome, members)
        likeness = np.exp(-distance / 0.02)
        crowding = likeness * min(1, 2 * assembled[relative] / assembled[index])
        replicons = [stretch(rng, loaded[genome])] if scenario.viral else loaded[genome]
        pieces = cut(rng, scenario, replicons, assembled[index], crowding)
        if not pieces:
            continue
        length = np.array([[len(piece.letters)] for piece in pieces])
        rate = expected_depth(rng, scenario, pieces, depths[index], gc_slope)

        # Reads cross over: from the nearest relative, and through mobile elements from anyone.
        rate += (depths[relative] - rate) * 0.5 * likeness * rng.beta(0.5, 1, length.shape)
        mobile = (rng.rand(*length.shape) < 0.02) * np.minimum(1, 1500 / length)
        rate += mobile * depths[rng.randint(len(members), size=len(pieces))]

        spans = length / fragment + 1
        mean = rng.poisson(rate * spans) / spans
        variance = mean * (1 + mean * rng.lognormal(np.log(0.02), 0.6, length.shape))
        variance *= rng.gamma(np.broadcast_to(spans, mean.shape)) / spans
        name = genome if members.index(genome) == index else f"{genome}_copy{index}"
        community += [Contig(name, piece.letters, mean[i], variance[i]) for i, piece in enumerate(pieces)]
    return community


def write(community: list[Contig], folder: Path, seed: int) -> None:
    """In an order that gives nothing away."""
    order = Rng(seed).permutation(len(community))
    named = {f"contig_{number}": community[index] for number, index in enumerate(order, 1)}
    set_files.write(folder, named, [f"s{sample + 1}.bam" for sample in range(len(community[0].mean))])
