"""`metabat-rs shims`."""

import shlex
from argparse import ArgumentParser, Namespace

import metabat_rs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="where to write them; put it first on PATH")


def run(args: Namespace) -> None:
    folder = metabat_rs.write_shims(args.folder)[0].parent.absolute()
    print(f'export PATH={shlex.quote(str(folder))}:"$PATH"')
