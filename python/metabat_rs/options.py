"""Options that several commands share, the stand-ins for MetaBAT included."""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from typing import Any

import metabat_rs
from metabat_rs import presets

_FILES = {
    "gzip": "compress the FASTA files",
    "labels-only": "write the tables, but no FASTA files of the bins",
    "unbinned": "write the unbinned contigs to unbinned.fa",
    "keep-descriptions": "keep the text after each contig's name in the FASTA headers",
    "no-report": "do not write report.html",
}


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, metavar="N", help="number of threads (default: all available cores)"
    )


def add_binning(parser: ArgumentParser, methods: tuple[str, ...] = presets.METHODS) -> None:
    group = parser.add_argument_group("binning")
    group.add_argument(
        "--preset",
        choices=presets.PRESETS,
        default=presets.DEFAULT_PRESET,
        metavar="PRESET",
        help="how sure the evidence must be to put a contig in a bin. From the most complete bins to the "
        "least contaminated ones: %(choices)s (default: %(default)s)",
    )
    if len(methods) > 1:
        group.add_argument(
            "--method",
            choices=methods,
            default=presets.DEFAULT_METHOD,
            metavar="METHOD",
            help="the binning algorithm. pooled uses composition, coverage, marker genes and links between "
            "contigs, and recovers more genomes. medoid is the algorithm of the MetaBAT paper, and uses "
            "only composition and coverage (default: %(default)s)",
        )
    shortest = ", ".join(f"{presets.MIN_CONTIG[method]} for {method}" for method in methods)
    group.add_argument(
        "--min-contig", type=int, metavar="N", help=f"do not bin contigs under N bases (default: {shortest})"
    )
    group.add_argument(
        "--min-bin-size",
        type=int,
        default=presets.MIN_BIN_SIZE,
        metavar="N",
        help="make no bin under N bases (default: %(default)s)",
    )


def method(args: Namespace) -> dict[str, Any]:
    """What `add_binning` took, as the library's keywords."""
    return {name: getattr(args, name) for name in ("method", "preset", "min_contig", "min_bin_size")}


def add_catalogue_rules(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the catalogue")
    for name, default, summary in (
        ("ani", presets.CATALOGUE_ANI, "bins with at least P%% average nucleotide identity are one genome"),
        ("min-aligned", presets.CATALOGUE_MIN_ALIGNED, "they must also align over P%% of the smaller bin"),
        ("min-completeness", 0, "a representative must be at least P%% complete"),
        ("max-contamination", None, "a representative may be at most P%% contaminated"),
    ):
        shown = f"{summary} (default: {f'{default:g}' if default else 'any'})"
        group.add_argument(f"--{name}", type=float, default=default, metavar="P", help=shown)
    add_checkm2(group)
    summary = "add the taxonomy from GTDB-Tk's summary file or output folder; may be repeated"
    group.add_argument("--gtdbtk", action="append", default=[], metavar="SUMMARY", help=summary)


def catalogue_rules(args: Namespace) -> "metabat_rs.CatalogueRules":
    rules = metabat_rs.CatalogueRules
    return rules(**{name: getattr(args, name) for name in rules.__dataclass_fields__})


def add_checkm2(parser: _ActionsContainer) -> None:
    summary = "use CheckM2's quality_report.tsv in place of our estimates; may be repeated"
    parser.add_argument("--checkm2", action="append", default=[], metavar="REPORT", help=summary)


def add_files(parser: ArgumentParser, *only: str) -> None:
    group = parser.add_argument_group("output files")
    for name in only or _FILES:
        group.add_argument(f"--{name}", action="store_true", help=_FILES[name])


def files(args: Namespace) -> dict[str, Any]:
    """What `add_files` took, as the keywords of `Binning.write`."""
    plain = {name: getattr(args, name) for name in ("gzip", "labels_only", "unbinned")}
    return plain | {"descriptions": args.keep_descriptions, "report": not args.no_report}


def add_columns(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--columns",
        action="extend",
        type=lambda text: [choice.strip() for choice in text.split(",")],
        metavar="A,B",
        help="the columns of the depth tables that are samples, as headings, numbers or ranges such as 2-5 "
        "(default: found automatically)",
    )


def add_reads(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reads",
        action="append",
        default=[],
        metavar="[NAME=]R1[,R2]",
        help="one sample's reads as FASTQ or FASTA, which need no mapping; repeat it for each sample",
    )


def reads(args: Namespace) -> "list[metabat_rs.Reads]":
    return [metabat_rs.Reads.parse(text) for text in args.reads]


def add_depth_rules(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which reads count towards coverage")
    group.add_argument(
        "--min-identity",
        type=float,
        metavar="PERCENT",
        help=f"the lowest identity of a read to its contig (default: {presets.MIN_IDENTITY:g}, and lower "
        "for long reads, according to their error rate)",
    )
    group.add_argument("--whole-read", action="store_true", help="count clipped bases as errors")
    group.add_argument(
        "--min-mapq",
        type=int,
        default=0,
        metavar="N",
        help="the lowest mapping quality (default: %(default)s)",
    )
    group.add_argument(
        "--trim",
        type=int,
        default=presets.EDGE_TRIM,
        metavar="N",
        help="ignore N bases at each end of a contig (default: %(default)s)",
    )


def depth_rules(args: Namespace) -> "metabat_rs.DepthRules":
    return metabat_rs.DepthRules(
        min_identity=args.min_identity, whole_read=args.whole_read, min_mapq=args.min_mapq, trim=args.trim
    )
