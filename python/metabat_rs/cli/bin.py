"""`metabat-rs bin`."""

from argparse import ArgumentParser, Namespace
from functools import partial

import metabat_rs
from metabat_rs import options
from metabat_rs.cli import medoid_options, runs


def add_arguments(parser: ArgumentParser) -> None:
    runs.add_inputs(parser)
    options.add_method(parser)
    medoid_options.add_arguments(parser)
    options.add_depth_rules(parser)
    options.add_files(parser)


def run(args: Namespace) -> None:
    keywords = {**options.method(args), "graph": args.graph, "medoid_rules": medoid_options.rules(args)}
    runs.bin_and_write(args, partial(metabat_rs.bin_contigs, keep_variances=False, **keywords))
