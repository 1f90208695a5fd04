import numpy as np
import pytest

import metabat_rs

COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
# Common codons, none of them a stop.
CODONS = [b"GAA", b"GAT", b"AAA", b"CTG", b"GCT", b"GGT", b"ATT", b"GTT", b"ACC", b"TTA", b"TCA", b"CAA"]


def words(*sequences):
    """Each word's count per codon, from the root that is stored."""
    roots = 32.0 * metabat_rs.read_assembly(sequences, codon_words=True).codon_words
    return (roots**2 / (4 * 1280) - 256) / 2**18


def gene(codons, seed):
    return b"".join(np.random.default_rng(seed).choice(CODONS, codons))


def counted_in_frame(*genes):
    """Each codon with the base before it, then with the base after it; a word's first base is lowest."""
    counts = np.zeros(512)
    for letters in genes:
        bases = [b"ACGT".index(letter) for letter in letters]
        for start in range(3, len(bases) - 3, 3):
            for half in (0, 1):
                counts[256 * half + np.dot(bases[start - 1 + half :][:4], [1, 4, 16, 64])] += 1
    return 2 * counts / counts.sum()


@pytest.mark.parametrize("shift", [b"", b"C", b"CC"])
def test_genes_are_counted_in_their_frames_on_either_strand(shift):
    first, second = gene(2000, 1), gene(2000, 2)
    contig = shift + first + b"G" + second.translate(COMPLEMENT)[::-1]
    # The blocks at the ends and at the junction are all that may differ.
    assert np.abs(words(contig)[0] - counted_in_frame(first, second)).sum() < 0.03


def test_strand_case_and_gaps_change_nothing():
    contig = metabat_rs.invent_genome(30_000, markers=False)
    variants = words(
        contig, contig.translate(COMPLEMENT)[::-1], contig.lower(), contig[:99] + b"NN" + contig[99:]
    )
    assert variants[0].sum() == pytest.approx(2, abs=0.005)
    assert (variants == variants[0]).all()


def test_a_contig_too_short_for_a_block_has_no_words():
    assert words(b"", b"ACGT" * 6, b"N" * 500).max() < 2e-5
