"""`metabat-rs simulate`."""

from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import options, presets

_SETTINGS = {
    "samples": "number of samples",
    "depth": "the median genome's coverage, summed over the samples",
    "genome_spread": "standard deviation of log coverage between genomes",
    "sample_spread": "standard deviation of a genome's log coverage between samples",
    "noise": "standard deviation of log coverage between a genome's contigs",
    "min_length": "length of the shortest contig",
    "read_length": "length of each read of a pair",
    "seed": "the same seed gives the same files",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("genomes", metavar="GENOME", nargs="+", help="a FASTA file for each genome")
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help="the folder for the benchmark")
    options.add_threads(parser)
    parser.add_argument("--reads", action="store_true", help="also write each sample's reads as FASTQ")
    parser.add_argument("--bam", action="store_true", help="also write them aligned, as sorted BAM")
    for name, meaning in _SETTINGS.items():
        default = getattr(presets.SIMULATION, name)
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=type(default),
            default=default,
            metavar="N",
            help=f"{meaning} (default: %(default)s)",
        )
    parser.add_argument(
        "--mean-length", type=int, metavar="N", help="mean contig length (default: three times the shortest)"
    )


def run(args: Namespace) -> None:
    settings = {name: getattr(args, name) for name in (*_SETTINGS, "mean_length", "reads", "bam", "threads")}
    community = metabat_rs.simulate(args.genomes, args.out, **settings)
    print(
        f"Wrote {len(community.labels):,} contigs of {len(community.genomes):,} genomes "
        f"in {args.samples:,} samples to {community.folder}"
    )
