"""`metabat-rs demo`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

import metabat_rs
from metabat_rs import options
from metabat_rs.cli import bin as bin_command
from metabat_rs.cli.evaluate import print_bins


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--out",
        default="demo",
        metavar="DIR",
        help="the folder for the data and results (default: %(default)s)",
    )
    options.add_threads(parser)


def run(args: Namespace) -> None:
    out = Path(args.out, "out")
    if out.exists() and not out.with_name("simulation.json").exists():
        raise metabat_rs.OutputError(f"will not replace {out}, which no demo wrote; choose another folder")
    community = metabat_rs.demo_community(args.out, threads=args.threads)
    print(f"Invented {len(community.genomes)} genomes and {len(community.bams)} samples of their reads.\n")
    paths = [
        f"./{p}" if str(p).startswith("-") else str(p) for p in (community.contigs, *community.bams, out)
    ]
    threads = [] if args.threads is None else ["-t", str(args.threads)]
    words = [*paths[:-1], "-o", paths[-1], *threads]
    print(f"$ metabat-rs bin {shlex.join(words)}", flush=True)
    parser = ArgumentParser()
    bin_command.add_arguments(parser)
    bin_command.run(parser.parse_intermixed_args(words))

    result = metabat_rs.evaluate(community.truth, out, threads=args.threads)
    print("\nAgainst the truth:")
    print_bins(result)
    print(f"Recovered {result.near_complete} of {result.genomes} genomes near-complete.")
