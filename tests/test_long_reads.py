"""The identity that long reads need comes from the identities that their sample has."""

import random

import numpy as np
import pytest

import metabat_rs
from alignment_files import Read, write
from metabat_rs import DepthRules, Reads, read_coverage
from test_depth import assert_same, piped
from test_reads import dna, fastq, noisy

CONTIGS = {"own": 2000, "relative": 2000}


def reads(contig, count, identity, spread, quality):
    draw = random.Random(count)
    errors = [max(0, round(20 * draw.gauss(100 - identity, spread))) for _ in range(count)]
    return [Read(contig, 0, "2000M", {"NM": wrong}, quality=quality) for wrong in errors]


@pytest.mark.parametrize("quality", [30, 14, 12, None])
@pytest.mark.parametrize("spread", [0.5, 2.5])
def test_the_depth_does_not_depend_on_the_qualities(tmp_path, quality, spread):
    coverage = read_coverage(write(tmp_path / "x.bam", CONTIGS, reads("own", 200, 93, spread, quality)))
    assert 197 <= coverage.mean[0, 0] == coverage.samples[0].kept_reads
    assert not coverage.warnings


@pytest.mark.parametrize("quality", [30, None])
@pytest.mark.parametrize(("own", "relative"), [(99.8, 93), (94, 86)])
def test_relatives_stay_out_even_as_the_majority(tmp_path, quality, own, relative):
    mixed = reads("own", 60, own, 0.3, quality) + reads("relative", 140, relative, 0.8, quality)
    coverage = read_coverage(write(tmp_path / "x.bam", CONTIGS, mixed))
    assert coverage.mean[:, 0].tolist() == [60, 0]
    assert "only 30.0% of the mapped reads" in coverage.warnings[0]


def test_order_threads_pipes_and_format_change_nothing(tmp_path):
    mixed = [*reads("own", 400, 93, 2, 30), *reads("relative", 300, 92, 3, 11), Read("relative", 500)]
    mixed += [*reads("relative", 9, 70, 1, None), Read("relative", 500, tags={"NM": 5})]
    expected = read_coverage(write(tmp_path / "x.bam", CONTIGS, mixed), threads=1)
    assert 690 < expected.samples[0].kept_reads <= 701
    shuffled = random.Random(1).sample(mixed, len(mixed))
    for path in (
        tmp_path / "x.bam",
        write(tmp_path / "y.bam", CONTIGS, shuffled),
        write(tmp_path / "y.sam", CONTIGS, shuffled),
    ):
        assert_same(read_coverage(path, threads=3), expected)
        assert_same(piped(path, threads=3), expected)


def test_a_given_threshold_and_metabats_commands_hold(cli, tmp_path):
    path = write(tmp_path / "x.bam", CONTIGS, reads("own", 50, 93, 0.5, 30))
    assert not read_coverage(path, rules=DepthRules(min_identity=97)).mean.any()
    done = cli("jgi_summarize_bam_contig_depths", path)
    assert "own\t2000\t0\t0\t0\n" in done.stdout and "a minimum identity of 92" in done.stderr


@pytest.mark.parametrize("quality", ["?", "/"])
def test_reads_without_a_mapper(tmp_path, quality):
    draw = random.Random(1)
    contig, other = dna(draw, 6000), dna(draw, 6000)
    letters = [noisy(draw, contig, 0.07) for _ in range(30)] + [other] * 30
    (tmp_path / "x.fq").write_text(fastq(letters, quality=quality))
    assemblies = [metabat_rs.read_assembly([text]) for text in (contig, other)]
    found = metabat_rs.place_reads(Reads(tmp_path / "x.fq"), assemblies, threads=3)
    assert [coverage.mean[0, 0] for coverage in found] == pytest.approx([30, 30], rel=0.04)
    alone = read_coverage(Reads(tmp_path / "x.fq"), assemblies[0], threads=1)
    assert np.array_equal(alone.mean, found[0].mean) and alone.samples[0].kept_reads == 30
