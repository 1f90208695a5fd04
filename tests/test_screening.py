"""Samples that say nothing about the assembly do not change its bins."""

from dataclasses import replace

import numpy as np
import pytest

from metabat_rs import InputError, bin_contigs, read_assembly, read_coverage
from metabat_rs.methods.screening import screen


@pytest.fixture(scope="module")
def assembly(community):
    return read_assembly(community.contigs, min_length=1000, codon_words=True, markers=True)


@pytest.fixture(scope="module")
def depths(community, assembly):
    return read_coverage(community.depth, assembly).mean


@pytest.fixture(scope="module")
def genomes(community, assembly):
    return bin_contigs(assembly, community.depth).labels


def kept(assembly, mean, contigs=None):
    contigs = assembly.rows if contigs is None else contigs
    return screen(assembly, read_coverage(mean, assembly), contigs).mean.shape[1]


@pytest.mark.parametrize("method", ["pooled", "medoid"])
def test_empty_stray_and_foreign_samples_are_left_out_but_reported(assembly, depths, method, caplog):
    chance = np.random.default_rng(1)
    strays = (chance.random((len(depths), 3)) < [0.02, 0.05, 0.2]) * 300 / assembly.lengths[:, None]
    mixed = np.column_stack([0 * depths[:, 0], depths, strays, chance.permutation(depths[:, 0])])
    clean, found = (bin_contigs(assembly, mean, method=method) for mean in (depths, mixed))
    assert np.array_equal(found.labels, clean.labels)
    assert np.array_equal(found.confidence, clean.confidence, equal_nan=True)
    assert np.array_equal(found.coverage.mean, np.float32(mixed))
    assert "a trace of reads lies on this assembly: sample5, sample6, sample7\n" in caplog.text
    assert "out of order: sample8\n" in caplog.text


def test_a_table_of_another_assembly_does_no_worse_than_none(assembly, depths):
    foreign = bin_contigs(assembly, np.random.default_rng(1).permutation(depths))
    assert np.array_equal(foreign.labels, bin_contigs(assembly).labels)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_a_sample_of_one_genome_stays(assembly, depths, genomes, unit):
    alone = depths[:, :1] * (genomes[:, None] == np.arange(genomes.max() + 1))
    assert kept(assembly, unit * alone) == genomes.max() + 1


def test_too_little_evidence_keeps_a_sample(assembly, depths, genomes):
    chance = np.random.default_rng(1)
    assert kept(assembly, 20 * chance.lognormal(0, [0.01, 0.1, 0.3], depths.shape)) == 3
    uneven = chance.lognormal(3, 1, depths.shape)
    assert kept(assembly, uneven, assembly.rows[:40]) == 3
    assert kept(assembly, uneven, np.flatnonzero(genomes == 0)) == 3


def test_reads_that_hardly_map_are_left_out_unless_they_show_genomes(assembly, depths):
    stray = np.random.default_rng(1).uniform(0.02, 0.03, len(depths))
    coverage = read_coverage(np.column_stack([depths[:, 0], depths[:, 1] / 100, stray]), assembly)
    coverage.samples[1:] = [replace(sample, reads=10**6, kept_reads=900) for sample in coverage.samples[1:]]
    assert screen(assembly, coverage, assembly.rows).samples == coverage.samples[:2]


def test_the_medoid_method_refuses_fractions(assembly, depths):
    with pytest.raises(InputError, match="sample1 holds fractions, which sum to 1, but the medoid method"):
        bin_contigs(assembly, depths / depths.sum(axis=0), method="medoid")
