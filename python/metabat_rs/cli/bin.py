"""`metabat-rs bin`."""

from argparse import ArgumentParser, Namespace
from functools import partial

import metabat_rs
from metabat_rs import options
from metabat_rs.cli import medoid_options, runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s CONTIGS [COVERAGE ...] -o OUT [options]"
    parser.epilog = "Example: metabat-rs bin contigs.fa sample1.bam sample2.bam -o results"
    runs.add_inputs(parser)
    options.add_binning(parser)
    runs.add_further_options(parser)
    medoid_options.add_arguments(parser)


def run(args: Namespace) -> None:
    keywords = {**options.method(args), "graph": args.graph, "medoid_rules": medoid_options.rules(args)}
    runs.bin_and_write(args, partial(metabat_rs.bin_contigs, keep_variances=False, **keywords))
