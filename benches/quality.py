"""Grades of whole, partial and mixed genomes, with the frequencies fitted on other genera.

The profiles are the built-in ones.
Nothing in the duplication is fitted, but its weights and limits were chosen with these genomes in view.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

import harness
import metabat_rs
from datasets.fasta import sequences
from fitting.quality import CPR_CLASSES, Scanned, fit, judge, scan
from labelled import bases_by_genome
from metabat_rs import _core
from metabat_rs.jobs import Job

FOLDS = 3
TRIALS = 10
PIECE = 8000
MAX_REPLICONS = 10
RELATIVE_SHARES = (0.05, 0.1, 0.15, 0.5)

Estimates = tuple[float, float, str, float]
"""The arguments of `Quality`, for one bin."""


class Bin(NamedTuple):
    hits: np.ndarray
    bases: int
    seeds: list[np.ndarray]


def in_pieces(genome: Scanned, folder: Path) -> Scanned:
    contigs = sequences(folder / f"{genome.name}.fa")
    pieces = [contig[start : start + PIECE] for contig in contigs for start in range(0, len(contig), PIECE)]
    return Scanned.read(genome.name, genome.listing, pieces)


def all_of(genome: Scanned) -> Bin:
    return Bin(genome.hits, genome.lengths.sum(), genome.seeds)


def part(genome: Scanned, share: float, random: np.random.Generator, *, stretch: bool = False) -> Bin:
    count = len(genome.lengths)
    order = np.roll(np.arange(count), random.integers(count)) if stretch else random.permutation(count)
    chosen = order < share * count
    seeds = list(compress(genome.seeds, chosen))
    return Bin(genome.hits[chosen[genome.hits["contig"]]], genome.lengths[chosen].sum(), seeds)


def mixed(own: Bin, foreign: Bin) -> Bin:
    renumbered = foreign.hits.copy()
    renumbered["contig"] += own.hits["contig"].max(initial=0) + 1
    return Bin(np.concatenate([own.hits, renumbered]), own.bases + foreign.bases, own.seeds + foreign.seeds)


def duplication(one: Bin) -> float:
    seeds, ends = np.concatenate(one.seeds), np.cumsum([len(seeds) for seeds in one.seeds])
    with Job(1) as job:
        return 100 * _core.duplication(job, seeds, ends, np.zeros_like(ends), 1)[0][0]


def isolate_bins(genome: Scanned, isolates: list[Scanned]) -> Iterator[tuple[str, Bin]]:
    random = np.random.default_rng(genome.lengths.sum())
    own = genome.listing
    relatives = [
        other
        for other in isolates
        if other.listing["genus"] == own["genus"]
        and other.listing["species_cluster"] != own["species_cluster"]
    ]
    strangers = [other for other in isolates if other.listing["domain"] != own["domain"]]
    whole = all_of(genome)
    yield "Isolates in pieces", whole
    for _ in range(TRIALS):
        for share in (0.5, 0.7, 0.85):
            yield f"{share:.0%} of an isolate, in random pieces", part(genome, share, random)
            yield f"{share:.0%} of an isolate, in one stretch", part(genome, share, random, stretch=True)
        if relatives:
            relative = random.choice(relatives)
            for share in RELATIVE_SHARES:
                yield (
                    f"With {share:.0%} of another species of its genus",
                    mixed(whole, part(relative, share, random)),
                )
            halves = (part(one, 0.5, random) for one in (genome, relative))
            yield "Half each of two species of a genus", mixed(*halves)
        yield "With 15% of the other domain", mixed(whole, part(random.choice(strangers), 0.15, random))
        stranger = part(random.choice(strangers), random.random(), random)
        yield (
            "Any parts of a bacterium and an archaeon",
            mixed(part(genome, random.random(), random), stranger),
        )


def all_bins(genomes: list[Scanned], folder: Path) -> Iterator[tuple[str, Bin, str]]:
    """Each bin with its kind and the table that judges it."""
    isolates = {g: in_pieces(g, folder) for g in genomes if g.listing.get("kind") == "isolate"}
    genera = sorted({genome.listing["genus"] for genome in isolates})
    for fold in range(FOLDS):
        held_out = [genome for genome in isolates if genome.listing["genus"] in genera[fold::FOLDS]]
        table = fit([genome for genome in genomes if genome not in held_out])
        for genome in held_out:
            yield "Whole isolates", all_of(genome), table
            if 1 < len(genome.lengths) <= MAX_REPLICONS:
                yield f"Whole isolates of 2 to {MAX_REPLICONS} contigs or replicons", all_of(genome), table
            for kind, one in isolate_bins(isolates[genome], list(isolates.values())):
                yield kind, one, table
    table, random = fit(genomes), np.random.default_rng(1)
    for genome in (genome for genome in genomes if genome.listing.get("kind") == "mag"):
        whole = all_of(genome)
        own = next((name for name in CPR_CLASSES if name in genome.name), CPR_CLASSES[0])
        yield "Whole CPR genomes", whole, table
        yield "The same, with their class left out", whole, fit([g for g in genomes if own not in g.name])
        pieces = in_pieces(genome, folder)
        yield "CPR genomes in pieces", all_of(pieces), table
        for _ in range(TRIALS):
            yield "70% of a CPR genome, in random pieces", part(pieces, 0.7, random), table


def with_and_without_duplication(quality: metabat_rs.Quality, grade: str) -> str:
    both, by_markers = (100 * np.mean(one.grade == grade) for one in (quality, metabat_rs.Quality(*quality)))
    return f"{both:.1f} ({by_markers:.1f})"


def summary(kind: str, results: list[Estimates]) -> dict[str, object]:
    quality = metabat_rs.Quality(*map(np.array, zip(*results, strict=True)))
    return {
        "": kind,
        "Bins": len(results),
        "Near-complete, %": with_and_without_duplication(quality, "near_complete"),
        "Mixed, %": with_and_without_duplication(quality, "mixed"),
        "Mean completeness": f"{quality.completeness.mean():.1f}",
        "Mean contamination": f"{quality.contamination.mean():.1f}",
        "Mean duplication": f"{quality.duplication.mean():.1f}",
        "Called a eukaryote": int((quality.grade == "eukaryote").sum()),
    }


def set_bins(folder: Path) -> Iterator[tuple[str, Estimates]]:
    """A benchmark set's true genomes, and its very sensitive bins that the markers call medium or better."""
    binning = metabat_rs.bin_contigs(folder / "contigs.fa", folder / "depth.tsv", preset="very-sensitive")
    assembly = binning.assembly
    truth = dict(line.split("\t")[:2] for line in (folder / "truth.tsv").read_text().splitlines())
    numbers = {genome: number for number, genome in enumerate(sorted(set(truth.values())))}
    genomes = np.array([numbers.get(truth.get(name), -1) for name in assembly.names])
    true = metabat_rs.estimate_quality(assembly, genomes)
    for result in zip(*true, true.duplication, strict=True):
        yield "True genomes", result
    bases = bases_by_genome(binning.labels, genomes, assembly.lengths)
    found = metabat_rs.estimate_quality(assembly, binning.labels)
    passes = np.isin(metabat_rs.Quality(*found).grade, ("near_complete", "medium"))
    for known, *result in compress(zip(bases, *found, found.duplication, strict=True), passes):
        if known.any():
            purity = known.max() / known.sum()
            kind = "under 90%" if purity < 0.9 else "90 to 95%" if purity < 0.95 else "at least 95%"
            yield f"Bins {kind} pure", tuple(result)


def summaries(judged: Iterable[tuple[str, Estimates]]) -> list[dict[str, object]]:
    results = defaultdict(list)
    for kind, result in judged:
        results[kind].append(result)
    return [summary(kind, found) for kind, found in results.items()]


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="put the table in docs/markers.md")
    parser.add_argument("--sets", type=Path, nargs="+", help="folders of sets, to grade their bins too")
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # Pieces of scaffolds may be all N.
    genomes = harness.genomes_and_drafts(args.data, args.work)
    bins = all_bins(scan(args.data, genomes), genomes)
    rows = summaries(
        (kind, (*judge(one.hits, one.bases, table), duplication(one))) for kind, one, table in bins
    )
    harness.print_table(rows)
    if args.write:
        harness.write_section(harness.DOCS / "markers.md", "grades", harness.table(rows))
    if args.sets:
        harness.print_table(summaries(one for folder in args.sets for one in set_bins(folder)), "Sets")


if __name__ == "__main__":
    main()
