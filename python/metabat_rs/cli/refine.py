"""`metabat-rs refine`."""

from argparse import ArgumentParser, Namespace
from functools import partial

import metabat_rs
from metabat_rs import options
from metabat_rs.cli import runs
from metabat_rs.errors import ParameterError


def add_arguments(parser: ArgumentParser) -> None:
    runs.add_inputs(parser)
    parser.add_argument(
        "--bins",
        action="append",
        required=True,
        metavar="BINS",
        help="a folder of FASTA files, a results folder, a table of contig and bin, or a CAMI file",
    )
    parser.add_argument(
        "--as-given", action="store_true", required=True, help="move no contig, and keep the bins' names"
    )
    options.add_depth_rules(parser)
    options.add_files(parser)


def run(args: Namespace) -> None:
    from metabat_rs.results.given import files_of

    if len(args.bins) > 1 or args.graph:
        raise ParameterError("--as-given takes one --bins, and no --graph")
    job = partial(metabat_rs.take_bins, bins=args.bins[0])
    runs.bin_and_write(args, job, [file for path in args.bins for file in files_of(path)])
