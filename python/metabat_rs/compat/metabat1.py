"""`metabat-rs metabat1`."""

from argparse import ArgumentTypeError
from collections.abc import Sequence

import metabat_rs
from metabat_rs import presets
from metabat_rs.compat import binner
from metabat_rs.compat.parser import Parser, notice


def _per_cent(text: str) -> float | None:
    if not 0 <= float(text) <= 100:
        raise ArgumentTypeError(f"expected a percentage, not {text}")
    return float(text) / 100 or None


def _parser() -> Parser:
    parser = Parser("metabat1", series=1, description="Sort contigs into genomes with the medoid method.")
    binner.add_files(parser)
    binner.add_settings(parser)
    for flag in "--p1", "--p2", "--p3":
        parser.add_argument(flag, type=_per_cent, metavar="%", help="that cut-off; 0 leaves it to the preset")
    for flags, default, text in (
        (["-x", "--minCV"], presets.MIN_DEPTH, "depth above which a sample counts"),
        (["--minCVSum"], presets.MIN_TOTAL_DEPTH, "least depth over all samples"),
    ):
        parser.add_argument(*flags, type=float, default=default, metavar="X", help=f"{text} ({default})")
    parser.add_argument(
        "-p", "--pairFile", metavar="FILE", help="from --pairedContigs; recruits more contigs"
    )
    for flag in "--minProb", "--minBinned", "--minCorr", "--minSamples", "--pB", "--minShared":
        parser.ignore(flag)
    for pair in ("-B", "--B"), ("-V", "--maxVarRatio"):
        parser.ignore(*pair)
    parser.ignore("-S", "--sumLowCV", takes_value=False)
    parser.ignore("--keep", takes_value=False)
    parser.refuse("--fuzzy", because="a contig is never put in several bins")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    # The original passes over what it does not know, and pipelines have come to rely on that.
    args, unknown = parser.parse_known_args(arguments)
    for word in unknown:
        notice(word)
    tables = binner.tables(parser, args)
    rules = metabat_rs.MedoidRules(
        p1=args.p1, p2=args.p2, p3=args.p3, min_depth=args.minCV, min_total_depth=args.minCVSum
    )
    binner.announce(args, series=1)
    with binner.open_staging(args, [*tables, *filter(None, [args.pairFile])]) as staging:
        binning = binner.bin_into(staging, args, tables, series=1, method="medoid", medoid_rules=rules)
    print(f"Number of clusters formed: {len(binning.bin_names)}")
    return 0
