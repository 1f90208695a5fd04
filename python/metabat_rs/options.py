"""Options that several commands share, the stand-ins for MetaBAT included."""

from argparse import ArgumentParser, Namespace
from typing import Any

import metabat_rs
from metabat_rs import presets

_FILES = {
    "gzip": "compress the FASTA files",
    "labels-only": "write the tables but not the bins' FASTA",
    "unbinned": "write the other contigs to unbinned.fa",
    "keep-descriptions": "keep the text after each contig's name",
    "no-report": "leave out report.html",
}


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, metavar="N", help="threads to use (default: all that are allowed)"
    )


def add_method(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method", choices=presets.METHODS, default=presets.DEFAULT_METHOD, help="default: %(default)s"
    )
    add_cutoffs(parser, presets.METHODS)


def add_cutoffs(parser: ArgumentParser, methods: tuple[str, ...]) -> None:
    parser.add_argument(
        "--preset", choices=presets.PRESETS, default=presets.DEFAULT_PRESET, help="default: %(default)s"
    )
    shortest = ", ".join(f"{presets.MIN_CONTIG[method]} for {method}" for method in methods)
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


def add_catalogue_rules(parser: ArgumentParser) -> None:
    add_checkm2(parser)
    summary = "add the taxonomy in GTDB-Tk's summary, or in its folder; may be repeated"
    parser.add_argument("--gtdbtk", action="append", default=[], metavar="SUMMARY", help=summary)
    group = parser.add_argument_group("dereplication, in per cent")
    for name, default, summary in (
        ("ani", presets.CATALOGUE_ANI, "bins this alike are one genome"),
        ("min-aligned", presets.CATALOGUE_MIN_ALIGNED, "over this much of the smaller one"),
        ("min-completeness", 0, "of a representative"),
        ("max-contamination", None, "of a representative"),
    ):
        shown = f"{summary} (default: {f'{default:g}' if default else 'any'})"
        group.add_argument(f"--{name}", type=float, default=default, metavar="P", help=shown)


def catalogue_rules(args: Namespace) -> "metabat_rs.CatalogueRules":
    rules = metabat_rs.CatalogueRules
    return rules(**{name: getattr(args, name) for name in rules.__dataclass_fields__})


def add_checkm2(parser: ArgumentParser) -> None:
    summary = "take quality from CheckM2's quality_report.tsv, not from our estimates; may be repeated"
    parser.add_argument("--checkm2", action="append", default=[], metavar="REPORT", help=summary)


def add_files(parser: ArgumentParser, *only: str) -> None:
    group = parser.add_argument_group("files")
    for name in only or _FILES:
        group.add_argument(f"--{name}", action="store_true", help=_FILES[name])


def files(args: Namespace) -> dict[str, Any]:
    """What `add_files` took, as the keywords of `Binning.write`."""
    plain = {name: getattr(args, name) for name in ("gzip", "labels_only", "unbinned")}
    return plain | {"descriptions": args.keep_descriptions, "report": not args.no_report}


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
