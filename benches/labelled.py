"""A benchmark set in memory, to run the pooled method on and to score without files."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import metabat_rs
from metabat_rs import presets
from metabat_rs.methods import pooled


def read_genomes(folder, assembly, is_left_out=lambda genome: False):
    """Each contig's genome as a number, or -1."""
    truth = dict(line.split("\t")[:2] for line in (folder / "truth.tsv").read_text().splitlines())
    genomes = (genome for genome in dict.fromkeys(truth.values()) if not is_left_out(genome))
    numbers = {genome: number for number, genome in enumerate(genomes)}
    return np.array([numbers.get(truth.get(name), -1) for name in assembly.names])


def bases_by_genome(labels, genomes, lengths):
    """The labelled bases of each bin, by genome."""
    # The last row and column take the contigs without a bin or a genome.
    bases = np.zeros((labels.max() + 2, genomes.max() + 2))
    np.add.at(bases, (labels, genomes), lengths)
    return bases[:-1, :-1]


def min_bin_size(name):
    return 10_000 if name == "virome" else presets.MIN_BIN_SIZE


@dataclass(frozen=True)
class LabelledSet:
    folder: Path
    assembly: metabat_rs.Assembly
    coverage: metabat_rs.Coverage
    genomes: np.ndarray
    min_bin_size: int

    @classmethod
    def read(cls, folder, min_bin_size=presets.MIN_BIN_SIZE):
        features = dict.fromkeys(["codon_words", "markers", "overlaps"], True)
        assembly = metabat_rs.read_assembly(
            folder / "contigs.fa", min_length=presets.MIN_CONTIG["pooled"], **features
        )
        coverage = metabat_rs.read_coverage(folder / "depth.tsv", assembly)
        return cls(folder, assembly, coverage, read_genomes(folder, assembly), min_bin_size)

    def with_features(self, **features):
        return replace(self, assembly=replace(self.assembly, **features))

    def cluster(self, threads, given=(), **parameters):
        assembly = self.assembly
        rows = assembly.rows[assembly.known_bases[assembly.rows] > 0]
        links = metabat_rs.Links.gathered([assembly.overlaps, self.coverage.links], assembly.names)
        options = {"links": links.followed(rows), "min_bin_size": self.min_bin_size}
        return pooled.cluster(
            assembly, self.coverage, rows, threads=threads, given=given, parameters=parameters, **options
        )

    def bins(self, found, preset=presets.DEFAULT_PRESET):
        """Each of the assembly's contigs' bin, or -1."""
        labels = np.full(len(self.assembly), -1)
        labels[found.contigs] = pooled.select(found, self.assembly, preset).clusters
        return np.where(
            np.bincount(labels + 1, self.assembly.lengths)[labels + 1] >= self.min_bin_size, labels, -1
        )

    def content(self, labels):
        return bases_by_genome(labels, self.genomes, self.assembly.lengths)

    def is_right(self, labels):
        """Whether each contig is of its bin's main genome."""
        return np.append(self.content(labels).argmax(axis=1), -2)[labels] == self.genomes
