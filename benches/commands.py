"""Time each command and its library call, on a small and a large community that nothing was tuned on.

Writes a table of docs/benchmarks.md.
"""

import logging
import random
import shutil
import tempfile
import time
from pathlib import Path

import harness
import metabat_rs

GENOMES = {"Small": 3, "Large": 30}
SAMPLES, DEPTH, SEED = 2, 12, 9


def jobs(genomes, folder, out, threads):
    """Each job's label, the words of its command, and its library call."""
    community, results = folder / "community", folder / "results"
    mock = {"samples": SAMPLES, "depth": DEPTH, "seed": SEED, "threads": threads}
    metabat_rs.simulate(genomes, community, reads=True, bam=True, **mock)
    contigs, table, truth = (community / name for name in ("contigs.fa", "depth.tsv", "truth.tsv"))
    bams, mates = sorted(community.glob("*.bam")), sorted(community.glob("sample1_*.gz"))
    reads, reads_option = metabat_rs.Reads(*mates), ["--reads", ",".join(map(str, mates))]
    metabat_rs.bin_contigs(contigs, table, threads=threads).write(results)
    (sheet := folder / "sheet.tsv").write_text(f"sample\tassembly\treads\nS1\t{contigs}\t{reads_option[1]}\n")
    to, t = ["-o", out, "-t", threads], {"threads": threads}

    def binned(call=metabat_rs.bin_contigs, coverage=table, **options):
        return lambda: call(contigs, coverage, **options, **t).write(out, **t)

    yield "bin", [contigs, table, *to], binned()
    yield "bin --method medoid", [contigs, table, *to], binned(method="medoid")
    yield "refine", [contigs, table, "--bins", truth, *to], binned(bins=truth)
    given = ["--bins", results, *to]
    yield "refine --as-given", [contigs, table, *given], binned(metabat_rs.take_bins, bins=results)
    yield "depth", [*bams, *to], lambda: metabat_rs.read_coverage(bams, **t).write(out, **t)
    yield (
        "depth --reads",
        [reads_option[1], "--contigs", contigs, *to],
        lambda: metabat_rs.read_coverage(reads, metabat_rs.read_assembly(contigs, **t), **t).write(out, **t),
    )
    yield "assess", [results / "bins", *to], lambda: metabat_rs.assess([results / "bins"], out=out, **t)
    yield (
        "catalogue",
        [results, *reads_option, *to],
        lambda: metabat_rs.build_catalogue([results], out, reads=[reads], **t),
    )
    yield "cohort", [sheet, *to], lambda: metabat_rs.bin_cohort(sheet, out, **t)
    yield "export", [results, "-o", out], lambda: metabat_rs.export(results, out)
    bins = results / "contig2bin.tsv"
    yield "evaluate", ["--truth", truth, bins, "-t", threads], lambda: metabat_rs.evaluate(truth, bins, **t)
    settings = ["--samples", SAMPLES, "--depth", DEPTH, "--seed", SEED]
    yield "simulate", [*genomes, *settings, *to], lambda: metabat_rs.simulate(genomes, out, **mock)
    yield "fit", [*genomes, *to], lambda: metabat_rs.fit_tdp(genomes, **t)


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def main():
    args = harness.arguments(__doc__).parse_args()
    metabat_rs.show_progress(False)
    logging.disable(logging.WARNING)
    folder = harness.genomes(args.data, args.work)
    isolates = [folder / f"{row['id']}.fa" for row in harness.isolates(args.data)]
    rows = {}
    for size, count in GENOMES.items():
        with tempfile.TemporaryDirectory(dir=args.work) as scratch:
            genomes, out = random.Random(SEED).sample(isolates, count), Path(scratch, "out")
            for label, words, call in jobs(genomes, Path(scratch), out, args.threads):
                row = rows.setdefault(label, {"Command": f"`{label}`"})
                row[f"{size}, s"] = harness.measure([*harness.METABAT_RS, *label.split(), *words]).wall_s
                remove(out)
                started = time.perf_counter()
                call()
                row[f"{size}, library, s"] = time.perf_counter() - started
                remove(out)
    harness.print_table(rows.values())
    harness.write_section(harness.DOCS / "benchmarks.md", "commands", harness.table(rows.values()))


if __name__ == "__main__":
    main()
