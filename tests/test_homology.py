import random

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of, read_table
from relatives import GENES_PER_CONTIG, chimera_and_genome, cut, invent_proteins, reverse_complement, spelt


def quality(contigs, threads=None):
    assembly = metabat_rs.read_assembly(contigs, markers=True, threads=threads)
    return metabat_rs.estimate_quality(assembly, [0] * len(contigs), threads=threads)


def duplication(contigs, threads=None):
    return quality(contigs, threads).duplication.item()


@pytest.fixture(scope="module")
def proteins():
    return invent_proteins(200, seed=1)


@pytest.fixture(scope="module")
def genome(proteins):
    return cut(spelt(proteins, seed=1))


@pytest.fixture(scope="module")
def relative(proteins):
    return cut(spelt(proteins, seed=2))


@pytest.mark.parametrize("strand", [str, reverse_complement])
@pytest.mark.parametrize("contigs", [1, 5, 20])
def test_a_synonymous_copy_is_found_on_either_strand(genome, relative, contigs, strand):
    both = genome + [strand(contig) for contig in relative[:contigs]]
    shared = 200 * len("".join(relative[:contigs])) / len("".join(both))
    assert 0.75 * shared < duplication(both) < 1.1 * shared


def test_unrelated_genomes_share_nothing(genome):
    assert duplication(genome + cut(spelt(invent_proteins(200, seed=2), seed=1))) == 0


@pytest.mark.parametrize("copies", [2, 3, 12])
def test_identical_insertion_sequences_do_not_count(genome, copies):
    element = "".join(spelt(invent_proteins(3, seed=4), seed=1))
    hosts = [contig[:4000] + element + contig[4000:] for contig in genome[:copies]]
    assert duplication(hosts + genome[copies:]) == 0


@pytest.mark.parametrize("overlap", [141, 3000, 15_000])
def test_overlapping_ends_do_not_count(genome, overlap):
    whole = "".join(genome)
    assert duplication([whole[at : at + 40_000 + overlap] for at in range(0, len(whole), 40_000)]) == 0


def test_single_paralogues_do_not_count(proteins):
    twice = list(proteins)
    twice[105::GENES_PER_CONTIG] = proteins[5:100:GENES_PER_CONTIG]
    assert duplication(cut(spelt(twice, seed=1))) == 0


def test_a_repeat_within_one_contig_does_not_count(genome, relative):
    assert duplication(["".join(genome + relative)]) == 0


def test_order_strand_threads_and_exact_copies_change_nothing(genome, relative):
    contigs, chance = genome + [contig[500:] for contig in relative[:7]], random.Random(1)
    expected = duplication(contigs, threads=1)
    assert expected > 30
    for threads in (2, 3):
        again = chance.sample(contigs, len(contigs)) + chance.sample(contigs, 9)
        assert (
            duplication([chance.choice([one, reverse_complement(one)]) for one in again], threads) == expected
        )


def test_each_bin_is_judged_alone_and_short_contigs_shift_nothing(genome, relative):
    contigs = ["ACGT", *genome, "ACGTT", *relative]
    labels = [0, *[0] * 10, *[2] * 10, 2, *[0] * 4, *[-1] * 6, *[3] * 10]
    assembly = metabat_rs.read_assembly(contigs, markers=True, min_length=1000)
    found = metabat_rs.estimate_quality(assembly, labels).duplication
    assert found.tolist() == [duplication(genome[:10] + relative[:4]), 0, 0, 0]
    assert found[0] > 40


def test_a_chimera_with_clean_markers_is_mixed():
    mixture, pure = map(quality, chimera_and_genome())
    completeness, contamination, domain = mixture
    assert metabat_rs.Quality(completeness, contamination, domain).grade == pure.grade == "near_complete"
    assert (mixture.grade, pure.duplication) == ("mixed", 0)


def test_assess_repeats_the_table_of_bins(genome, relative, cli, tmp_path):
    chimera, _ = chimera_and_genome()
    bins = [[*chimera, reverse_complement(chimera[0])], genome + relative[:3]]
    labels = [-1, *np.repeat([0, 1], list(map(len, bins)))]
    binning = binning_of(iter(["ACGT" * 100, *bins[0], *bins[1]]), labels, min_length=1000)
    binning.write(tmp_path / "out", report=False)
    cli("assess", tmp_path / "out", "-o", tmp_path / "quality.tsv")
    ours, assessed = (
        [(row["grade"], float(row["duplication"])) for row in read_table(tmp_path / name)]
        for name in ("out/bins.tsv", "quality.tsv")
    )
    assert ours == assessed == [("mixed", duplication(bins[0])), ("no_markers", duplication(bins[1]))]
    assert ours[1][1] > 10
