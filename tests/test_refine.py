"""Refining: given bins as candidates and as evidence."""

import numpy as np
import pytest

import metabat_rs
from binnings import read_table
from mixtures import Mixture, cut, genome, relative


def as_mapping(labels):
    return {f"contig_{row + 1}": f"b{label}" for row, label in enumerate(labels) if label >= 0}


def refined(mixture, *binnings, **options):
    return mixture.bin(bins=[as_mapping(labels) for labels in binnings], **options)


def changes(binning):
    return {row["origin"]: row["change"] for row in binning.bins.rows()}


@pytest.fixture(scope="module")
def distinct():
    genomes = [cut(genome(seed, gc=0.35 + 0.03 * seed), seed) for seed in range(10)]
    return Mixture(genomes, np.random.default_rng(1).lognormal(2.5, 0.8, (10, 3)))


@pytest.fixture(scope="module")
def twins():
    """The first two have the same depth, so that nothing of ours can tell them apart."""
    strains = [cut(relative(genome(1), 0.01, seed), seed) for seed in range(2)]
    others = [cut(genome(seed, gc=0.3 + 0.04 * seed), seed) for seed in range(2, 10)]
    return Mixture([*strains, *others], [[10], [10], *([6 * step] for step in range(1, 9))])


def test_true_bins_are_kept_where_the_search_cannot_find_them(twins):
    assert twins.recovered(twins.bin().labels) == set(range(2, 10))
    found = refined(twins, twins.truth)
    assert twins.recovered(found.labels) == set(range(10))
    assert changes(found) == {f"b{label}": "kept" for label in range(10)}
    assert np.array_equal(refined(twins, *[twins.truth] * 30).labels, found.labels)


def test_chimeras_with_perfect_markers_get_no_good_grade(twins):
    """A greedy refiner would choose them: each has every marker once."""
    within = np.concatenate([twins.lengths[twins.truth == strain].cumsum() for strain in (0, 1)])
    dealt = twins.truth.copy()
    dealt[: len(within)] ^= within > 300_000
    given = metabat_rs.take_bins(twins.contigs, bins=as_mapping(dealt))
    assert set(given.bins["grade"]) <= {"near_complete", "medium"} and twins.purity(given.labels).min() < 0.6
    # Like any binner, it has also made plain mistakes.
    dealt[twins.truth == 3], dealt[twins.truth == 5] = 2, 4
    found = refined(twins, dealt)
    assert twins.purity(found.labels).min() > 0.95
    assert twins.recovered(found.labels) == set(range(2, 10))


def test_each_kind_of_fault_is_mended_and_named(distinct):
    given, rows = distinct.truth.copy(), [np.flatnonzero(distinct.truth == label) for label in range(10)]
    given[rows[0][::2]] = 10
    given[rows[2]] = 1
    given[rows[3][:3]] = -1
    given[rows[4][:2]] = 9
    given[rows[5]] = -1
    found = refined(distinct, given)
    assert np.array_equal(found.labels, distinct.bin().labels)
    assert distinct.recovered(found.labels) == set(range(10))
    by_genome = [found.bins.rows()[found.labels[members[0]]] for members in rows]
    assert (sorted(by_genome[0]["origin"].split(" + ")), by_genome[0]["change"]) == (["b0", "b10"], "joined")
    assert [row["origin"] for row in by_genome[1:]] == ["b1", "b1", "b3", "b4", "", "b6", "b7", "b8", "b9"]
    assert {row["change"] for row in by_genome[1:3]} == {"split"}
    assert [row["change"] for row in by_genome[3:]] == ["completed"] * 2 + ["new"] + ["kept"] * 3 + [
        "cleaned"
    ]
    assert by_genome[3]["added"] == distinct.lengths[rows[3][:3]].sum()
    assert by_genome[9]["removed"] == distinct.lengths[rows[4][:2]].sum()


def test_a_binning_with_authority_is_still_cleaned(distinct, caplog):
    given, stray = distinct.truth.copy(), np.flatnonzero(distinct.lengths // 2000 == 5)[0]
    given[stray] = 9
    with caplog.at_level("INFO", "metabat_rs"):
        labels = refined(distinct, given).labels
    assert "count for more than our own" in caplog.text
    assert distinct.purity(labels).min() == 1 and labels[stray] >= 0


@pytest.mark.parametrize("bins", [0, 1, 7, 500])
def test_bins_that_say_nothing_change_nothing(twins, bins):
    given = np.random.default_rng(bins).integers(-1, bins, len(twins.truth))
    own, found = twins.bin(), refined(twins, given)
    assert np.array_equal(found.labels, own.labels)


@pytest.mark.parametrize("pieces", [2, 3, 10])
def test_genomes_that_were_given_in_pieces_come_out_whole(distinct, pieces):
    given = pieces * distinct.truth + np.arange(len(distinct.truth)) % pieces
    assert distinct.recovered(refined(distinct, given).labels) == set(range(10))


def test_threads_and_the_order_of_binnings_and_bins_change_nothing(twins):
    halves = 2 * twins.truth + np.arange(len(twins.truth)) % 2
    first, second = (
        refined(twins, twins.truth, halves, threads=1),
        refined(twins, 40 - halves, 9 - twins.truth, threads=3),
    )
    assert np.array_equal(first.labels, second.labels)
    np.testing.assert_array_equal(first.confidence, second.confidence)


def test_overlapping_bins_are_all_candidates(twins, tmp_path):
    pairs = [*as_mapping(twins.truth).items(), *((contig, "all") for contig in as_mapping(twins.truth))]
    (tmp_path / "bins.tsv").write_text("".join(f"{contig}\t{name}\n" for contig, name in pairs))
    assert twins.recovered(twins.bin(bins=tmp_path / "bins.tsv").labels) == set(range(10))


def test_nothing_to_cluster_is_no_error():
    assert metabat_rs.bin_contigs(["ACGT"], bins={"contig_1": "a"}).bins.height == 0


def test_the_command_merges_binnings(cli, community, tmp_path):
    inputs = (community.contigs, community.depth)
    cli("bin", *inputs, "--method", "medoid", "-o", "medoid", cwd=tmp_path)
    cli("refine", *inputs, "--bins", "medoid", "--bins", community.truth, "-o", "out", cwd=tmp_path)
    rows = read_table(tmp_path / "out" / "bins.tsv")
    assert len(rows) == 6 and {row["source"] for row in rows} <= {"medoid", str(community.truth)}
    assert metabat_rs.evaluate(community.truth, tmp_path / "out").near_complete == 6
    assert metabat_rs.load_results(tmp_path / "out").bins["origin"].tolist() == [
        row["origin"] for row in rows
    ]


@pytest.mark.parametrize("extra", [("--bins", "b"), ("--preset", "specific"), ("--min-bin-size", 5)])
def test_as_given_refuses_options_that_it_would_ignore(cli, tmp_path, extra):
    done = cli("refine", "contigs.fa", "--bins", "a", "--as-given", *extra, "-o", tmp_path, status=2)
    assert extra[0] in done.stderr


def test_the_medoid_method_does_not_refine(distinct):
    with pytest.raises(metabat_rs.ParameterError, match="cannot refine"):
        refined(distinct, distinct.truth, method="medoid")
