"""`metabat-rs metabat2`."""

from collections.abc import Sequence

import metabat_rs
from metabat_rs.compat import binner
from metabat_rs.compat.parser import Parser


def add_settings(parser: Parser) -> None:
    binner.add_settings(parser)
    parser.ignore("-x", "--minCV")
    for flag in (
        "--minCVSum",
        "--maxP",
        "--minS",
        "--maxEdges",
        "--pTNF",
        "--minRecruitingSize",
        "--recruitWithTNF",
    ):
        parser.ignore(flag)
    for flag in "--recruitToAbdCentroid", "--noSampleDepths":
        parser.ignore(flag, takes_value=False)


def summarise(binning: "metabat_rs.Binning") -> None:
    bases = binning.assembly.lengths[binning.labels >= 0].sum()
    print(f"{len(binning.bin_names)} bins ({bases} bases in total) formed.")


def main(arguments: Sequence[str]) -> int:
    parser = Parser("metabat2", description="Sort contigs into genomes with metabat-rs's default method.")
    binner.add_files(parser)
    add_settings(parser)
    args = parser.parse_args(arguments)
    tables = binner.tables(parser, args)
    binner.announce(args, series=2)
    with binner.open_staging(args, tables) as staging:
        binning = binner.bin_into(staging, args, tables, series=2)
    summarise(binning)
    return 0
