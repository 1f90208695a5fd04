"""`metabat-rs assess`."""

from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "These are estimates. Check bins with an independent tool, such as CheckM2, before publication."
    )
    parser.add_argument(
        "bins", metavar="FASTA", nargs="+", help="a FASTA file for each bin, or folders of them"
    )
    parser.add_argument(
        "-o", "--out", default="-", metavar="TSV", help="the table (default: standard output)"
    )
    options.add_threads(parser)


def run(args: Namespace) -> None:
    metabat_rs.assess(args.bins, out=args.out, threads=args.threads)
