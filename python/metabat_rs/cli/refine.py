"""`metabat-rs refine`."""

from argparse import ArgumentParser, Namespace
from functools import partial

import metabat_rs
from metabat_rs import options, presets
from metabat_rs.cli import runs
from metabat_rs.errors import ParameterError

_DEFAULTS = {
    "preset": presets.DEFAULT_PRESET,
    "min_contig": None,
    "min_bin_size": presets.MIN_BIN_SIZE,
    "graph": None,
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s CONTIGS [COVERAGE ...] --bins BINS -o OUT [options]"
    runs.add_inputs(parser)
    parser.add_argument(
        "--bins",
        action="append",
        required=True,
        metavar="BINS",
        help="one binner's bins: a folder of FASTA files, a results folder, a contig-to-bin table or a "
        "CAMI file; repeat it for each binner",
    )
    parser.add_argument(
        "--as-given", action="store_true", help="only grade and report the bins; keep their contigs and names"
    )
    options.add_binning(parser, ("pooled",))
    runs.add_further_options(parser)


def run(args: Namespace) -> None:
    from metabat_rs.results.given import files_of

    keywords = {key: getattr(args, key) for key in _DEFAULTS}
    if not args.as_given:
        job = partial(metabat_rs.bin_contigs, bins=args.bins, **keywords)
    elif len(args.bins) > 1:
        raise ParameterError("--as-given takes one --bins; leave it out to merge several binnings")
    elif changed := [key for key, default in _DEFAULTS.items() if keywords[key] != default]:
        raise ParameterError(f"--as-given moves no contig, so it takes no --{changed[0].replace('_', '-')}")
    else:
        job = partial(metabat_rs.take_bins, bins=args.bins[0])
    runs.bin_and_write(args, job, [file for path in args.bins for file in files_of(path)])
