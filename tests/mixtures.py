"""Invented communities whose genomes are known, for the tests of the pooled method."""

from functools import cache

import numpy as np

import metabat_rs


@cache
def genome(seed, length=600_000, gc=0.5, markers=True):
    return metabat_rs.invent_genome(length, gc=gc, markers=markers, seed=seed)


def relative(letters, divergence, seed):
    """The genome with a share of its bases drawn anew."""
    rng = np.random.default_rng(seed)
    bases = np.frombuffer(letters, np.uint8)
    return np.where(rng.random(len(bases)) < divergence, rng.permutation(bases), bases).tobytes()


def cut(letters, seed, shortest=1000, mean=8000):
    ends = np.cumsum(shortest + np.random.default_rng(seed).exponential(mean - shortest, 5000).astype(int))
    ends = ends[ends <= len(letters)]
    return [letters[start:end] for start, end in zip([0, *ends], ends, strict=False)]


class Mixture:
    def __init__(self, genomes, depths):
        """`genomes` are lists of contigs, and `depths` has a row for each."""
        self.contigs = [contig for contigs in genomes for contig in contigs]
        self.truth = np.repeat(np.arange(len(genomes)), [len(contigs) for contigs in genomes])
        self.lengths = np.array([len(contig) for contig in self.contigs])
        rng, reads = np.random.default_rng(0), self.lengths[:, None] / 300
        expected = np.array(depths, float)[self.truth] * rng.lognormal(0, 0.08, reads.shape)
        self.depths = rng.poisson(expected * reads) / reads

    def bin(self, **options):
        return metabat_rs.bin_contigs(self.contigs, self.depths if self.depths.size else None, **options)

    def content(self, labels):
        """The bases of each bin by genome, with the unbinned last."""
        bases = np.zeros((labels.max() + 2, self.truth.max() + 1))
        np.add.at(bases, (labels, self.truth), self.lengths)
        return bases

    def purity(self, labels):
        bases = self.content(labels)[:-1]
        return bases.max(axis=1) / bases.sum(axis=1)

    def recovered(self, labels):
        """The genomes that one bin holds 90% of, at 95% purity."""
        bases = self.content(labels)
        good = (bases >= 0.9 * bases.sum(axis=0)) & (bases >= 0.95 * bases.sum(axis=1, keepdims=True))
        return set(np.flatnonzero(good[:-1].any(axis=0)))
