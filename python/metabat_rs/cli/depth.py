"""`metabat-rs depth`."""

import sys
from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import options
from metabat_rs.warning_log import recap


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE ...] -o TSV [options]"
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        help="BAM, SAM or CRAM files and depth tables; - is standard input; NAME=FILE names the sample",
    )
    parser.add_argument(
        "-o", "--out", required=True, metavar="TSV", help="the depth table; - is standard output"
    )
    options.add_reads(parser)
    parser.add_argument("--contigs", metavar="FASTA", help="the assembly, which --reads and CRAM files need")
    options.add_threads(parser)
    options.add_columns(parser)
    options.add_depth_rules(parser)


def run(args: Namespace) -> None:
    from metabat_rs.files.links_table import stage_links

    rules = options.depth_rules(args)
    reads = options.reads(args)
    if not (args.files or reads):
        raise metabat_rs.ParameterError("give alignment files, depth tables or --reads")
    inputs = [
        *map(metabat_rs.SampleFile.parse, args.files),
        *(file for sample in reads for file in sample.files),
        *filter(None, [args.contigs]),
    ]
    with metabat_rs.Staging(inputs=inputs) as staging:
        draft = staging.file(args.out)
        assembly = metabat_rs.read_assembly(args.contigs, threads=args.threads) if args.contigs else None
        coverage = metabat_rs.read_coverage(
            [*args.files, *reads], assembly, columns=args.columns, rules=rules, threads=args.threads
        )
        coverage.write(draft, links=stage_links(staging, args.out, coverage.links), threads=args.threads)
    for line in recap([*(assembly.warnings if assembly else ()), *coverage.warnings]):
        print(line, file=sys.stderr)
