"""`metabat-rs fit`."""

import logging
from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import options, presets
from metabat_rs.errors import ParameterError
from metabat_rs.files.sources import file_identity
from metabat_rs.files.staging import staged_file

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("genomes", metavar="GENOME", nargs="+", help="FASTA files, one for each species")
    parser.add_argument(
        "-o", "--out", required=True, metavar="MODEL", help="the model file, for `bin --tdp-model`"
    )
    options.add_threads(parser)
    parser.add_argument(
        "--held-out",
        nargs="+",
        default=[],
        metavar="GENOME",
        help="leave these out of the fit, and show its calibration on them",
    )
    parser.add_argument(
        "--pairs",
        type=int,
        default=presets.FIT_PAIRS,
        metavar="N",
        help="pairs of fragments to draw for each two lengths (default: %(default)s)",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=presets.FIT_SEED,
        metavar="N",
        help="the random seed (default: %(default)s)",
    )


def run(args: Namespace) -> None:
    if len(args.held_out) == 1:
        raise ParameterError("--held-out needs two or more genomes")
    held_out = {file_identity(path) for path in args.held_out} - {None}
    genomes = [path for path in args.genomes if file_identity(path) not in held_out]
    sampling = {"pairs": args.pairs, "seed": args.seed, "threads": args.threads}
    with staged_file(args.out, inputs=[*args.genomes, *args.held_out]) as draft:
        model = metabat_rs.fit_tdp(genomes, **sampling)
        bands = metabat_rs.calibrate_tdp(args.held_out, model, **sampling) if args.held_out else []
        model.write(draft)
    log.info("fitted on %d genomes, for contigs of %d to %d bases", len(genomes), *model.lengths[[0, -1]])
    if bands:
        log.info("\nTDP band   predicted  observed     pairs")
    for band in bands:
        figures = f"{band.predicted:9.3f} {band.observed:9.3f} {band.pairs:9.2%}"
        log.info("%.2f-%.2f  %s", band.low, band.high, figures)
