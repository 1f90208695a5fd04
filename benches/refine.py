"""Measure `metabat-rs refine`: on the bins of MetaBAT 2 and of the medoid method, and on the true bins.

MetaBAT's bins are kept under --work. A run of all the sets rewrites the tables in docs/benchmarks.md.
"""

import logging
import sys
import tempfile
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from labelled import bases_by_genome, read_genomes
from metabat_rs import _core, presets

WITH_PEERS = ("infant-gut", "mouse-gut", "halite", "sludge", "assembled", "wild", "single", "trio")
WITH_PEERS += ("strains", "long-read", "long-tail", "relatives")
SETS = (*WITH_PEERS, "crowd")
TOO_SLOW_FOR_METABAT = ("long-tail",)
COLUMNS = ("metabat2", "medoid", "bin", "greedy", "refine")
# The greedy choice scores a bin as Binette does, and stops where DAS Tool does.
CONTAMINATION_WEIGHT = 2
LEAST_SCORE = 50


@dataclass
class Result:
    genomes: int = 0
    counts: dict[str, np.ndarray] = field(default_factory=dict)
    """For each binning: near-complete, medium, mixed, and mixed bins that are graded medium or better."""
    cpu_s: dict[str, float] = field(default_factory=dict)


class Scorer:
    def __init__(self, folder: Path, args: Namespace) -> None:
        self.folder, self.threads = folder, args.threads
        features = {"min_length": presets.MIN_CONTIG["pooled"], "markers": True, "threads": args.threads}
        self.assembly = metabat_rs.read_assembly(folder / "contigs.fa", **features)
        self.genomes = read_genomes(folder, self.assembly)

    def labels(self, table: Path) -> np.ndarray:
        bins = dict(line.split("\t") for line in table.read_text().splitlines())
        numbers = {name: number for number, name in enumerate(dict.fromkeys(bins.values()))}
        return np.array([numbers.get(bins.get(contig), -1) for contig in self.assembly.names])

    def add(self, result: Result, name: str, table: Path) -> None:
        score, labels = harness.score(self.folder, table), self.labels(table)
        bases = bases_by_genome(labels, self.genomes, self.assembly.lengths)
        main, total = bases.max(axis=1), bases.sum(axis=1)
        grades = metabat_rs.estimate_quality(self.assembly, labels, threads=self.threads).grade
        is_mixed = (main < 0.9 * total) & (total >= presets.MIN_BIN_SIZE)
        false_grades = np.sum(is_mixed & np.isin(grades, ("near_complete", "medium")))
        result.genomes = score["genomes"]
        result.counts[name] = np.array(
            [score["near_complete"], score["medium"], score["mixed"], false_grades]
        )

    def write_greedy_choice(self, tables: list[Path], out: Path) -> Path:
        """Take the bin with the best markers, remove its contigs from the others, and repeat."""
        binnings, hits, lines = [self.labels(table) for table in tables], self.assembly.marker_hits, []

        def best(labels: np.ndarray) -> tuple[float, int]:
            sizes = np.bincount(labels + 1, self.assembly.lengths)[1:].astype(np.int64)
            rows = _core.marker_quality(hits, labels[hits["contig"]], sizes)
            return max(
                ((row[0] - CONTAMINATION_WEIGHT * row[1], at) for at, row in enumerate(rows)), default=(0, 0)
            )

        while True:
            (score, label), labels = max(
                ((best(labels), labels) for labels in binnings), key=lambda one: one[0][0]
            )
            if score < LEAST_SCORE:
                break
            members = np.flatnonzero(labels == label)
            lines += [f"{self.assembly.names[row]}\tbin{members[0]}\n" for row in members]
            for labels in binnings:
                labels[members] = -1
        out.write_text("".join(lines))
        return out


def metabat_bins(folder: Path, args: Namespace) -> Path:
    def fill(out: Path) -> None:
        inputs = ["-i", folder / "contigs.fa", "-a", folder / "depth.tsv"]
        harness.run(["metabat2", *inputs, "-o", out / "bin", "--seed", 1, "-t", args.threads])
        harness.write_contig2bin(files := list(out.glob("bin.*.fa")), out / "contig2bin.tsv")
        for file in files:
            file.unlink()

    return harness.peer_bins(args.work, folder, "metabat2", fill)


def measure(name: str, scratch: Path, args: Namespace) -> Result:
    print(name, file=sys.stderr, flush=True)
    folder, result = harness.yardstick_set(args.data, args.work, name), Result()
    tables: dict[str, Path] = {}

    def run(key: str, command: str, *options: object) -> None:
        words = [
            command,
            folder / "contigs.fa",
            folder / "depth.tsv",
            "-o",
            scratch / key,
            "-t",
            args.threads,
        ]
        result.cpu_s[key] = harness.measure([*harness.METABAT_RS, *words, *options]).cpu_s
        tables[key] = scratch / key / "contig2bin.tsv"

    scorer = Scorer(folder, args)
    if name in WITH_PEERS:
        if name not in TOO_SLOW_FOR_METABAT:
            tables["metabat2"] = metabat_bins(folder, args)
        run("medoid", "bin", "--method", "medoid")
    peers = list(tables.values())
    run("bin", "bin")
    if peers:
        tables["greedy"] = scorer.write_greedy_choice(list(tables.values()), scratch / "greedy.tsv")
        run("refine", "refine", *(word for table in peers for word in ("--bins", table)))
    run("truth", "refine", "--bins", folder / "truth.tsv")
    for key, table in tables.items():
        scorer.add(result, key, table)
    return result


def row(name: str, results: list[Result]) -> dict[str, object]:
    """A column that some of the sets lack is the sum over the others."""
    cells: dict[str, object] = {"Set": name}
    for key in COLUMNS:
        counts = [result.counts[key] for result in results if key in result.counts]
        cells[key] = " / ".join(map(str, sum(counts))) if counts else None
    return cells


def truth_row(name: str, results: list[Result]) -> dict[str, object]:
    def total(key: str) -> int:
        return int(sum(result.counts[key][0] for result in results))

    genomes = sum(result.genomes for result in results)
    cells = {"Set": name, "Genomes": genomes, "bin": total("bin"), "refine": total("truth")}
    cells["Kept, %"] = f"{100 * total('truth') / genomes:.1f}"
    for key, heading in ("truth", "Time, true bins"), ("refine", "Time, peers' bins"):
        timed = [result.cpu_s for result in results if key in result.cpu_s]
        cells[heading] = sum(cpu[key] for cpu in timed) / sum(cpu["bin"] for cpu in timed) if timed else None
    return cells


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    args = parser.parse_args()
    args.sets = harness.at_hand(args.data, args.sets)
    args.work.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.WARNING)
    results = {}
    for name in args.sets:
        with tempfile.TemporaryDirectory(dir=args.work) as scratch:
            results[name] = measure(name, Path(scratch), args)
    with_peers = {name: result for name, result in results.items() if name in WITH_PEERS}
    for section, make_row, chosen in ("refine peers", row, with_peers), ("refine truth", truth_row, results):
        if chosen:
            rows = [make_row(name, [result]) for name, result in chosen.items()]
            rows.append(make_row("all", list(chosen.values())))
            harness.print_table(rows, section)
            if set(args.sets) == set(SETS):
                harness.write_section(harness.DOCS / "benchmarks.md", section, harness.table(rows))


if __name__ == "__main__":
    main()
