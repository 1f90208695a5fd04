"""Options that several subcommands share."""

from argparse import ArgumentParser


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, metavar="N", help="threads to use (default: all that are allowed)"
    )
