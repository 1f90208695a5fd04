"""`metabat-rs bin`."""

from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import presets
from metabat_rs.cli import medoid_options, options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("contigs", metavar="CONTIGS", help="the assembly, as FASTA")
    parser.add_argument("coverage", metavar="COVERAGE", nargs="*", help="alignment files and depth tables")
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help="the folder for the results")
    options.add_threads(parser)
    parser.add_argument("--name", metavar="S", help="starts each bin's name (default: the assembly's)")
    parser.add_argument(
        "--method", choices=presets.METHODS, default=presets.DEFAULT_METHOD, help="default: %(default)s"
    )
    parser.add_argument(
        "--preset", choices=presets.PRESETS, default=presets.DEFAULT_PRESET, help="default: %(default)s"
    )
    shortest = ", ".join(f"{length} for {method}" for method, length in presets.MIN_CONTIG.items())
    parser.add_argument("--min-contig", type=int, metavar="N", help=f"shortest contig (default: {shortest})")
    parser.add_argument(
        "--min-bin-size",
        type=int,
        default=presets.MIN_BIN_SIZE,
        metavar="N",
        help="fewest bases in a bin (default: %(default)s)",
    )
    medoid_options.add_arguments(parser)
    options.add_depth_rules(parser)


def run(args: Namespace) -> None:
    metabat_rs.bin_contigs(
        args.contigs,
        args.coverage,
        method=args.method,
        preset=args.preset,
        min_contig=args.min_contig,
        min_bin_size=args.min_bin_size,
        medoid_rules=medoid_options.rules(args),
        name=args.name,
        rules=options.depth_rules(args),
        threads=args.threads,
    )
