"""`metabat-rs runMetaBat.sh`."""

import os
import time
from collections.abc import Sequence
from pathlib import PurePath

from metabat_rs.compat import binner, metabat2
from metabat_rs.compat.parser import Parser, threads_allowed


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "runMetaBat.sh",
        description="Write ASSEMBLY.depth.txt and a folder of bins here. PCTID sets the least identity.",
    )
    metabat2.add_settings(parser)
    parser.add_argument("inFile", metavar="ASSEMBLY")
    parser.add_argument("alignments", metavar="BAM", nargs="+")
    parser.refuse("-i", "-o", "-a", "--inFile", "--outFile", "--abdFile", because="this command sets it")
    args = parser.parse_args(arguments)
    if os.environ.get("BADMAP", "") not in ("", "0"):
        parser.error("BADMAP is not supported: unused reads are not written")
    try:
        identity = float(os.environ["PCTID"]) if os.environ.get("PCTID") else None
    except ValueError:
        parser.error(f"PCTID must be a number, not {os.environ['PCTID']!r}")
    # Not at the top, since it loads NumPy.
    from metabat_rs.compat.depth_rules import depth_rules

    rules = depth_rules(parser, identity)
    name = PurePath(args.inFile).name
    flags = arguments[: arguments.index(args.inFile)]
    last_word = flags[-1].replace(os.sep, "_") if flags else ""
    args.outFile = f"{name}.metabat-bins{last_word}-{time.strftime('%Y%m%d_%H%M%S')}/bin"

    binner.announce(args, series=2)
    with binner.open_staging(args, args.alignments) as staging:
        table = staging.file(f"{name}.depth.txt")
        binning = binner.bin_into(staging, args, args.alignments, series=2, rules=rules)
        shortest = min(binner.RECRUITED_CONTIG, binning.assembly.min_length)
        binning.coverage.of_length(shortest).write(
            table, links=False, threads=threads_allowed(args.numThreads)
        )
    metabat2.summarise(binning)
    return 0
