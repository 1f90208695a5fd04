from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import metabat_rs
from metabat_rs import Reason

COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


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

    def recovered(self, labels):
        """The genomes that one bin holds 90% of, at 95% purity."""
        bases = np.zeros((labels.max() + 2, self.truth.max() + 1))
        np.add.at(bases, (labels, self.truth), self.lengths)
        good = (bases >= 0.9 * bases.sum(axis=0)) & (bases >= 0.95 * bases.sum(axis=1, keepdims=True))
        return set(np.flatnonzero(good[:-1].any(axis=0)))


def five_genomes(samples, markers=True):
    genomes = [cut(genome(seed, gc=0.4 + 0.04 * seed, markers=markers), seed) for seed in range(5)]
    return Mixture(genomes, np.random.default_rng(samples).lognormal(2, 0.8, (5, samples)))


@pytest.mark.parametrize("markers", [True, False])
@pytest.mark.parametrize("samples", [0, 1, 2, 9, 200])
def test_any_number_of_samples_with_or_without_markers(samples, markers):
    mixture = five_genomes(samples, markers)
    binning = mixture.bin()
    assert mixture.recovered(binning.labels) == set(range(5))
    assert (binning.confidence[binning.labels >= 0] >= 0.7).all()
    assert binning.confidence.max() <= 1


def test_order_and_strand_change_nothing():
    mixture = five_genomes(3)
    expected = mixture.bin()
    order = np.random.default_rng(1).permutation(len(mixture.contigs))
    flipped = [mixture.contigs[contig].translate(COMPLEMENT)[::-1] for contig in order]
    found = metabat_rs.bin_contigs(flipped, mixture.depths[order])
    np.testing.assert_array_equal(found.labels, expected.labels[order])
    np.testing.assert_array_equal(found.confidence, expected.confidence[order])


@pytest.mark.parametrize("markers", [True, False])
def test_strains_are_told_apart_by_depth(markers):
    strains = [cut(relative(genome(1, markers=markers), 0.01, seed), seed) for seed in range(3)]
    mixture = Mixture(strains, [(20, 5, 5), (5, 20, 5), (5, 5, 20)])
    assert mixture.recovered(mixture.bin().labels) == {0, 1, 2}


def test_one_sample_tells_apart_what_composition_cannot():
    contigs = cut(genome(1, 1_200_000, markers=False), 1)
    mixture = Mixture([contigs[0::3], contigs[1::3], contigs[2::3]], [[8], [20], [50]])
    assert mixture.recovered(mixture.bin().labels) == {0, 1, 2}


def test_relatives_that_cannot_be_told_apart_make_no_mixed_bin():
    strains = [cut(relative(genome(1), 0.01, seed), seed) for seed in range(3)]
    mixture = Mixture([*strains, cut(genome(2, gc=0.6), 9)], [[10]] * 4)
    binning = mixture.bin()
    assert mixture.recovered(binning.labels) == {3}
    assert (binning.reasons[mixture.truth < 3] == Reason.AMBIGUOUS).mean() > 0.9


def test_presets_bin_ever_fewer_contigs():
    strains = [cut(relative(genome(1, 1_500_000), 0.01, seed), seed) for seed in range(2)]
    mixture = Mixture([*strains, cut(genome(2, gc=0.6), 9)], [(9, 3), (4, 4.5), (3, 3)])
    binned = [mixture.bin(preset=preset).labels >= 0 for preset in metabat_rs.presets.PRESETS]
    for looser, stricter in pairwise(binned):
        assert (looser >= stricter).all()
        assert looser.sum() > stricter.sum()


def test_complete_genomes_stay_alone_and_a_small_circle_is_no_genome():
    chromosome = genome(1, 2_000_000)
    plasmid = genome(1, 2_000_000, markers=False)[:30_000]
    contigs = {"a": chromosome, "b": relative(chromosome, 0.005, 1), "plasmid": plasmid}
    for circular in ([], list(contigs)):
        binning = metabat_rs.bin_contigs(contigs, np.full((3, 1), 20.0), circular=circular)
        assert sorted(binning.labels[:2]) == [0, 1]
        assert binning.labels[2] == -1


@pytest.mark.parametrize(
    "listing",
    ["first\n", '\ufeff"first"\r\n\r\n', "#seq_name\tlength\tcov.\tcirc.\nfirst\t1\t9\tY\nsecond\t1\t9\tN\n"],
)
def test_a_circle_with_most_of_the_markers_stays_alone(listing, tmp_path):
    contigs = {"first": genome(1)[:450_000], "second": genome(1)[450_000:]}
    assert list(metabat_rs.bin_contigs(contigs).labels) == [0, 0]
    (tmp_path / "circles").write_text(listing)
    assert list(metabat_rs.bin_contigs(contigs, circular=tmp_path / "circles").labels) == [0, -1]


def test_an_unknown_circle_is_an_error():
    with pytest.raises(metabat_rs.InputError, match="no contig is named other"):
        metabat_rs.bin_contigs({"one": "ACGT" * 500}, circular=["other"])


def test_short_contigs_join_bins_but_start_none_below_the_seed_length():
    pieces = cut(genome(1)[:300_000], 1, mean=1150) + cut(genome(1)[300_000:], 2, mean=40_000)
    mixture = Mixture([pieces, cut(genome(2, gc=0.65), 3, mean=1100)], [(10, 3), (2, 12)])
    assert mixture.recovered(mixture.bin().labels) == {0, 1}
    assert mixture.recovered(mixture.bin(min_seed_contig=2500).labels) == {0}


def test_a_phage_a_eukaryote_and_a_bacterium():
    # A eukaryote has few markers for its size, and many of them twice.
    eukaryote = 2 * (genome(2, 13_000_000, 0.42, False) + genome(2, gc=0.42))
    genomes = [genome(1, 60_000, 0.33, False), eukaryote, genome(3, gc=0.55)]
    mixture = Mixture([cut(letters, 1, mean=9000) for letters in genomes], [(90, 1), (5, 6), (20, 9)])
    binning = mixture.bin()
    assert mixture.recovered(binning.labels) == {1, 2}
    assert (binning.reasons[mixture.truth == 0] == Reason.SMALL_BIN).all()
    assert list(binning.bins["oversized"]) == [True, False]
    assert mixture.recovered(mixture.bin(min_bin_size=20_000).labels) == {0, 1, 2}


@pytest.mark.parametrize("depth", [0, 0.1, 1e7])
@pytest.mark.parametrize("contigs", [1, 2, 50])
def test_tiny_and_odd_assemblies_finish(contigs, depth):
    sequences = [b"A" * 3000, b"ACGT" * 700, *cut(genome(1), 1, mean=2000)][:contigs]
    binning = metabat_rs.bin_contigs(sequences, np.full((contigs, 6), float(depth)))
    assert (binning.labels == -1).all()
    assert set(binning.reasons) <= {Reason.NO_MATCH, Reason.AMBIGUOUS, Reason.SMALL_BIN}
    assert np.isfinite(binning.confidence).all()


@pytest.mark.parametrize("piece", [3000, 10_000, 50_000])
@pytest.mark.parametrize("samples", [0, 1])
def test_a_few_small_genomes(piece, samples):
    genomes = [cut(genome(seed, 300_000, 0.35 + 0.12 * seed, False), seed, piece, piece) for seed in range(3)]
    mixture = Mixture(genomes, np.array([[5], [20], [50]])[:, :samples])
    assert mixture.recovered(mixture.bin().labels) == {0, 1, 2}


def test_one_long_contig_is_a_bin():
    assert list(metabat_rs.bin_contigs([genome(1, markers=False)]).labels) == [0]
