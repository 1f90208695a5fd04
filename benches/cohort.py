"""What a small cohort costs, job by job, and the rates from which a large one is extrapolated."""

import re
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import community
import harness
import metabat_rs
from metabat_rs.cohort.choice import choose_samples, write_probes, write_sketch
from metabat_rs.coverage.genomes import quantify

COPIES = (1, 20)
STRANGERS, GENOME_BASES = 300, 3_000_000
"""The invented genomes that make the catalogue large."""
LANES = 4
"""Copies of the reads, so that they cost about as much as the catalogue's index."""
CHOOSING = 50
SKETCH_KEYS = 5_200_000
"""The most that 40 million reads of 150 bases give."""


def write_assemblies(folder: Path, out: Path) -> None:
    """Each sample's own assembly lacks a different fifth of the genomes. Contig names repeat."""
    genomes = [line.split()[1] for line in (folder / "truth.tsv").read_text().splitlines()]
    sequences = (folder / "contigs.fa").read_text().splitlines()[1::2]
    for number, sample in enumerate(community.ILLUMINA):
        lacking = community.ASSEMBLED[number::5]
        kept = [letters for genome, letters in zip(genomes, sequences, strict=True) if genome not in lacking]
        (out / f"{sample}.fa").write_text(
            "".join(f">k141_{n}\n{letters}\n" for n, letters in enumerate(kept))
        )


def jobs(out: Path) -> list[dict[str, object]]:
    rows = []
    for log in sorted((out / "work/logs").iterdir()):
        cpu, peak = re.findall(r"used (\S+) CPU seconds and (\S+) MB", log.read_text())[-1]
        rows.append({"job": " ".join(log.name.split(".")[:2]), "CPU, s": float(cpu), "peak, MB": float(peak)})
    return rows


def cpu_seconds(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    started = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - started


def rates(folder: Path, scratch: Path, threads: int) -> list[dict[str, object]]:
    """Copies of one assembly are the costliest case, since every read is found in all of them."""
    reads = metabat_rs.Reads(*community.read_files(folder, community.ILLUMINA[0]))
    assembly, one = metabat_rs.read_assembly(folder / "contigs.fa"), metabat_rs.Reads(scratch / "one.fa")
    (scratch / "one.fa").write_text(">read\n" + (folder / "contigs.fa").read_text().splitlines()[1][:150])
    [placed] = metabat_rs.place_reads(reads, [assembly], threads=threads)
    count, lanes = placed.samples[0].reads, replace(reads, more=(reads,) * (LANES - 1))

    def row(step: str, whole: float, indexing: float, bases: int) -> dict[str, object]:
        return {"Step": step, "µs a read": 1e6 * whole / count, "ns a base": 1e9 * indexing / bases}

    rows = [row("sketch", cpu_seconds(write_sketch, reads, scratch / "sketch.npz", threads), 0, 1)]
    for copies in COPIES:
        whole, indexing = (
            cpu_seconds(metabat_rs.place_reads, given, [assembly] * copies, threads=threads)
            for given in (reads, one)
        )
        rows.append(row(f"depth on {copies}", whole - indexing, indexing, copies * assembly.lengths.sum()))
    genomes = [scratch / f"{seed}.fa" for seed in range(STRANGERS)]
    for seed, path in enumerate(genomes):
        path.write_bytes(b">genome\n" + metabat_rs.invent_genome(GENOME_BASES, seed=seed))
    genomes.append(folder / "contigs.fa")
    whole, indexing = (cpu_seconds(quantify, genomes, [given], 95, threads) for given in (lanes, one))
    return [*rows, row("quantify", (whole - indexing) / LANES, indexing, STRANGERS * GENOME_BASES)]


def choosing(folder: Path, scratch: Path, threads: int) -> float:
    """The CPU seconds for each pair of an assembly and a sample."""
    keys = np.unique(np.random.default_rng(1).integers(0, 2**32, SKETCH_KEYS, np.uint32))
    write_probes(folder / "contigs.fa", scratch / "probes.npz", threads)
    np.savez(scratch / "sketch.npz", keys=keys, counts=(keys % 20).astype(np.uint16))
    probes, sketches = [scratch / "probes.npz"] * CHOOSING, [scratch / "sketch.npz"] * CHOOSING
    return cpu_seconds(list, choose_samples(probes, sketches, [[0]] * CHOOSING, 20, threads)) / CHOOSING**2


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    metabat_rs.show_progress(False)
    folder = community.make(args.data, args.work)
    inputs = harness.cached(args.work / "cohort-inputs", lambda out: write_assemblies(folder, out))
    lines = ["sample\tassembly\treads"]
    for sample in community.ILLUMINA:
        lines.append(f"{sample}\t{sample}.fa\t{','.join(map(str, community.read_files(folder, sample)))}")
    (inputs / "samples.tsv").write_text("\n".join(lines) + "\n")
    out = args.work / "cohort-results"
    shutil.rmtree(out, ignore_errors=True)
    whole = harness.measure(
        [
            *harness.METABAT_RS,
            "cohort",
            inputs / "samples.tsv",
            "-o",
            out,
            "-t",
            args.threads,
            "--no-catalogue",
        ]
    )
    total = {
        "job": "all, with Snakemake",
        "CPU, s": whole.cpu_s,
        "peak, MB": whole.peak_mb,
        "wall, s": whole.wall_s,
    }
    harness.print_table([*jobs(out), total], "Three samples, each with its own assembly")
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        harness.print_table(rates(folder, Path(scratch), args.threads), "CPU time for one sample")
        print(f"Choosing takes {1e3 * choosing(folder, Path(scratch), args.threads):.1f} ms for each pair")


if __name__ == "__main__":
    main()
