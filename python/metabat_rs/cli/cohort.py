"""`metabat-rs cohort`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import metabat_rs
from metabat_rs import options, presets
from metabat_rs.warning_log import recap

_SHOWN_FAILURES = 20


def gigabytes(text: str) -> float:
    """`8`, `8G` and `8000MB` are the same."""
    number = text.upper().removesuffix("B")
    scale = {"M": 1e-3, "G": 1, "T": 1e3}.get(number[-1:])
    return float(number) if scale is None else float(number[:-1]) * scale


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SHEET -o OUT [options] [-- SNAKEMAKE_ARGUMENT ...]"
    parser.add_argument(
        "sheet",
        metavar="SHEET",
        help="the sample sheet: a table with the columns sample, assembly, and one of reads, alignments "
        "or depth_table",
    )
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help="the folder for the results")
    options.add_threads(parser)
    parser.add_argument(
        "--memory",
        type=gigabytes,
        default=presets.COHORT_MEMORY_GB,
        metavar="GB",
        help="memory for each job that maps reads; with more, each sample is read fewer times "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--max-samples",
        type=int,
        default=presets.COHORT_MAX_SAMPLES,
        metavar="N",
        help="bin each assembly with at most N samples; 0 takes all (default: %(default)s)",
    )
    parser.add_argument("--no-catalogue", action="store_true", help="stop when the assemblies are binned")
    options.add_binning(parser)
    options.add_catalogue_rules(parser)
    cluster = parser.add_argument_group("running on a cluster")
    cluster.add_argument("--executor", metavar="NAME", help="a Snakemake executor, such as slurm")
    cluster.add_argument("--profile", metavar="PROFILE", help="a Snakemake profile")
    cluster.add_argument(
        "-j",
        "--jobs",
        type=int,
        metavar="N",
        help=f"the most jobs to submit at once (default: {presets.COHORT_JOBS})",
    )
    cluster.add_argument(
        "--job-threads",
        type=int,
        default=presets.COHORT_JOB_THREADS,
        metavar="N",
        help="threads for each job (default: %(default)s)",
    )
    cluster.add_argument(
        "snakemake", nargs="*", metavar="-- ARGUMENT", help="whatever follows -- goes to Snakemake"
    )
    options.add_files(parser)
    options.add_depth_rules(parser)


def run(args: Namespace) -> None:
    result = metabat_rs.bin_cohort(
        args.sheet,
        args.out,
        memory_gb=args.memory,
        threads=args.threads,
        job_threads=args.job_threads,
        executor=args.executor,
        profile=args.profile,
        jobs=args.jobs,
        snakemake=args.snakemake,
        rules=options.depth_rules(args),
        max_samples=args.max_samples,
        catalogue=None if args.no_catalogue else options.catalogue_rules(args),
        **options.method(args),
        **options.files(args),
    )
    for line in recap(result.warnings):
        print(line, file=sys.stderr)
    for job, cause in list(result.failures.items())[:_SHOWN_FAILURES]:
        print(f"{job}: {cause}", file=sys.stderr)
    if result.bins or not result.unfinished:
        _summarise(result, Path(args.out), args.no_report)
    if result.failures:
        total = len(result.unfinished) + len(result.folders)
        left = f"{len(result.unfinished)} of {total} assemblies are not binned"
        raise metabat_rs.MetabatError(
            f"{left if result.unfinished else 'some jobs failed'}; the same command resumes"
        )


def _summarise(result: "metabat_rs.CohortResult", out: Path, no_report: bool) -> None:
    lines = [f"{result.bins:,} bins from {len(result.folders):,} assemblies; see {out / 'bins.tsv'}"]
    lines[0] += f", and the warnings above and in {out / 'assemblies.tsv'}" * bool(result.warnings)
    if result.changes:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in result.changes.items())
        lines.append(f"Bins since the last run: {counts}; see {out / 'changes.tsv'}")
    if result.catalogue:
        first = out / "catalogue" / ("genomes.tsv" if no_report else "report.html")
        lines.append(f"Catalogue: {result.catalogue}; start with {first}")
    print(*lines, sep="\n", file=sys.stderr)
