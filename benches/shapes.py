"""Time `bin` on shapes of input that are easy to forget, and each stage at one thread and at several.

Writes its tables into docs/benchmarks.md.
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from metabat_rs import presets
from metabat_rs.methods import medoid, pooled

SEED = 4
"""Not one that anything was tuned on."""


def write_pieces(source, folder, count, length):
    """Contigs of one length from the sequence of `source`, with a table of even depths."""
    letters = b"".join((source / "contigs.fa").read_bytes().split()[1::2])
    starts = np.linspace(0, len(letters) - length, count).astype(int)
    with (folder / "contigs.fa").open("wb") as fasta, (folder / "depth.tsv").open("w") as table:
        table.write("contigName\tcontigLen\ttotalAvgDepth\ts\ts-var\n")
        for number, start in enumerate(starts):
            fasta.write(b">c%d\n%s\n" % (number, letters[start : start + length]))
            table.write(f"c{number}\t{length}\t9\t9\t9\n")


def write_gzip(source, folder):
    with (folder / "contigs.fa.gz").open("wb") as file:
        harness.run(["gzip", "-1c", source / "contigs.fa"], stdout=file)


def shapes(args):
    """Each shape's label, assembly and depth table, and whether metabat2 takes under a minute on it."""
    trio = harness.yardstick_set(args.data, args.work, "trio", SEED)
    small = harness.yardstick_set(args.data, args.work, "infant-gut")
    long = harness.cached(args.work / "long-contigs", lambda out: write_pieces(trio, out, 8, 10_000_000))
    dust = harness.cached(args.work / "short-contigs", lambda out: write_pieces(trio, out, 2_000_000, 400))
    packed = harness.cached(args.work / "gzip", lambda out: write_gzip(trio, out))
    yield "`trio`, for comparison", trio / "contigs.fa", trio / "depth.tsv", False
    yield "`trio` as gzip", packed / "contigs.fa.gz", trio / "depth.tsv", False
    yield "`trio` with no sample", trio / "contigs.fa", None, False
    yield "`infant-gut` with no sample", small / "contigs.fa", None, True
    yield "8 contigs of 10 Mb", long / "contigs.fa", long / "depth.tsv", True
    yield "2 million contigs of 400 bases", dust / "contigs.fa", dust / "depth.tsv", True


def commands(args, scratch):
    for label, contigs, depth, with_peer in shapes(args):
        reading = harness.measure(
            ["gzip", "-t", contigs] if contigs.suffix == ".gz" else ["cat", contigs], repeats=2
        )
        ours = [*harness.METABAT_RS, "bin", contigs, *filter(None, [depth]), "-o", scratch / "ours"]
        cost = harness.measure([*ours, "-t", args.threads], repeats=2)
        row = {"Input": label, "Wall s": cost.wall_s, "CPU s": cost.cpu_s, "Peak MB": cost.peak_mb}
        row["`cat` or `gzip -t`, s"] = reading.wall_s
        if with_peer:
            peer = [
                "metabat2",
                "-i",
                contigs,
                *(["-a", depth] if depth else []),
                "-o",
                scratch / "peer" / "bin",
            ]
            row["metabat2, s"] = harness.measure([*peer, "-t", args.threads]).wall_s
        yield row
    start = harness.measure([*harness.METABAT_RS, "--help"], repeats=10)
    yield {
        "Input": "`metabat-rs --help`",
        "Wall s": start.wall_s,
        "CPU s": start.cpu_s,
        "Peak MB": start.peak_mb,
    }


def stages(folder, scratch):
    """Each stage's label and a call that takes the number of threads."""
    contigs, depth, out = folder / "contigs.fa", folder / "depth.tsv", scratch / "stage"
    binning = metabat_rs.bin_contigs(contigs, depth)
    assembly, coverage = binning.assembly, binning.coverage
    settings = {"preset": presets.DEFAULT_PRESET, "min_seed_contig": 0, "min_bin_size": presets.MIN_BIN_SIZE}
    with_tnf = metabat_rs.read_assembly(contigs, min_length=presets.MIN_CONTIG["medoid"], tnf=True)
    command = [*harness.METABAT_RS, "bin", contigs, depth, "-o", out, "-t"]
    yield (
        "FASTA, words and markers",
        lambda t: metabat_rs.read_assembly(contigs, codon_words=True, markers=True, threads=t),
    )
    yield "Depth table", lambda t: metabat_rs.read_coverage(depth, assembly, threads=t)
    yield (
        "Pooled clustering",
        lambda t: pooled.cluster(assembly, coverage, assembly.rows, threads=t),
    )
    yield (
        "Medoid clustering",
        lambda t: medoid.assign(with_tnf, coverage, with_tnf.rows, threads=t, **settings),
    )
    yield "Writing the results", lambda t: binning.write(out, threads=t)
    yield "The whole default command", lambda t: harness.run([*command, t])


def scaling(args, scratch):
    def seconds(call, threads):
        shutil.rmtree(scratch / "stage", ignore_errors=True)
        started = time.perf_counter()
        call(threads)
        return time.perf_counter() - started

    for name, seed, repeats in (("trio", SEED, 3), ("scale-100k", 1, 2)):
        for label, call in stages(harness.yardstick_set(args.data, args.work, name, seed), scratch):
            one, many = (min(seconds(call, threads) for _ in range(repeats)) for threads in (1, args.threads))
            serial = (args.threads * many / one - 1) / (args.threads - 1)
            times = {"1 thread, s": one, f"{args.threads} threads, s": many, "Speed-up": one / many}
            yield {"Set": name, "Stage": label, **times, "Serial share": f"{min(max(serial, 0), 1):.0%}"}


def main():
    args = harness.arguments(__doc__).parse_args()
    metabat_rs.show_progress(False)
    for section in (commands, scaling):
        with tempfile.TemporaryDirectory(dir=args.work) as scratch:
            rows = list(section(args, Path(scratch)))
        harness.print_table(rows, section.__name__)
        harness.write_section(
            harness.DOCS / "benchmarks.md", f"shapes {section.__name__}", harness.table(rows)
        )


if __name__ == "__main__":
    main()
