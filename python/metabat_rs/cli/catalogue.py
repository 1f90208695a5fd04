"""`metabat-rs catalogue`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import metabat_rs
from metabat_rs import options
from metabat_rs.warning_log import recap


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s BINS ... -o OUT [options]"
    parser.add_argument(
        "bins",
        metavar="BINS",
        nargs="+",
        help="results folders, a cohort's folder, or FASTA files and folders from any binner",
    )
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help="the folder for the catalogue")
    options.add_reads(parser)
    parser.add_argument("--sheet", metavar="SHEET", help="a sample sheet with the columns sample and reads")
    options.add_threads(parser)
    options.add_catalogue_rules(parser)
    options.add_files(parser, "gzip", "no-report")


def run(args: Namespace) -> None:
    catalogue = metabat_rs.build_catalogue(
        args.bins,
        args.out,
        reads=options.reads(args) + (metabat_rs.reads_of_sheet(args.sheet) if args.sheet else []),
        rules=options.catalogue_rules(args),
        gzip=args.gzip,
        report=not args.no_report,
        threads=args.threads,
    )
    first = Path(args.out, "genomes.tsv" if args.no_report else "report.html")
    print("", catalogue.summary(), *recap(catalogue.warnings), sep="\n", file=sys.stderr)
    print(f"The catalogue is in {args.out}; start with {first}", file=sys.stderr)
