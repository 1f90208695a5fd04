"""A small community with reads from ART and PBSIM, for the benchmarks that start from reads."""

import gzip
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import harness
from datasets.fasta import sequences

ASSEMBLED = [
    "GCF_000011745.1",
    "GCF_002214165.1",
    "GCF_000195875",
    "GCF_009617975.1",
    "ERR2889257_Saccharibacteria_45_320",
    "GCF_000026025",
    "cpneu",
    "Methanothermus_fervidus_DSM_2088",
    "taxid_2702_56",
    "AZJX01",
    "GCF_000495505.1",
    "GCF_000008545.1",
    "GCF_900478275",
    "GCF_001865515.1",
    "GCF_000583775.1",  # a strain of the one before, at a Mash distance of 0.022
]
# With the Mash distance to the nearest assembled genome.
MISSING = {
    "GCA_000309445": 0.005,
    "GCF_001865535.1": 0.012,
    "GCF_001457655.1": 0.023,
    "GCF_000759515.1": 0.073,
    "Thermotoga_neapolitana_DSM_4359": 0.108,
    "GCF_000023765": None,
}
ILLUMINA = ("sample1", "sample2", "sample3")
# PBSIM's mean length, mean accuracy, spread of accuracy, and substitutions:insertions:deletions.
LONG_READS = {"hifi": (12_000, 0.995, 0.004, "10:45:45"), "nanopore": (6_000, 0.97, 0.015, "40:25:35")}
PBSIM_MODEL = "/usr/share/pbsim/models/model_qc_clr"


def make(data: Path, work: Path) -> Path:
    """The folder of contigs.fa, truth.tsv, and a folder of reads for each sample."""
    genomes = harness.genomes(data, work)
    folder = harness.cached(work / "community", lambda folder: _cut(genomes, folder))
    for sample in (*ILLUMINA, *LONG_READS):
        harness.cached(folder / sample, lambda out, sample=sample: _sequence(genomes, sample, out))
    return folder


def read_files(folder: Path, sample: str) -> list[Path]:
    return sorted((folder / sample).glob("*.fq.gz"))


def _cut(genomes: Path, folder: Path) -> None:
    """Contigs have a median of 5 kb, and lie up to 300 bases apart."""
    rng, pieces = random.Random(1), []
    for genome in ASSEMBLED:
        for replicon in map(bytes.decode, sequences(genomes / f"{genome}.fa")):
            start = 0
            while start + 1000 <= len(replicon):
                end = start + 1000 + int(rng.lognormvariate(8.3, 1.1))
                pieces.append((genome, replicon[start:end]))
                start = end + rng.randrange(300)
    rng.shuffle(pieces)
    with (folder / "contigs.fa").open("w") as contigs, (folder / "truth.tsv").open("w") as truth:
        for number, (genome, letters) in enumerate(pieces):
            contigs.write(f">contig_{number}\n{letters}\n")
            truth.write(f"contig_{number}\t{genome}\t{len(letters)}\n")


def _sequence(genomes: Path, sample: str, out: Path) -> None:
    rng, fragments = random.Random(sample), []
    for genome in (*ASSEMBLED, *MISSING):
        depth = rng.lognormvariate(0, 0.8) * (3 if sample in LONG_READS else 6)
        with tempfile.TemporaryDirectory() as scratch:
            simulate = _pbsim if sample in LONG_READS else _art
            fragments += simulate(
                genomes / f"{genome}.fa", sample, depth, rng.randrange(1 << 30), Path(scratch)
            )
    rng.shuffle(fragments)
    for mate, reads in enumerate(zip(*fragments, strict=True), 1):
        with gzip.open(out / f"{sample}_R{mate}.fq.gz", "wb", 4) as file:
            for first in range(0, len(reads), 1000):
                batch = enumerate(reads[first : first + 1000], first)
                file.write(b"".join(b"@%s.%d\n%s" % (sample.encode(), *read) for read in batch))


def _records(fastq: Path) -> Iterator[bytes]:
    lines = fastq.read_bytes().splitlines()
    return (b"%s\n+\n%s\n" % pair for pair in zip(lines[1::4], lines[3::4], strict=True))


def _art(fasta: Path, _: str, depth: float, seed: int, scratch: Path) -> list[tuple[bytes, ...]]:
    shape = ["-ss", "HS25", "-p", "-l", 150, "-m", 350, "-s", 50]
    harness.run(["art_illumina", *shape, "-na", "-i", fasta, "-f", depth, "-rs", seed, "-o", scratch / "r"])
    return list(zip(_records(scratch / "r1.fq"), _records(scratch / "r2.fq"), strict=True))


def _pbsim(fasta: Path, sample: str, depth: float, seed: int, scratch: Path) -> list[tuple[bytes, ...]]:
    length, accuracy, spread, ratio = LONG_READS[sample]
    shape = ["--length-mean", length, "--length-sd", length // 3, "--difference-ratio", ratio]
    errors = ["--model_qc", PBSIM_MODEL, "--accuracy-mean", accuracy, "--accuracy-sd", spread]
    harness.run(["pbsim", *shape, *errors, "--depth", depth, "--seed", seed, fasta], cwd=scratch)
    return [(read,) for fastq in sorted(scratch.glob("*.fastq")) for read in _records(fastq)]
