"""The flags that `metabat1`, `metabat2` and `runMetaBat.sh` share, and their translation to the library."""

import logging
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Any

import metabat_rs
from metabat_rs import presets
from metabat_rs.compat.parser import Parser, threads_allowed
from metabat_rs.options import add_columns

log = logging.getLogger(__name__)

SEED_CONTIG = 2500
RECRUITED_CONTIG = 1000
_PRESETS = {
    "--verysensitive": "very-sensitive",
    "--sensitive": "sensitive",
    "--specific": "specific",
    "--veryspecific": "very-specific",
    "--superspecific": "very-specific",
}


def count(text: str) -> int:
    if not text.isdecimal() or len(text) > 15:
        raise ArgumentTypeError(f"expected a whole number that is not negative, not {text!r}")
    return int(text)


def add_files(parser: Parser) -> None:
    parser.add_argument("-i", "--inFile", required=True, metavar="FASTA", help="the assembly")
    parser.add_argument("-o", "--outFile", required=True, metavar="PREFIX", help="starts each file's name")
    parser.add_argument("-a", "--abdFile", metavar="TABLE", help="the depth table, in any known layout")
    # Galaxy names the table after this flag, and gives no -a.
    parser.add_argument("--cvExt", nargs="?", metavar="TABLE", help="not needed: the layout is recognised")
    add_columns(parser)


def add_settings(parser: Parser) -> None:
    def number(*flags: str, default: int, text: str) -> None:
        parser.add_argument(*flags, type=count, default=default, metavar="N", help=f"{text} ({default})")

    def switch(*flags: str, text: str) -> None:
        parser.add_argument(*flags, action="store_true", help=text)

    number("-m", "--minContig", default=SEED_CONTIG, text="shortest contig that can start a bin")
    number(
        "--minSmallContig", "--minContigByCorr", default=RECRUITED_CONTIG, text="shortest that can join one"
    )
    number("-s", "--minClsSize", default=presets.MIN_BIN_SIZE, text="fewest bases in a bin")
    number("-t", "--numThreads", default=0, text="threads to use; 0 is all")
    switch("--noAdd", text="recruit no contig under -m")
    switch("-l", "--onlyLabel", text="write names, not sequences")
    switch("--saveCls", text="write each contig's bin number to PREFIX")
    switch("--noBinOut", text="write no bin files")
    switch("--unbinned", text="write the contigs that are in no bin too")
    switch("-v", "--verbose", text="report on standard error, as is the default")
    switch("-q", "--quiet", text="report only warnings")
    parser.add_argument("--version", action="version", version=f"metabat-rs {metabat_rs.__version__}")
    parser.set_defaults(preset=presets.DEFAULT_PRESET)
    for flag, preset in _PRESETS.items():
        parser.add_argument(flag, dest="preset", action="store_const", const=preset, help=f"preset {preset}")
    for flag in "--seed", "--saveTNF", "--saveDistance":
        parser.ignore(flag)
    parser.ignore("--supersensitive", takes_value=False)
    parser.ignore("-d", "--debug", takes_value=False)


def tables(parser: Parser, args: Namespace) -> list[str]:
    if args.abdFile and args.cvExt:
        parser.error(f"unexpected {args.cvExt} after --cvExt, since -a names the table")
    return [path for path in (args.abdFile, args.cvExt) if path]


def announce(args: Namespace, series: int) -> None:
    print(
        f"MetaBAT {series} (metabat-rs {metabat_rs.__version__}) using minContig {args.minContig}, "
        f"preset {args.preset} and minClsSize {args.minClsSize}.",
        flush=True,
    )


def open_staging(args: Namespace, inputs: Iterable[str]) -> "metabat_rs.Staging":
    return metabat_rs.Staging(inputs=[args.inFile, *map(metabat_rs.SampleFile.parse, inputs)])


def bin_into(
    staging: "metabat_rs.Staging", args: Namespace, coverage: list[str], *, series: int, **settings: Any
) -> "metabat_rs.Binning":
    """Bin, and stage the files of MetaBAT 1 or 2. `settings` go to `bin_contigs`."""
    from metabat_rs.binning.summary import Terms, describe
    from metabat_rs.compat import files
    from metabat_rs.compat.paired_contigs import PairFile

    if args.quiet:
        logging.getLogger("metabat_rs").setLevel(logging.WARNING)
        metabat_rs.show_progress(False)
    threads = threads_allowed(args.numThreads)
    output = files.Files(staging, args, series)
    pairs = PairFile(args.pairFile) if series == 1 and args.pairFile else None
    binning = metabat_rs.bin_contigs(
        args.inFile,
        coverage,
        columns=vars(args).get("columns"),
        preset=args.preset,
        min_contig=args.minContig if args.noAdd else min(args.minContig, args.minSmallContig),
        min_seed_contig=args.minContig,
        min_bin_size=args.minClsSize,
        threads=threads,
        **settings,
    )
    binning = pairs.recruit(binning) if pairs else binning
    output.write(binning, threads)
    if not binning.bin_names:
        terms = Terms(
            min_contig="-m", min_bin_size="-s", very_sensitive="--verysensitive", small_clusters=None
        )
        log.warning("%s", describe(binning, terms))
    return binning
