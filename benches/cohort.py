"""What a small cohort costs, job by job, and how placing reads grows with the assemblies in the index."""

import re
import shutil
import time
from pathlib import Path

import community
import harness
import metabat_rs

COPIES = (1, 4, 16)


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


def growth(folder: Path, threads: int) -> list[dict[str, object]]:
    """Copies of one assembly are the costliest case, since every read is found in all of them."""
    reads = metabat_rs.Reads(*community.read_files(folder, community.ILLUMINA[0]))
    assembly, rows = metabat_rs.read_assembly(folder / "contigs.fa"), []
    for copies in COPIES:
        started = time.process_time()
        metabat_rs.place_reads(reads, [assembly] * copies, threads=threads)
        cpu = time.process_time() - started
        indexing = time.process_time()
        metabat_rs.place_reads(metabat_rs.Reads(folder / "one.fa"), [assembly] * copies, threads=threads)
        rows.append(
            {"assemblies": copies, "CPU, s": cpu, "of which indexing": time.process_time() - indexing}
        )
    return rows


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    metabat_rs.show_progress(False)
    folder = community.make(args.shared, args.work)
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
    (folder / "one.fa").write_text(">read\n" + (folder / "contigs.fa").read_text().splitlines()[1][:150])
    harness.print_table(growth(folder, args.threads), "One sample on copies of an assembly")


if __name__ == "__main__":
    main()
