"""Depth from reads against minimap2, samtools sort and MetaBAT's depth tool: cost, depths and bins."""

import shlex
from pathlib import Path

import numpy as np

import community
import harness
import metabat_rs

PRESETS = {"hifi": "map-hifi", "nanopore": "map-ont"}
# MetaBAT's tool has one threshold for all reads, so both routes get one that suits nanopore's errors.
IDENTITY = {"nanopore": 92}


def map_reads(folder: Path, sample: str, out: Path, threads: int) -> harness.Cost:
    """Leaves depth.tsv in `out`."""
    files, bam = community.read_files(folder, sample), out / f"{sample}.bam"
    steps = [
        ["minimap2", "-t", threads, "-ax", PRESETS.get(sample, "sr"), folder / "contigs.fa", *files],
        ["samtools", "sort", "-@", threads - 1, "-o", bam],
        ["jgi_summarize_bam_contig_depths", "--percentIdentity", IDENTITY.get(sample, 97), bam],
    ]
    mapping, sorting, counting = (shlex.join(map(str, step)) for step in steps)
    script = f"{mapping} | {sorting} && {counting} --outputDepth depth.tsv"
    cost = harness.measure(["bash", "-o", "pipefail", "-c", script], cwd=out)
    bam.unlink()
    return cost


def place_reads(folder: Path, sample: str, contigs: Path, table: Path, threads: int) -> harness.Cost:
    files = ",".join(map(str, community.read_files(folder, sample)))
    rules = ["--min-identity", IDENTITY[sample]] if sample in IDENTITY else []
    command = ["depth", "--contigs", contigs, "--reads", f"{sample}={files}", "-o", table, "-t", threads]
    return harness.measure([*harness.METABAT_RS, *command, *rules], repeats=2)


def agreement(ours: Path, theirs: Path) -> dict[str, float]:
    both = metabat_rs.read_coverage([ours, theirs])
    covered = both.mean[:, 1] > 0
    difference = 100 * abs(both.mean[covered, 0] / both.mean[covered, 1] - 1)
    varied = both.variance[:, 1] > 0
    return {
        "depth: median difference, %": float(np.median(difference)),
        "90th percentile, %": float(np.percentile(difference, 90)),
        "variance: median ratio": float(np.median(both.variance[varied, 0] / both.variance[varied, 1])),
    }


def near_complete(folder: Path, tables: list[Path], out: Path, threads: int) -> float:
    command = [
        "bin",
        folder / "contigs.fa",
        *tables,
        "-o",
        out,
        "--labels-only",
        "--no-report",
        "-t",
        threads,
    ]
    harness.run([*harness.METABAT_RS, *command])
    return harness.score(folder, out / "contig2bin.tsv")["near_complete"]


def memory_row(folder: Path, contigs: Path, scratch: Path, threads: int) -> dict[str, object]:
    bases = int(metabat_rs.read_assembly(contigs).lengths.sum())
    cost = place_reads(folder, community.ILLUMINA[0], contigs, scratch / "memory.tsv", threads)
    return {
        "Mb": bases / 1e6,
        "CPU, s": cost.cpu_s,
        "peak, MB": cost.peak_mb,
        "bytes a base": 1e6 * cost.peak_mb / bases,
    }


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument(
        "--timed",
        nargs="*",
        default=[community.ILLUMINA[0], *community.LONG_READS],
        metavar="SAMPLE",
        help="compare the cost on these; the others are mapped once, for their depths (default: %(default)s)",
    )
    args = parser.parse_args()
    metabat_rs.show_progress(False)
    folder, scratch = community.make(args.data, args.work), args.work / "placed"
    scratch.mkdir(exist_ok=True)

    costs, agreements, tables = [], [], {}
    for sample in (*community.ILLUMINA, *community.LONG_READS):
        mapped = args.work / "mapped" / sample
        tables[sample] = {"reads": scratch / f"{sample}.tsv", "BAM": mapped / "depth.tsv"}
        ours = place_reads(folder, sample, folder / "contigs.fa", tables[sample]["reads"], args.threads)
        if sample in args.timed:
            mapped.mkdir(parents=True, exist_ok=True)
            theirs = map_reads(folder, sample, mapped, args.threads)
            cpu = {"CPU, s": ours.cpu_s, "BAM route": theirs.cpu_s, "ratio": theirs.cpu_s / ours.cpu_s}
            costs.append({"sample": sample, **cpu, "wall, s": ours.wall_s, "BAM route's": theirs.wall_s})
        elif not tables[sample]["BAM"].exists():
            harness.cached(mapped, lambda out, sample=sample: map_reads(folder, sample, out, args.threads))
        agreements.append({"sample": sample, **agreement(*tables[sample].values())})
    harness.print_table(costs, "Cost")
    harness.print_table(agreements, "Depths")

    rows = []
    for samples in (*([sample] for sample in tables), community.ILLUMINA):
        row: dict[str, object] = {"samples": ", ".join(samples)}
        for route in "reads", "BAM":
            chosen = [tables[sample][route] for sample in samples]
            row[route] = near_complete(folder, chosen, scratch / "bins", args.threads)
        rows.append(row)
    harness.print_table(rows, f"Near-complete genomes, of {len(community.ASSEMBLED)}")

    large = harness.yardstick_set(args.data, args.work, "trio")
    rows = [memory_row(folder, place / "contigs.fa", scratch, args.threads) for place in (folder, large)]
    harness.print_table(rows, "Memory, with the interpreter's")


if __name__ == "__main__":
    main()
