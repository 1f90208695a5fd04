"""What `bin` and `refine` share: their inputs, and the steps around the binning itself."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

import metabat_rs
from metabat_rs import options
from metabat_rs.jobs import peak_memory_mb
from metabat_rs.warning_log import collecting, recap


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("contigs", metavar="CONTIGS", help="the assembly, as FASTA or as GFA with sequences")
    parser.add_argument(
        "coverage",
        metavar="COVERAGE",
        nargs="*",
        help="BAM, SAM or CRAM files, one for each sample, or depth tables; NAME=FILE names a sample",
    )
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help="the folder for the results")
    options.add_reads(parser)
    options.add_threads(parser)
    parser.add_argument(
        "--name", metavar="NAME", help="name the bins NAME_bin_001, ... (default: the assembly's file name)"
    )


def add_further_options(parser: ArgumentParser) -> None:
    options.add_files(parser)
    group = parser.add_argument_group("more about the inputs")
    group.add_argument(
        "--circular",
        metavar="FILE",
        help="which contigs are circular, if their headers do not say: Flye's assembly_info.txt, "
        "or a list of names",
    )
    group.add_argument(
        "--graph",
        metavar="GFA",
        help="the assembly graph from SPAdes, Flye or hifiasm-meta, for more links between contigs",
    )
    options.add_columns(group)
    options.add_depth_rules(parser)


def bin_and_write(
    args: Namespace, job: "Callable[..., metabat_rs.Binning]", more_inputs: Iterable[str | PathLike[str]] = ()
) -> None:
    """`job` is `bin_contigs` or the like, with the keywords that only its command has."""
    from metabat_rs.binning.summary import describe

    started, cpu_before = time.monotonic(), time.process_time()
    reads = options.reads(args)
    inputs = [
        *map(metabat_rs.SampleFile.parse, args.coverage),
        *(file for sample in reads for file in sample.files),
        *more_inputs,
    ]
    metabat_rs.check_output(args.out, args.contigs, inputs, name=args.name)
    binning = job(
        args.contigs,
        [*args.coverage, *reads],
        circular=args.circular,
        name=args.name,
        columns=args.columns,
        rules=options.depth_rules(args),
        threads=args.threads,
    )
    if args.name and args.name != binning.name:
        print(f"the name is changed to {binning.name}, so that other tools accept it", file=sys.stderr)
    with collecting() as warnings:
        binning.write(
            args.out,
            **options.files(args),
            threads=args.threads,
            started=started,
        )
    first = Path(args.out, "bins.tsv" if args.no_report else "report.html")
    took = f"{time.monotonic() - started:.1f} s ({time.process_time() - cpu_before:.1f} s of CPU)"
    print("", describe(binning), *recap(list(warnings)), sep="\n", file=sys.stderr)
    print(f"Results are in {args.out}; start with {first}", file=sys.stderr)
    print(f"Took {took} and {peak_memory_mb():,.0f} MB of memory", file=sys.stderr)
