"""The catalogue against fastANI, on many bins, and on reads of known abundances."""

import itertools
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import harness
import metabat_rs
from metabat_rs import _core
from metabat_rs.files.sources import Source
from metabat_rs.jobs import Job

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from strains import contigs_of, mutated, reads_of, write_fasta

PARTS = ("ani", "scale", "abundance")
RELATED = 0.11
"""The Mash distance within which a genome has a close relative."""
ANI, ALIGNED = 95, 0.3
SAMPLES = 20
Anis = dict[frozenset[str], float]


def related_genomes(data: Path, work: Path) -> dict[str, bytes]:
    isolates = {row["id"] for row in harness.isolates(data)}
    pairs = [row for row in harness.read_tsv(data / "genomes/distances.tsv") if float(row["mash"]) < RELATED]
    names, folder = (
        sorted({row[key] for row in pairs for key in "ab"} & isolates),
        harness.genomes(data, work),
    )
    lines = {name: (folder / f"{name}.fa").read_bytes().upper().splitlines() for name in names}
    return {name: b"".join(line for line in own if line[:1] != b">") for name, own in lines.items()}


def whole_genomes(genomes: dict[str, bytes], work: Path) -> Path:
    def make(folder: Path) -> None:
        for number, genome in enumerate(genomes.values()):
            write_fasta(folder / f"g{number}.fa", [genome])

    return harness.cached(work / "catalogue-whole", make)


def fastani(folder: Path, threads: int) -> tuple[Anis, float]:
    """The ANI of each pair that is aligned enough, as the mean of both directions, and the CPU time."""
    table, listing, seconds = folder / "fastani.tsv", folder / "files.txt", folder / "fastani.seconds"
    if not seconds.exists():
        listing.write_text("".join(f"{file}\n" for file in sorted(folder.glob("*.fa"))))
        command = ["fastANI", "--ql", listing, "--rl", listing, "-o", table, "-t", threads]
        seconds.write_text(str(harness.measure(command).cpu_s))
    found: dict[frozenset[str], list[tuple[float, float]]] = {}
    for one, other, ani, matched, fragments in map(str.split, table.read_text().splitlines()):
        pair = frozenset([Path(one).stem, Path(other).stem])
        found.setdefault(pair, []).append((float(ani), int(matched) / int(fragments)))
    aligned = {pair: rows for pair, rows in found.items() if max(share for _, share in rows) >= ALIGNED}
    anis = {
        pair: float(np.mean([ani for ani, _ in rows])) for pair, rows in aligned.items() if len(pair) == 2
    }
    return anis, float(seconds.read_text())


def ani(genomes: dict[str, bytes], work: Path, threads: int) -> None:
    """fastANI reads fragmented bins too low, so its figures for their whole genomes are a second standard."""

    def make_bins(folder: Path) -> None:
        random = np.random.default_rng(1)
        for number, genome in enumerate(genomes.values()):
            for completeness in 50, random.integers(60, 101):
                write_fasta(folder / f"g{number}_{completeness}.fa", contigs_of(genome, completeness, random))

    folder, out = harness.cached(work / "catalogue-ani", make_bins), work / "catalogue-ani-out"
    of_bins, their_seconds = fastani(folder, threads)
    of_genomes, _ = fastani(whole_genomes(genomes, work), threads)
    sources = {pair: frozenset(name.partition("_")[0] for name in pair) for pair in of_bins}
    of_wholes = {pair: of_genomes.get(own, 100 * (len(own) == 1)) for pair, own in sources.items()}
    cost = harness.measure([*harness.METABAT_RS, "catalogue", folder, "-o", out, "-t", threads])
    ours = {row["bin"]: row["representative"] for row in harness.read_tsv(out / "members.tsv")}
    order = dict.fromkeys([*(row["genome"] for row in harness.read_tsv(out / "genomes.tsv")), *ours])
    pairs, rows = list(itertools.combinations(ours, 2)), []
    for label, theirs in ("the bins", of_bins), ("their whole genomes", of_wholes):
        # The same greedy clustering on fastANI's figures.
        leaders: dict[str, str] = {}
        for name in order:
            near = [(theirs.get(frozenset([name, other]), 0), other) for other in set(leaders.values())]
            leaders[name] = max(near)[1] if near and max(near)[0] >= ANI else name
        differing = sum(
            (ours[one] == ours[other]) != (leaders[one] == leaders[other]) for one, other in pairs
        )
        clusters = {"Clusters": len(set(leaders.values())), "Ours": len(set(ours.values()))}
        rows.append({"fastANI on": label, **clusters, "Pairs clustered otherwise": differing})
    harness.print_table(
        rows, f"{len(ours)} bins: {len(pairs):,} pairs, of which fastANI aligns {len(of_bins)}"
    )
    print(f"CPU seconds: fastANI {their_seconds:.0f}, the whole command {cost.cpu_s:.1f}\n")
    harness.print_table(
        _differences(of_wholes, of_bins, folder), "The bins' ANI less that of the whole genomes"
    )


def our_ani(folder: Path, pair: Iterable[str]) -> float:
    """0 under 80%."""
    with Job(1) as job:
        found = _core.dereplicate(
            job, [Source.of(folder / f"{name}.fa") for name in sorted(pair)], 1, 0.8, 0.1
        )
    return 100 * found[1][1] if found[1] else 0


def _differences(of_wholes: Anis, of_bins: Anis, folder: Path) -> list[dict[str, object]]:
    rows = []
    for low, high in (90, 94), (94, 96), (96, 98), (98, 100):
        pairs = [pair for pair, value in of_wholes.items() if low <= value < high]
        rows.append({"Whole genomes": f"{low} to {high}", "Pairs": len(pairs)})
        for tool, measure in ("skani", partial(our_ani, folder)), ("fastANI", of_bins.get):
            differences = [measure(pair) - of_wholes[pair] for pair in pairs]
            rows[-1][tool] = f"{np.mean(differences):+.2f} ± {np.std(differences):.2f}"
    return rows


def scale(counts: list[int], bases: int, work: Path, threads: int) -> None:
    """Invented species with four bins each, 50 to 100% complete."""

    def make(folder: Path) -> None:
        random = np.random.default_rng(1)
        for species in range(max(counts) // 4):
            genome = metabat_rs.invent_genome(bases, gc=random.uniform(0.3, 0.7), seed=species)
            for strain in range(4):
                contigs = contigs_of(mutated(genome, 99, random), random.uniform(50, 100), random)
                write_fasta(folder / f"g{species:05}_{strain}.fa", contigs)

    folder, out, rows = (
        harness.cached(work / f"catalogue-{max(counts)}-{bases}", make),
        work / "catalogue-out",
        [],
    )
    for count in counts:
        names = sorted(path.name for path in folder.iterdir())[:count]
        cost = harness.measure(
            [*harness.METABAT_RS, "catalogue", *names, "-o", out, "-t", threads], cwd=folder
        )
        found = len(harness.read_tsv(out / "genomes.tsv"))
        figures = {"CPU, s": cost.cpu_s, "Wall, s": cost.wall_s, "Peak, MB": cost.peak_mb}
        rows.append({"Bins": count, "Species": count // 4, "Genomes found": found, **figures})
        shutil.rmtree(out)
    harness.print_table(rows, "Many species")


class Case(NamedTuple):
    """One genome of the catalogue in one sample."""

    found: float
    depth: float
    is_same_strain: bool
    has_stranger: bool
    """The sample also holds a related species that has no bin."""


def abundance_cases(genomes: dict[str, bytes], seed: int, work: Path, threads: int) -> list[Case]:
    """Each sample has a third of the species, as any one of their strains. One species in five has no bin."""
    random, folder = np.random.default_rng(seed), work / "catalogue-abundance"
    shutil.rmtree(folder, ignore_errors=True)
    strains = {f"g{number}": genome for number, genome in enumerate(genomes.values())}
    whole = whole_genomes(genomes, work)
    members = metabat_rs.build_catalogue(whole, folder / "species", threads=threads).members
    species = {name: members["bin"][members["representative"] == name] for name in members["representative"]}
    binned = [name for number, name in enumerate(species, seed + 2) if number % 5]
    for name in binned:
        write_fasta(folder / f"bins/{name}.fa", contigs_of(strains[name], random.uniform(60, 100), random))
    truth: dict[str, dict[str, tuple[float, bool]]] = {f"s{sample}": {} for sample in range(SAMPLES)}
    for sample, own in truth.items():
        with (folder / f"{sample}.fa").open("wb") as reads:
            for name in random.choice(list(species), len(species) // 3, replace=False):
                strain, depth = random.choice(species[name]), 10 ** random.uniform(-0.5, 1.3)
                own[name] = depth, strain == name
                reads.write(reads_of(strains[strain], depth, random))
    samples = [metabat_rs.Reads(folder / f"{sample}.fa") for sample in truth]
    table = metabat_rs.build_catalogue(folder / "bins", folder / "out", reads=samples, threads=threads).depth
    shutil.rmtree(folder)
    strangers = {
        name: {other for other in species.keys() - binned if our_ani(whole, [name, other])} for name in binned
    }
    return [
        Case(row[sample], *own.get(row["genome"], (0, False)), bool(strangers[row["genome"]] & own.keys()))
        for row in table.rows()
        for sample, own in truth.items()
    ]


def abundance(genomes: dict[str, bytes], seeds: list[int], work: Path, threads: int) -> None:
    groups = defaultdict(list)
    for case in (case for seed in seeds for case in abundance_cases(genomes, seed, work, threads)):
        strain = "the bin's strain" if case.is_same_strain else "another strain"
        kind = f"{strain}, {'over' if case.depth > 1 else 'under'} 1x" if case.depth else "absent"
        groups[case.has_stranger, kind].append(case)
    rows = []
    for (has_stranger, kind), cases in sorted(groups.items()):
        row = {"In the sample": kind, "Beside a relative without a bin": "yes" if has_stranger else "no"}
        rows.append(row | {"Cases": len(cases), "Reported": sum(case.found > 0 for case in cases)})
        if errors := [100 * abs(case.found / case.depth - 1) for case in cases if case.depth]:
            rows[-1]["Within 5%"] = sum(int(error <= 5) for error in errors)
            rows[-1] |= {"Median error, %": float(np.median(errors)), "Largest, %": float(max(errors))}
    harness.print_table(rows, f"{SAMPLES} samples for each of the seeds {seeds}")


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--bins", nargs="+", type=int, default=[1000, 10_000], help="default: %(default)s")
    parser.add_argument("--bases", type=int, default=3_000_000, help="of a species (default: %(default)s)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[8, 9, 10], help="default: %(default)s")
    args = parser.parse_args()
    metabat_rs.show_progress(False)
    genomes = related_genomes(args.data, args.work)
    if "ani" in args.parts:
        ani(genomes, args.work, args.threads)
    if "scale" in args.parts:
        scale(args.bins, args.bases, args.work, args.threads)
    if "abundance" in args.parts:
        abundance(genomes, args.seeds, args.work, args.threads)


if __name__ == "__main__":
    main()
