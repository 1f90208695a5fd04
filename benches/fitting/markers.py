"""Fit the marker model: python benches/fit_markers.py DATA --work DIR

Needs pyrodigal and pyhmmer. The first run labels the genomes, which takes about 20 CPU minutes.
Rebuild to embed the result, or try it as it is with METABAT_RS_MARKERS=FILE.
"""

import argparse
import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fitting.marker_archaea import archaeal_profiles
from fitting.marker_labels import (
    Genome,
    Label,
    cached,
    labels,
    pieces,
    prokaryotes,
    proteins,
    public_profiles,
    read_profiles,
    reference,
)
from fitting.marker_profiles import (
    GAP,
    Family,
    Profile,
    align,
    as_rows,
    cell_scores,
    fit_decoy,
    fit_profile,
    model_file,
    substitutions,
)
from metabat_rs import _core

BUILT_IN = Path(__file__).parents[2] / "rust/core/src/markers/model.bin"
DOMAINS = ("Bacteria", "Archaea")
# Ribosomal protein L34 is so short that Prodigal misses a quarter of them.
LEFT_OUT = {"TIGR01030"}
ARCHAEAL_FAMILIES = 45
MIN_GENERA = 6
MAX_DECOYS = 4
# No threshold goes under this share of what the weaker members score.
LEAST_SHARE = {"Bacteria": 0.53, "Archaea": 0.42}
# A family counts in a domain if this share of genera have one copy, and no more than that share several.
MIN_SINGLE, MAX_MULTIPLE = 0.88, 0.08
NEIGHBOURS = 8000
PIECE = 1500
LEAST_BITS = (36, 45)  # the scanner's own floors, for a whole gene and a cut one

Labelled = dict[Genome, list[Label]]


@dataclass
class Match:
    """What the scanner found at one place, before thresholds."""

    genome: Genome
    place: tuple[int, int]
    cut: bool
    bits: float
    share: float
    lead: int
    row: str
    truth: bool | None  # None where the reference has missed the family, so that this may be it


def label_all(genomes: list[Genome], archaeal: Path, work: Path) -> Labelled:
    public = public_profiles(work)
    return {
        genome: labels(genome, public, work)
        + (labels(genome, archaeal, work) if genome.domain == "Archaea" else [])
        for genome in genomes
    }


def genus_weights(genomes: list[Genome]) -> np.ndarray:
    sizes = Counter(genome.genus for genome in genomes)
    return np.array([1 / sizes[genome.genus] for genome in genomes]) / len(sizes)


def crowding(places: list[dict[str, tuple[int, int]]], weights: np.ndarray, names: list[str]) -> np.ndarray:
    """How many of the families tend to share a short contig with each, itself included."""
    near, present = np.zeros((2, len(names)))
    for found, weight in zip(places, weights, strict=True):
        spots = np.array([found[n][0] * 1e9 + found[n][1] if n in found else np.nan for n in names])
        near += weight * np.nansum(np.maximum(1 - abs(spots[:, None] - spots) / NEIGHBOURS, 0), axis=1)
        present += weight * ~np.isnan(spots)
    return near / present


def choose_archaeal(trusted: Labelled) -> set[str]:
    """Of the derived families, those most often single-copy and least often in an operon of markers."""
    archaea = [genome for genome in trusted if genome.domain == "Archaea"]
    copies = [Counter(label.family for label in trusted[genome]) for genome in archaea]
    names = sorted({name for counted in copies for name in counted})
    places = [{label.family: (label.contig, label.start) for label in trusted[genome]} for genome in archaea]
    weights = genus_weights(archaea)
    single = weights @ np.array([[counted[name] == 1 for name in names] for counted in copies])
    merit = single - 0.03 * crowding(places, weights, names)
    ranked = [names[index] for index in np.argsort(-merit, kind="stable")]
    return set([name for name in ranked if name.startswith("archaeal")][:ARCHAEAL_FAMILIES])


def fit_profiles(trusted: Labelled, guides: dict, work: Path) -> tuple[list[Profile], np.ndarray]:
    """One profile for each reference profile and domain, from each genus's best member."""
    members = defaultdict(dict)
    for genome, found in sorted(trusted.items(), key=lambda item: -item[0].size):
        called = proteins(genome, work)
        for label in sorted(found, key=lambda label: label.score):
            unit = genome.genus if genome.isolate else genome.id
            members[label.profile, label.family, genome.domain][unit] = called[label.gene]
    derived = choose_archaeal(trusted)
    aligned = {}
    for (name, family, domain), group in sorted(members.items()):
        wanted = name in derived if name.startswith("archaeal") else name not in LEFT_OUT
        if wanted and len(group) >= MIN_GENERA:
            texts = sorted(group.values())
            path = work / "aligned" / hashlib.sha256(" ".join([name, *texts]).encode()).hexdigest()
            text = cached(path, lambda texts=texts, name=name: "\n".join(align(texts, guides[name])))
            aligned[name, family, domain] = as_rows(text.split())
    swaps = substitutions(list(aligned.values()))
    return [fit_profile(*key, rows, swaps) for key, rows in aligned.items()], swaps


def find_matches(profiles: list[Profile], trusted: Labelled, piece: int) -> list[list[Match]]:
    """Scan every genome, cut into pieces, and judge each profile's matches by the reference."""
    model = model_file([Family(name) for name in sorted({profile.family for profile in profiles})], profiles)
    matches = [[] for _ in profiles]
    for genome, found in trusted.items():
        by_family = defaultdict(list)
        for label in found:
            by_family[label.family].append(label)
        cut = pieces(genome.contigs, piece)
        hits, evidence = _core.marker_candidates(model, [letters for _, _, letters in cut])
        columns = hits[["contig", "start", "end", "reverse", "bits", "cut_start", "cut_end"]].tolist()
        for (index, start, end, reverse, bits, *cuts), (number, *rest) in zip(columns, evidence, strict=True):
            contig, offset, _ = cut[index]
            known = by_family[profiles[number].family]
            truth = any(label.overlaps(contig, offset + start, offset + end, reverse) for label in known)
            if not known and genome.domain == profiles[number].domain:
                truth = None
            matches[number].append(Match(genome, (contig, offset + start), any(cuts), bits, *rest, truth))
    return matches


def fit_decoys(profile: Profile, matches: list[Match], swaps: np.ndarray) -> list[np.ndarray]:
    """Model the groups of paralogues that come nearest to the members, largest first."""
    members = [match for match in matches if match.truth]
    low = np.quantile([match.share for match in members], 0.05)
    others = [
        match for match in matches if match.truth is False and not match.cut and match.share > 0.35 * low
    ]
    if not others:
        return []
    others = sorted(others, key=lambda match: -match.share)[:300]
    rows, member_rows = as_rows([match.row for match in others]), as_rows([match.row for match in members])
    present = rows != GAP
    alike = np.array([((rows == row) & present).sum(axis=1) >= 0.42 * (row != GAP).sum() for row in rows])
    threat = np.array([match.share for match in others]) ** 2

    def beaten(decoy: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return cell_scores(decoy - profile.scores, rows).sum(axis=1) >= 0

    decoys = []
    while threat.any() and len(decoys) < MAX_DECOYS:
        group = alike[np.argmax(alike @ threat)] & (threat > 0)
        decoy = fit_decoy(profile, rows[group], swaps)
        # One odd gene may be a member that the reference missed, unless it is well below the members.
        credible = group.sum() >= 2 or (0.5 * low) ** 2 < threat[group].max() < (0.85 * low) ** 2
        if credible and 10 * beaten(decoy, member_rows).sum() < group.sum():
            decoys.append(decoy)
            group |= beaten(decoy, rows)
        threat[group] = 0
    return decoys


def fit_threshold(matches: list[Match], least: float, most: float) -> float:
    """A little above the lowest share that makes the fewest mistakes.

    Erring low suits new lineages, whose genes score less than any member in the fit.
    """
    judged = [match for match in matches if match.lead > 0 and match.truth is not None]
    shares = np.array([match.share for match in judged])
    truths = np.array([match.truth for match in judged], bool)
    grid = np.linspace(least, max(least, most), 50)
    mistakes = ((shares >= grid[:, None]) != truths).sum(axis=1)
    return float(np.quantile(grid[mistakes == mistakes.min()], 0.3))


def fit_thresholds(profile: Profile, whole: list[Match], in_pieces: list[Match]) -> tuple[float, float]:
    low = np.quantile([match.share for match in whole if match.truth], 0.05)
    needed = fit_threshold(
        [match for match in whole if match.bits >= LEAST_BITS[0]],
        LEAST_SHARE[profile.domain] * low,
        0.85 * low,
    )
    cut = [match for match in in_pieces if match.cut and match.bits >= LEAST_BITS[1]]
    return needed, fit_threshold(cut, needed, 0.85 * low)


def weigh_families(
    profiles: list[Profile], matches: list[list[Match]], genomes: list[Genome]
) -> list[Family]:
    """Weigh families by how the scanner itself finds them in each domain."""
    found = {genome: defaultdict(list) for genome in genomes}
    for profile, own in zip(profiles, matches, strict=True):
        for match in own:
            if (
                match.lead > 0
                and match.share >= profile.needed[match.cut]
                and match.bits >= LEAST_BITS[match.cut]
            ):
                found[match.genome][profile.family].append(match.place)
    names = np.array(sorted({profile.family for profile in profiles}))
    weights, repeats, present = np.zeros((3, len(DOMAINS), len(names)))
    for index, domain in enumerate(DOMAINS):
        group = [genome for genome in genomes if genome.domain == domain]
        copies = np.array([[len(found[genome].get(name, ())) for name in names] for genome in group])
        shares = genus_weights(group)
        single, multiple, present[index] = (
            shares @ (copies == 1),
            shares @ (copies > 1),
            shares @ (copies > 0),
        )
        usable = (single >= MIN_SINGLE) & (multiple <= MAX_MULTIPLE)
        # Each phylum has one vote here, so that what a whole lineage lacks weighs little.
        phyla = np.array([genome.phylum for genome in group])
        universal = np.mean(
            [(copies[phyla == phylum] == 1).mean(axis=0) for phylum in np.unique(phyla)], axis=0
        )
        reduced = (copies[np.argsort([genome.size for genome in group])[: len(group) // 10 + 1]] > 0).mean(
            axis=0
        )
        places = [{name: spots[0] for name, spots in found[genome].items()} for genome in group]
        weights[index, usable] = (universal**4 * (0.1 + 0.9 * reduced**2))[usable]
        weights[index, usable] /= crowding(places, shares, list(names[usable])) ** 0.75
        # A second copy says little about contamination if pure genomes sometimes have one.
        repeats[index, usable] = np.sqrt(weights[index, usable]) * np.exp(-multiple[usable] / 0.02)
    weights, repeats = (table / table.sum(axis=1, keepdims=True) for table in (weights, repeats))
    exclusive = present.min(axis=0) <= 0.02
    return [
        Family(str(name), tuple(weights[:, i]), tuple(repeats[:, i]), bool(exclusive[i]))
        for i, name in enumerate(names)
    ]


def fit(data: Path, work: Path, without: set[str]) -> bytes:
    """Fit on every genome but those of the genera `without`."""
    everything = prokaryotes(data)
    archaeal = archaeal_profiles(everything, work)
    genomes = [genome for genome in everything if genome.genus not in without]
    trusted = {genome: reference(found) for genome, found in label_all(genomes, archaeal, work).items()}
    guides = {hmm.name: hmm for path in (public_profiles(work), archaeal) for hmm in read_profiles(path)}
    profiles, swaps = fit_profiles(trusted, guides, work)
    whole = max(genome.size for genome in genomes)
    for profile, matches in zip(profiles, find_matches(profiles, trusted, whole), strict=True):
        profile.decoys = fit_decoys(profile, matches, swaps)
    in_whole, in_pieces = find_matches(profiles, trusted, whole), find_matches(profiles, trusted, PIECE)
    for profile, *matches in zip(profiles, in_whole, in_pieces, strict=True):
        profile.needed = fit_thresholds(profile, *matches)
    families = weigh_families(profiles, in_whole, genomes)
    usable = [sum(family.weights[index] > 0 for family in families) for index in range(len(DOMAINS))]
    print(
        f"{len(genomes)} genomes, {len(families)} families "
        f"({usable[0]} count in bacteria, {usable[1]} in archaea), "
        f"{len(profiles)} profiles, {sum(len(profile.decoys) for profile in profiles)} decoys, "
        f"{sum(len(profile.seeds) for profile in profiles)} seeds"
    )
    return model_file(families, profiles)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder that rebuild.py fills")
    parser.add_argument("--work", type=Path, required=True, help="caches the labels")
    parser.add_argument("--without", nargs="+", default=[], metavar="GENUS", help="genera to leave out")
    parser.add_argument("-o", "--out", type=Path, help="default: the built-in model")
    args = parser.parse_args()
    if args.without and not args.out:
        parser.error("--without needs --out, since the built-in model is fitted on every genus")
    if unknown := set(args.without) - {genome.genus for genome in prokaryotes(args.data)}:
        parser.error(f"no genome is of the genus {min(unknown)}")
    (args.out or BUILT_IN).write_bytes(fit(args.data, args.work, set(args.without)))
