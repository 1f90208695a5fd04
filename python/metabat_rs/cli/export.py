"""`metabat-rs export`."""

import sys
from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", metavar="RESULTS", nargs="+", help="folders that `bin` or `cohort` wrote")
    parser.add_argument("-o", "--out", required=True, metavar="DIR", help="the folder for the three files")
    options.add_checkm2(parser)


def run(args: Namespace) -> None:
    bins = metabat_rs.export(args.results, args.out, checkm2=args.checkm2)
    files = "gtdbtk_batch.tsv, drep_genomes.txt and drep_genome_info.csv"
    print(f"Bins: {bins:,}. Wrote {files} in {args.out}", file=sys.stderr)
