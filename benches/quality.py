"""Grades of whole, partial and mixed genomes, with the frequencies fitted on other genera.

GENOMES is the folder that `yardstick genomes GENOMES --drafts` fills. The profiles are the built-in ones.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from fitting.quality import CPR_CLASSES, Scanned, arguments, fit, judge, scan

FOLDS = 3
TRIALS = 10
PIECE = 8000

Bin = tuple[np.ndarray, int]
"""Hits and bases."""


def in_pieces(genome: Scanned, folder: Path) -> Scanned:
    records = (folder / f"{genome.name}.fa").read_bytes().split(b">")[1:]
    contigs = [b"".join(record.split(b"\n")[1:]) for record in records]
    pieces = [contig[start : start + PIECE] for contig in contigs for start in range(0, len(contig), PIECE)]
    assembly = metabat_rs.read_assembly(pieces, markers=True)
    return Scanned(genome.name, genome.listing, assembly.marker_hits, assembly.lengths)


def part(genome: Scanned, share: float, random: np.random.Generator, *, stretch: bool = False) -> Bin:
    count = len(genome.lengths)
    order = np.roll(np.arange(count), random.integers(count)) if stretch else random.permutation(count)
    chosen = order < share * count
    return genome.hits[chosen[genome.hits["contig"]]], genome.lengths[chosen].sum()


def mixed(own: Bin, foreign: Bin) -> Bin:
    renumbered = foreign[0].copy()
    renumbered["contig"] += own[0]["contig"].max(initial=0) + 1
    return np.concatenate([own[0], renumbered]), own[1] + foreign[1]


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
    whole = part(genome, 1, random)
    yield "Isolates in pieces", whole
    for _ in range(TRIALS):
        for share in (0.5, 0.7, 0.85):
            yield f"{share:.0%} of an isolate, in random pieces", part(genome, share, random)
            yield f"{share:.0%} of an isolate, in one stretch", part(genome, share, random, stretch=True)
        for name, others in (("another species of its genus", relatives), ("the other domain", strangers)):
            if others:
                yield f"With 15% of {name}", mixed(whole, part(random.choice(others), 0.15, random))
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
            yield "Whole isolates", (genome.hits, genome.lengths.sum()), table
            for kind, one in isolate_bins(isolates[genome], list(isolates.values())):
                yield kind, one, table
    table, random = fit(genomes), np.random.default_rng(1)
    for genome in (genome for genome in genomes if genome.listing.get("kind") == "mag"):
        whole = genome.hits, genome.lengths.sum()
        own = next((name for name in CPR_CLASSES if name in genome.name), CPR_CLASSES[0])
        yield "Whole CPR genomes", whole, table
        yield "The same, with their class left out", whole, fit([g for g in genomes if own not in g.name])
        pieces = in_pieces(genome, folder)
        for _ in range(TRIALS):
            yield "70% of a CPR genome, in random pieces", part(pieces, 0.7, random), table


def summary(kind: str, results: list[tuple[float, float, str]]) -> dict[str, object]:
    quality = metabat_rs.Quality(*map(np.array, zip(*results, strict=True)))
    return {
        "": kind,
        "Bins": len(results),
        "Near-complete, %": f"{100 * (quality.grade == 'near_complete').mean():.1f}",
        "Mean completeness": f"{quality.completeness.mean():.1f}",
        "Mean contamination": f"{quality.contamination.mean():.1f}",
        "Called a eukaryote": int((quality.grade == "eukaryote").sum()),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="put the table in docs/markers.md")
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # Pieces of scaffolds may be all N.
    results = defaultdict(list)
    for kind, (hits, bases), table in all_bins(scan(args.shared, args.genomes), args.genomes):
        results[kind].append(judge(hits, bases, table))
    rows = [summary(kind, found) for kind, found in results.items()]
    harness.print_table(rows)
    if args.write:
        harness.write_section(harness.DOCS / "markers.md", "grades", harness.table(rows))


if __name__ == "__main__":
    main()
