"""The copies of a contig count as one."""

import numpy as np
import pytest

import metabat_rs
from binnings import letters

_COMPLEMENT = bytes.maketrans(b"ACGTN", b"tgcan")


def other_strand(bases):
    return bases[::-1].translate(_COMPLEMENT)


def test_copies_are_found_on_either_strand_in_any_case():
    first = letters(20_000) + b"NN" + letters(20_001, 1)
    contigs = [
        letters(40_003, 2),
        first,
        first.lower(),
        other_strand(first),
        first[::-1],
        first[:-1],
        b"",
        b"",
    ]
    assert metabat_rs.read_assembly(contigs).originals.tolist() == [0, 1, 1, 1, 4, 5, 6, 7]


@pytest.mark.parametrize("method", ["pooled", "medoid"])
@pytest.mark.parametrize("shares", [(1, 1), (0.5, 0.5), (0.25, 0.75), (0, 1), (0, 0)], ids=str)
def test_copies_change_no_bin_however_they_share_the_reads(community, method, shares):
    records = (record.split(b"\n", 1) for record in community.contigs.read_bytes().split(b">")[1:])
    contigs = [body.replace(b"\n", b"") for _, body in records]
    depths, copied = community.coverage.mean, np.arange(0, len(contigs), 4)
    split = np.vstack([depths, depths[copied] * shares[1]])
    split[copied] *= shares[0]
    clean = metabat_rs.bin_contigs(contigs, depths, method=method)
    found = metabat_rs.bin_contigs(
        contigs + [other_strand(contigs[row]) for row in copied], split, method=method
    )

    pairs = set(zip(clean.labels.tolist(), found.labels.tolist(), strict=False))
    assert len(pairs) == len(set(clean.labels)) == len(set(found.labels)) > 1
    assert (found.labels[len(contigs) :] == found.labels[copied]).all()
    assert found.contigs["duplicate_of"][len(contigs) :].tolist() == found.contigs["contig"][copied].tolist()
    assert sorted(found.bins["size"], reverse=True) == found.bins["size"].tolist()
    for column in "completeness", "contamination", "depth":
        assert sorted(found.bins[column]) == pytest.approx(
            sorted(clean.bins[column]), rel=1e-6 if any(shares) else 0.15
        )


def test_markers_count_once_in_each_bin(tmp_path):
    genome = metabat_rs.invent_genome(300_000)
    assembly = metabat_rs.read_assembly([genome] * 3, markers=True)
    quality = metabat_rs.estimate_quality(assembly, [0, 1, 1])
    assert quality.completeness[0] == quality.completeness[1] > 90
    assert quality.contamination[0] == quality.contamination[1] < 5
    (tmp_path / "bin.fa").write_bytes(b">a\n%s\n>b\n%s\n" % (genome, other_strand(genome)))
    assert metabat_rs.assess(tmp_path / "bin.fa")[0].contamination == quality.contamination[0]
