"""Options that several commands share, the stand-ins for MetaBAT included."""

from argparse import ArgumentParser, Namespace
from typing import Any

import metabat_rs
from metabat_rs import presets


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, metavar="N", help="threads to use (default: all that are allowed)"
    )


def add_method(parser: ArgumentParser) -> None:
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


def method(args: Namespace) -> dict[str, Any]:
    """What `add_method` took, as the library's keywords."""
    return {name: getattr(args, name) for name in ("method", "preset", "min_contig", "min_bin_size")}


def add_columns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--columns",
        action="extend",
        type=lambda text: [choice.strip() for choice in text.split(",")],
        metavar="A,B",
        help="the samples in depth tables, as headings, numbers or ranges such as 2-5 (default: recognised)",
    )


def add_reads(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reads",
        action="append",
        default=[],
        metavar="[NAME=]R1[,R2]",
        help="a sample's FASTQ or FASTA, to get its depth without a mapper; once for each sample",
    )


def reads(args: Namespace) -> "list[metabat_rs.Reads]":
    return [metabat_rs.Reads.parse(text) for text in args.reads]


def add_depth_rules(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("depth from alignments and reads")
    group.add_argument(
        "--min-identity",
        type=float,
        metavar="PERCENT",
        help=f"for every read (default: {presets.MIN_IDENTITY:g}, less the usual errors of long reads)",
    )
    group.add_argument("--whole-read", action="store_true", help="count clipped bases against identity")
    group.add_argument("--min-mapq", type=int, default=0, metavar="N", help="default: %(default)s")
    group.add_argument(
        "--trim",
        type=int,
        default=presets.EDGE_TRIM,
        metavar="N",
        help="bases left out at each end of a contig (default: %(default)s)",
    )


def depth_rules(args: Namespace) -> "metabat_rs.DepthRules":
    return metabat_rs.DepthRules(
        min_identity=args.min_identity, whole_read=args.whole_read, min_mapq=args.min_mapq, trim=args.trim
    )
