"""Depth from valid alignment files."""

import gzip
import logging
import random
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from alignment_files import Read, bgzf, random_reads, slow_depths, write
from metabat_rs import DepthRules, InputError, ParameterError, read_assembly, read_coverage

CONTIGS = {"a": 3000, "b": 151, "c": 152, "d": 900, "tiny": 1, "e": 40_000, "f": 200_000, "g": 150}
ONE = {"a": 1150}


@pytest.fixture(scope="module")
def reads():
    return random_reads(CONTIGS, 9000, seed=1)


@pytest.fixture(scope="module")
def bam(reads, tmp_path_factory):
    return write(tmp_path_factory.mktemp("depth") / "sorted.bam", CONTIGS, reads)


@pytest.fixture
def bases_counted(tmp_path):
    """How many bases some reads add to a contig."""

    def count(*reads, length=1150, assembly=None, **rules):
        path = write(tmp_path / "x.bam", {"a": length}, reads)
        return round(read_coverage(path, assembly, rules=DepthRules(trim=0, **rules)).mean[0, 0] * length)

    return count


def assert_same(found, expected):
    assert np.array_equal(found.mean, expected.mean) and np.array_equal(found.variance, expected.variance)
    assert found.samples[0].kept_reads == expected.samples[0].kept_reads


def piped(path, **options):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        return read_coverage(f"/dev/fd/{cat.stdout.fileno()}", **options)


@pytest.mark.parametrize(
    "rules", [{}, {"min_identity": 95, "trim": 0}, {"min_mapq": 10, "trim": 400}, {"whole_read": True}]
)
def test_matches_counting_each_base(bam, reads, rules):
    coverage = read_coverage(bam, rules=DepthRules(**rules))
    mean, variance = slow_depths(CONTIGS, reads, **rules)
    assert dict(zip(coverage.contigs, coverage.lengths, strict=True)) == CONTIGS
    np.testing.assert_allclose(coverage.mean[:, 0], mean, rtol=1e-6)
    np.testing.assert_allclose(coverage.variance[:, 0], variance, rtol=1e-6)


@pytest.mark.parametrize("disorder", ["shuffled", "first read last"])
def test_order_threads_and_pipes_change_nothing(bam, reads, tmp_path, disorder):
    first = next(at for at, read in enumerate(reads) if read.flag == read.tags["NM"] == 0 < read.start - 75)
    late = [*reads[:first], *reads[first + 1 :], reads[first]]
    path = write(
        tmp_path / "x.bam",
        CONTIGS,
        random.Random(1).sample(reads, len(reads)) if disorder == "shuffled" else late,
    )
    expected = read_coverage(bam, threads=1)
    for threads in 1, 5:
        assert_same(read_coverage(path, threads=threads), expected)
        assert_same(piped(path, threads=threads), expected)
        assert_same(piped(bam, threads=threads), expected)


@pytest.mark.parametrize("block_bytes", [37, 1000, 65_280])
def test_records_may_span_blocks(bam, tmp_path, block_bytes):
    (tmp_path / "x.bam").write_bytes(bgzf(gzip.decompress(bam.read_bytes()), block_bytes))
    assert_same(read_coverage(tmp_path / "x.bam", threads=3), read_coverage(bam))


def test_sam_however_it_is_saved(bam, reads, tmp_path):
    text = write(tmp_path / "x.sam", CONTIGS, reads[::-1]).read_bytes()
    (tmp_path / "misnamed.bam").write_bytes(gzip.compress(text.replace(b"\n", b"\r\n"), 1))
    assert_same(read_coverage(tmp_path / "misnamed.bam"), read_coverage(bam))
    assert_same(piped(tmp_path / "x.sam"), read_coverage(bam))


@pytest.mark.parametrize("step", [1, -1])
def test_plain_sam_needs_no_decoder(bam, reads, tmp_path, monkeypatch, step):
    monkeypatch.setattr("metabat_rs.coverage.alignments._DECODER", ["false"])
    sam = write(tmp_path / "x.sam", CONTIGS, reads[::step])
    assert sam.stat().st_size > 2 << 20
    assert_same(read_coverage(sam, threads=3), read_coverage(bam))


@pytest.mark.parametrize(
    "change",
    [
        lambda line: line.replace(b"\n", b"\r\n"),
        lambda line: line.replace(b"\t0\t", b"\t0x400\t", 1),
        lambda line: line.replace(b"NM:i:2", b"NM:i:+9"),
        lambda line: line.replace(b"NM:i:2", b"XH:H:1A\tMD:Z:10C10C10C10C56"),
        lambda line: line.replace(b"\t501\t", b"\t0\t"),
        lambda line: line.replace(b"100M", b"*"),
    ],
)
def test_an_unusual_line_of_sam_counts_as_htslib_has_it(tmp_path, change):
    sam = write(tmp_path / "x.sam", ONE, [Read("a", 500, tags={"NM": 2})] * 5000)
    *lines, last = sam.read_bytes().splitlines(keepends=True)
    assert change(last) != last
    sam.write_bytes(b"".join([*lines, change(last)]))
    assert_same(read_coverage(sam, threads=2), piped(sam))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_bam_without_blocks(bam, tmp_path, pack):
    content = pack(gzip.decompress(bam.read_bytes()))
    (path := tmp_path / "x.bam").write_bytes(content)
    assert_same(read_coverage(path, threads=2), read_coverage(bam))
    assert_same(piped(path), read_coverage(bam))
    for cut in 5, 5000:
        path.write_bytes(content[:-cut])
        with pytest.raises(InputError, match="truncated"):
            read_coverage(path)


def test_standard_input_takes_alignments_or_a_table(cli, tmp_path):
    sam = write(tmp_path / "x.sam", ONE, [Read("a", 500)])
    table = cli("depth", "-", "-o", "-", input=sam.read_text()).stdout
    assert table == "contigName\tcontigLen\ttotalAvgDepth\tstdin\tstdin-var\na\t1150\t0.1\t0.1\t0.0900901\n"
    assert cli("depth", "-", "-o", "-", input=table).stdout == table


def test_cram_is_decoded_against_the_assembly_after_its_reference_has_gone(tmp_path):
    letters = "".join(random.Random(1).choices("ACGT", k=1150))
    reference = tmp_path / "gone.fa"
    reference.write_text(f">z\nACGT\n>a\n{letters}\n")

    def read(start, size, wrong, quality):
        return Read(
            "a",
            start,
            f"{size}M",
            {"NM": wrong},
            0,
            60,
            quality,
            "N" * wrong + letters[start + wrong : start + size],
        )

    reads = [read(100, 100, 3, 40), read(200, 100, 4, 40), read(300, 500, 40, 11), read(400, 500, 40, 40)]
    contigs = {"z": 4, "a": 1150}
    cram = write(tmp_path / "x.cram", contigs, reads, reference_filename=str(reference))
    expected = read_coverage(write(tmp_path / "x.bam", contigs, reads))
    reference.unlink()
    (tmp_path / "contigs.fa.gz").write_bytes(
        gzip.compress(f">z\r\nacgt\r\n>a x\r\n{letters.lower()}".encode())
    )
    assembly = read_assembly(tmp_path / "contigs.fa.gz")
    before = set(tmp_path.iterdir())
    assert expected.samples[0].kept_reads == 2
    assert_same(read_coverage(cram, assembly), expected)
    assert_same(piped(cram, assembly=assembly), expected)
    assert set(tmp_path.iterdir()) == before


def test_each_sample_is_computed_alone_and_joined_by_name(bam, reads, tmp_path):
    other = write(tmp_path / "other.bam", dict(reversed(CONTIGS.items())), reads[::3])
    alone = [read_coverage(path) for path in (bam, other)]
    alone[1].write(tmp_path / "t.tsv")
    both = read_coverage([bam, other, tmp_path / "t.tsv", bam])
    assert [sample.name for sample in both.samples] == [
        "sorted.bam",
        "other.bam",
        "t_other.bam",
        "sorted.bam_2",
    ]
    assert np.array_equal(both.mean[:, :2], np.hstack([alone[0].mean, alone[1].mean[::-1]]))
    np.testing.assert_allclose(both.mean[:, 2:], both.mean[:, 1::-1], rtol=1e-5)


def test_names_end_at_a_space_and_the_assembly_may_be_filtered(tmp_path):
    path = write(tmp_path / "x.bam", {"short": 90, "k141_1 flag=1": 1150}, [Read("k141_1 flag=1", 500)])
    coverage = read_coverage(path, read_assembly({"k141_1 len=1150": "A" * 1150}))
    assert (coverage.contigs, coverage.mean.tolist()) == (["k141_1"], [[np.float32(0.1)]])


def test_reads_are_counted_once_each(tmp_path, caplog):
    reads = [Read("a", 100, flag=flag) for flag in (0, 16, 4, 4, 256, 1024, 2048)] + [
        Read("a", 9, tags={"NM": 9})
    ]
    with caplog.at_level(logging.INFO):
        [sample] = read_coverage(write(tmp_path / "x.bam", ONE, reads)).samples
    assert (sample.reads, sample.mapped_reads, sample.kept_reads, sample.computed) == (6, 4, 2, True)
    assert "6 reads, 4 mapped, 2 kept (33.3% of all)" in caplog.text


@pytest.mark.parametrize(
    ("cigar", "tags", "bases"),
    [
        ("100M", {"NM": 3}, 100),
        ("100M", {"NM": 4}, 0),
        ("100M", {"NM": 70_000}, 0),
        ("70S30M", {"NM": 0}, 30),
        ("50M3D47M", {"NM": 3}, 97),
        ("50M4D50M", {"NM": 0}, 0),
        ("100=", {"NM": 9}, 100),
        ("50=4X46=", {"NM": 0}, 0),
        ("50M1D50M", {"MD": "9C40^T0G49"}, 100),
        ("50M1D50M", {"MD": "9C9A30^T0G49"}, 0),
    ],
)
def test_identity(bases_counted, cigar, tags, bases):
    assert bases_counted(Read("a", 200, cigar, tags)) == bases


def test_without_tags_the_assembly_decides_with_one_warning(bases_counted, caplog):
    reads = [
        Read("a", 101, "2S50M1I49M", {}, letters="TT" + "C" * wrong + "A" * (100 - wrong)) for wrong in (2, 3)
    ]
    assert bases_counted(*reads) == 198
    assert [record.levelname for record in caplog.records if "NM" in record.message] == ["WARNING"]
    assert bases_counted(*reads, assembly=read_assembly({"a": "G" * 101 + "a" * 99 + "G" * 950})) == 99


def test_depth_is_bounded_at_a_contigs_ends(bases_counted):
    assert bases_counted(Read("a", 0, "5S2I98M", {"NM": 2}), Read("a", 1050, "100M2I9S", {"NM": 2})) == 198
    assert bases_counted(Read("a", 1050, "60M1I70M5S", {"NM": 1})) == 60
    assert bases_counted(Read("a", 1100), Read("a", 2**31 - 200)) == 0
    assert bases_counted(Read("a", 100, letters="")) == 100


def test_deep_contigs_are_summed_exactly(tmp_path):
    reads = [Read("a", 0, "9000000M", letters="")] * 1999 + [Read("a", 100, "1M")]
    coverage = read_coverage(write(tmp_path / "x.bam", {"a": 9_000_000}, reads))
    assert coverage.mean[0, 0] == 1999
    assert coverage.variance[0, 0] == pytest.approx(1 / (9_000_000 - 150))


@pytest.mark.parametrize(
    ("wrong", "quality", "rules", "kept"),
    [
        (130, 10, {}, True),
        (131, 10, {}, False),
        (80, 30, {}, False),
        (150, None, {}, True),
        (151, None, {}, False),
        (150, 0, {}, True),
        (151, 0, {}, False),
        (80, 10, {"min_identity": 97}, False),
        (200, 30, {"min_identity": 80}, True),
    ],
)
def test_a_long_read_may_have_its_expected_errors(bases_counted, wrong, quality, rules, kept):
    assert bases_counted(Read("a", 0, "1000M", {"NM": wrong}, quality=quality), **rules) == 1000 * kept


def test_short_reads_and_clipped_bases_earn_no_allowance(bases_counted):
    assert bases_counted(Read("a", 0, "300M", {"NM": 15}, quality=10)) == 0
    assert bases_counted(Read("a", 0, "500S500M", {"NM": 40}, quality=[3] * 500 + [30] * 500)) == 0
    assert bases_counted(Read("a", 0, "900H300M", {"NM": 15}, flag=2048, quality=10)) == 300


def test_nanopore_beside_short_reads(tmp_path, caplog):
    contigs = {"a": 20_000}
    long = write(tmp_path / "long.bam", contigs, [Read("a", 0, "20000M", {"NM": 1600}, quality=11)] * 30)
    short = write(
        tmp_path / "short.bam", contigs, [Read("a", at, "200M", {"NM": 1}) for at in range(0, 20_000, 200)]
    )
    assert read_coverage([long, short]).mean.tolist() == [[30, 1]]
    assert "WARNING:" not in caplog.text
    assert read_coverage([long, short], rules=DepthRules(min_identity=97)).mean.tolist() == [[0, 1]]
    assert "long.bam: only 0.0% of the mapped reads were kept" in caplog.text
    assert "a minimum identity of 92 would keep 100%" in caplog.text


def test_a_cigar_too_long_for_its_field_in_a_record_larger_than_a_batch(bases_counted):
    read = Read("a", 0, "40M1D" * 33_000 + "40M", {"NM": 33_000})
    assert bases_counted(read, replace(read, start=7), length=1_400_000) == 2 * 40 * 33_001


def test_the_same_file_twice_is_warned_of(bam, caplog):
    assert len(read_coverage([bam, bam]).samples) == 2
    assert "given twice" in caplog.text


@pytest.mark.parametrize(
    "rules",
    [
        {"min_identity": 0.97},
        {"min_identity": 101},
        {"min_identity": np.nan},
        {"trim": -1},
        {"min_mapq": 256},
    ],
)
def test_rules_out_of_range(rules):
    with pytest.raises(ParameterError):
        DepthRules(**rules)
