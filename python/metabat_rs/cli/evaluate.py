"""`metabat-rs evaluate`."""

import json
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import metabat_rs
from metabat_rs import options, presets


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "TRUTH and each of BINS is a contig-to-bin table, a CAMI file or a folder of FASTA files."
    parser.add_argument("bins", metavar="BINS", nargs="+", help="one or more binnings")
    parser.add_argument("--truth", required=True, metavar="TRUTH", help="the true genome of each contig")
    parser.add_argument("--contigs", metavar="FASTA", help="the assembly, if no other input gives lengths")
    parser.add_argument(
        "--json", action="store_true", help="print JSON: an object, or a list for several BINS"
    )
    parser.add_argument(
        "--min-size",
        type=int,
        default=presets.MIN_BIN_SIZE,
        metavar="N",
        help="leave out bins and genomes under N bases, except in AMBER's scores (default: %(default)s)",
    )
    options.add_threads(parser)


def run(args: Namespace) -> None:
    results = metabat_rs.evaluate(
        args.truth, list(args.bins), contigs=args.contigs, min_size=args.min_size, threads=args.threads
    )
    if args.json:
        objects = [result.to_dict() for result in results]
        print(json.dumps(objects[0] if len(objects) == 1 else objects))
        return
    for result in results:
        if len(results) > 1:
            print(f"{result.name}:")
        print_bins(result)
    figures = [name for name in results[0].to_dict() if name != "per_bin"]
    _print_aligned([[name, *(getattr(result, name) for result in results)] for name in figures], names=1)


def print_bins(result: "metabat_rs.Evaluation") -> None:
    """The bins that reach the minimum size, and a blank line."""
    _print_aligned([metabat_rs.BinScore._fields, *result.per_bin[: result.bins]], names=2)
    print()


def _print_aligned(rows: Sequence[Sequence[object]], names: int) -> None:
    """The first `names` columns are set to the left."""
    cells = [[_spell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(f"{cell:{'<' if i < names else '>'}{widths[i]}}" for i, cell in enumerate(row)))


def _spell(value: object) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.4f}"
    return f"{value:,}" if isinstance(value, int) else repr(str(value))[1:-1]
