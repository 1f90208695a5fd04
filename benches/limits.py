"""Run `bin` on the most samples allowed, and on very many contigs. Writes a table of docs/benchmarks.md."""

import tempfile
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from metabat_rs import _core

GENOMES = 4
CONTIGS_PER_GENOME = 150
CONTIG_BASES = 5000
SHORT_BASES = 64
BATCH = 1_000_000


def write_community(folder, samples):
    """A few invented genomes, which a run must still find."""
    random = np.random.default_rng(1)
    with (folder / "contigs.fa").open("wb") as fasta, (folder / "depth.tsv").open("w") as table:
        print("contig", *(f"s{sample}" for sample in range(samples)), sep="\t", file=table)
        for genome in range(GENOMES):
            letters = metabat_rs.invent_genome(CONTIGS_PER_GENOME * CONTIG_BASES, seed=genome)
            reads = 30 * random.lognormal(1, 1, samples)
            for contig in range(CONTIGS_PER_GENOME):
                name = f"g{genome}_{contig}"
                fasta.write(b">%s\n%s\n" % (name.encode(), letters[contig * CONTIG_BASES :][:CONTIG_BASES]))
                depths = (random.poisson(reads) / 30).round(2)
                table.write("\t".join([name, *map(str, depths.tolist())]) + "\n")


def add_short_contigs(folder, count):
    """Most contigs of a very large assembly are too short to bin."""
    random = np.random.default_rng(1)
    with (folder / "contigs.fa").open("ab") as fasta, (folder / "depth.tsv").open("ab") as table:
        for first in range(0, count, BATCH):
            numbers = np.arange(first, min(first + BATCH, count))
            names = (numbers[:, None] // 10 ** np.arange(8, -1, -1) % 10 + ord("0")).astype(np.uint8)
            codes = random.integers(4, size=(len(names), SHORT_BASES), dtype=np.uint8)
            fasta.write(side_by_side(b">c", names, b"\n", np.frombuffer(b"ACGT", np.uint8)[codes], b"\n"))
            table.write(side_by_side(b"c", names, b"\t", codes[:, :1] + ord("1"), b".5\n"))


def side_by_side(*columns):
    rows = max(len(column) for column in columns if not isinstance(column, bytes))
    repeated = (
        np.tile(np.frombuffer(c, np.uint8), (rows, 1)) if isinstance(c, bytes) else c for c in columns
    )
    return np.hstack(list(repeated)).tobytes()


def row(args, contigs, samples):
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        folder = Path(scratch)
        write_community(folder, samples)
        add_short_contigs(folder, contigs - GENOMES * CONTIGS_PER_GENOME)
        command = [*harness.METABAT_RS, "bin", "contigs.fa", "depth.tsv", "-o", "out", "-t", args.threads]
        cost = harness.measure(command, cwd=folder)
        bins = len(harness.read_tsv(folder / "out" / "bins.tsv"))
    sizes = {"Contigs": contigs, "Samples": samples, f"Bins, of {GENOMES}": bins}
    return sizes | {"Wall s": cost.wall_s, "CPU s": cost.cpu_s, "Peak MB": cost.peak_mb}


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--contigs", type=int, default=20_000_000, help="default: %(default)s")
    args = parser.parse_args()
    rows = [row(args, GENOMES * CONTIGS_PER_GENOME, _core.MAX_SAMPLES), row(args, args.contigs, 1)]
    harness.print_table(rows)
    harness.write_section(harness.DOCS / "benchmarks.md", "limits", harness.table(rows))


if __name__ == "__main__":
    main()
