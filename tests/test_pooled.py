from itertools import pairwise

import numpy as np
import pytest

import metabat_rs
from metabat_rs import Reason
from mixtures import Mixture, cut, genome, relative

COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def five_genomes(samples, markers=True):
    genomes = [cut(genome(seed, gc=0.4 + 0.04 * seed, markers=markers), seed) for seed in range(5)]
    return Mixture(genomes, np.random.default_rng(samples).lognormal(2, 0.8, (5, samples)))


@pytest.mark.parametrize("markers", [True, False])
@pytest.mark.parametrize("samples", [0, 1, 2, 9, 200, 2500])
def test_any_number_of_samples_with_or_without_markers(samples, markers):
    mixture = five_genomes(samples, markers)
    assert mixture.recovered(mixture.bin().labels) == set(range(5))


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
    assert (binning.contigs["group"][mixture.truth < 3] == "contigs_group_001").mean() > 0.9
    assert set(binning.contigs["group"][mixture.truth == 3]) == {""}
    assert "1 group of relatives could not be separated" in binning.summary()
    assert list(mixture.bin(preset="very-sensitive").bins["grade"]) == ["mixed", "near_complete"]


@pytest.mark.parametrize("preset", ["very-sensitive", "sensitive"])
@pytest.mark.parametrize("divergence", [0.01, 0.03, 0.06, 0.12])
@pytest.mark.parametrize("depth", [20, 23, 30])
def test_no_mixture_of_two_relatives_is_graded_as_a_genome(divergence, depth, preset):
    pair = [cut(relative(genome(1, 1_200_000), divergence, seed), seed, mean=5000) for seed in range(2)]
    mixture = Mixture([*pair, cut(genome(2, gc=0.6), 9)], [[20], [depth], [9]])
    binning = mixture.bin(preset=preset)
    is_graded = np.isin(binning.bins["grade"], ["near_complete", "medium"])
    assert is_graded.any()
    assert (mixture.purity(binning.labels)[is_graded] >= 0.9).all()


def test_homology_separates_relatives_without_markers():
    pair = [cut(relative(genome(1, 1_200_000, markers=False), 0.04, seed), seed) for seed in range(2)]
    mixture = Mixture([*pair, cut(genome(2, gc=0.6), 9)], [[20], [26], [9]])
    assert mixture.recovered(mixture.bin().labels) == {0, 1, 2}


@pytest.mark.parametrize("unit", [1e-7, 1e-3, 0.05, 40, 1e5])
@pytest.mark.parametrize("columns", [[0], [0, 1, 2]])
def test_the_unit_of_a_sample_does_not_matter(unit, columns):
    contigs = cut(genome(1, 1_500_000, markers=False), 1, mean=4000)
    mixture = Mixture([contigs[0::3], contigs[1::3], contigs[2::3]], [(9, 4, 4), (4, 9, 4), (4, 4, 9)])
    mixture.depths[:, columns] *= unit
    assert mixture.recovered(mixture.bin().labels) == {0, 1, 2}


@pytest.mark.parametrize("seed", range(3))
def test_other_units_give_the_very_same_confidences(seed):
    # Powers of two, so that no depth is rounded.
    strains = [cut(relative(genome(1), 0.01, strain), strain, mean=2500) for strain in range(2)]
    mixture = Mixture(strains, [(6, 3, 0.1), (4, 4.5, 0.2)])
    expected = mixture.bin()
    mixture.depths *= 2.0 ** np.random.default_rng(seed).integers(-8, 8, 3)
    found = mixture.bin()
    assert len(np.unique(expected.confidence)) > 100
    np.testing.assert_array_equal(found.confidence, expected.confidence)
    np.testing.assert_array_equal(found.labels, expected.labels)


def test_contigs_that_share_no_sample_stay_apart():
    contigs = cut(genome(1, markers=False), 1, 3000, 3000)[:40]
    assert sorted(metabat_rs.bin_contigs(contigs, 20 * np.eye(40), min_bin_size=1).labels) == list(range(40))


def test_many_small_genomes_are_not_heaped_together():
    # Forty stretches of each of 20 sources, so that composition alone would make 20 heaps.
    sources = [genome(seed, 1_200_000, 0.35 + 0.015 * seed, False) for seed in range(20)]
    stretches = [
        source[start : start + 30_000] for source in sources for start in range(0, 1_200_000, 30_000)
    ]
    genomes = [cut(letters, seed, mean=3000) for seed, letters in enumerate(stretches)]
    mixture = Mixture(genomes, np.random.default_rng(1).lognormal(0, 1.5, (len(genomes), 10)))
    labels = mixture.bin(min_bin_size=10_000).labels
    assert len(mixture.recovered(labels)) > 0.8 * len(genomes)
    assert np.mean(mixture.purity(labels) < 0.9) < 0.03


def test_a_genome_s_fate_does_not_depend_on_unrelated_genomes():
    rng = np.random.default_rng(2)
    own = [cut(genome(seed, gc=0.4 + 0.05 * seed), seed, mean=2500) for seed in range(3)]
    others = [cut(genome(seed, 220_000, rng.uniform(0.3, 0.7), False), seed) for seed in range(10, 130)]
    lone = [
        [genome(seed, int(rng.integers(1000, 3000)), rng.uniform(0.3, 0.7), False)]
        for seed in range(200, 3200)
    ]
    depths = rng.lognormal(1.5, 0.8, (3 + len(lone), 2))
    for company in [], others, lone:
        mixture = Mixture(own + company, depths[: 3 + len(company)])
        assert mixture.recovered(mixture.bin().labels) >= {0, 1, 2}


def chained(mixture, rows):
    """Links that join the contigs of `rows` in their order."""
    names = [f"contig_{row + 1}" for row in range(len(mixture.contigs))]
    return metabat_rs.Links.of(names, ends=[(2 * a + 1, 2 * b) for a, b in pairwise(rows)])


def test_links_bring_an_island_to_its_genome():
    host = cut(genome(1, gc=0.4), 1, mean=5000)
    host[20:20] = [genome(7, 6000, 0.62, False)]
    mixture = Mixture([host, cut(genome(2, gc=0.6), 2, mean=5000)], [[10], [11]])
    links = [chained(mixture, np.flatnonzero(mixture.truth == number)) for number in range(2)]
    alone, linked = mixture.bin().labels, mixture.bin(links=links).labels
    assert alone[20] != alone[0]
    assert linked[20] == linked[0] >= 0


@pytest.mark.parametrize("markers", [False, True])
def test_a_cluster_of_islands_joins_its_genome_but_a_second_genome_does_not(markers):
    host = cut(genome(1, 2_000_000, 0.4), 1, mean=5000)
    foreign = cut(genome(7, gc=0.62, markers=markers)[:300_000], 2, mean=5000)
    mixture = Mixture([host, foreign, cut(genome(2, gc=0.5), 3, mean=5000)], [[10], [11], [30]])
    rows = [list(np.flatnonzero(mixture.truth == number)) for number in range(3)]
    for start in range(0, len(foreign), 10):
        rows[0][5 * start + 9 : 5 * start + 9] = rows[1][start : start + 10]
    alone = mixture.bin().labels
    linked = mixture.bin(links=[chained(mixture, rows[0]), chained(mixture, rows[2])]).labels
    assert alone[0] not in alone[rows[1]]
    assert np.mean(linked[rows[1]] == linked[0]) == pytest.approx(0 if markers else 1, abs=0.1)


def test_links_separate_what_depth_hardly_can_and_wrong_links_do_no_harm():
    contigs = cut(genome(1, 3_000_000, markers=False), 1, mean=3000)
    mixture = Mixture([contigs[0::2], contigs[1::2]], [(5, 3), (3, 5)])
    true = [chained(mixture, np.flatnonzero(mixture.truth == number)) for number in range(2)]
    wrong = chained(mixture, np.random.default_rng(1).permutation(len(contigs)))
    alone, linked, misled = (
        mixture.content(mixture.bin(links=links).labels)[:-1].max(axis=0).sum() / mixture.lengths.sum()
        for links in ([], true, wrong)
    )
    assert 1 - linked < 0.5 * (1 - alone)
    assert misled > alone - 0.005


def test_presets_bin_ever_fewer_contigs():
    strains = [cut(relative(genome(1, 1_500_000), 0.01, seed), seed, mean=2500) for seed in range(2)]
    mixture = Mixture([*strains, cut(genome(2, gc=0.6), 9)], [(6, 3), (4, 4.5), (3, 3)])
    binned = [mixture.bin(preset=preset).labels >= 0 for preset in metabat_rs.presets.PRESETS]
    for looser, stricter in pairwise(binned):
        assert (looser >= stricter).all()
    assert binned[1].sum() > binned[2].sum() > binned[3].sum() > 0


@pytest.mark.parametrize("are_circles", [False, True])
def test_a_complete_chromosome_keeps_out_another_genome(are_circles):
    chromosome = genome(1, 2_000_000)
    twin = relative(chromosome, 0.005, 1)
    for other in [twin], cut(twin[:700_000], 1, mean=30_000):
        depths, circles = np.full((1 + len(other), 1), 20.0), ["contig_1"] * are_circles
        binning = metabat_rs.bin_contigs([chromosome, *other], depths, circular=circles)
        assert binning.labels[0] >= 0
        assert binning.labels[0] not in binning.labels[1:]


@pytest.mark.parametrize("are_circles", [False, True])
@pytest.mark.parametrize("piece", [50_000, 1_000_000])
def test_a_complete_chromosome_keeps_its_own_replicons(are_circles, piece):
    rest = genome(1, 5_000_000, markers=False)[4_000_000:5_000_000]
    contigs = [genome(1, 3_000_000), *(rest[start : start + piece] for start in range(0, len(rest), piece))]
    mixture = Mixture([contigs, [genome(2, 2_000_000, 0.6)]], [[20], [30]])
    circles = [f"contig_{row + 1}" for row in np.flatnonzero(mixture.lengths >= 1_000_000)] * are_circles
    assert list(mixture.bin(circular=circles).labels) == list(mixture.truth)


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
@pytest.mark.parametrize("contigs", [1, 5, 50])
def test_odd_contigs_and_depths_leave_a_genome_whole(contigs, depth):
    own = cut(genome(1), 1, mean=12_000)[:contigs]
    sequences = [b"A" * 3000, b"ACGT" * 700, *own]
    binning = metabat_rs.bin_contigs(sequences, np.full((len(sequences), 6), float(depth)), min_bin_size=5000)
    assert list(binning.labels) == [-1, -1] + [0] * len(own)
    assert np.isfinite(binning.confidence).all()


@pytest.mark.parametrize("piece", [3000, 10_000, 50_000])
@pytest.mark.parametrize("samples", [0, 1])
def test_a_few_small_genomes(piece, samples):
    genomes = [cut(genome(seed, 300_000, 0.35 + 0.12 * seed, False), seed, piece, piece) for seed in range(3)]
    mixture = Mixture(genomes, np.array([[5], [20], [50]])[:, :samples])
    assert mixture.recovered(mixture.bin().labels) == {0, 1, 2}


def test_one_long_contig_is_a_bin():
    assert list(metabat_rs.bin_contigs([genome(1, markers=False)]).labels) == [0]
