"""What counts as a sample, and what it is called."""

import json
import random
from itertools import permutations

import numpy as np
import pytest

import metabat_rs
from alignment_files import Read, write
from metabat_rs import ParameterError, Reads, read_coverage
from test_reads import dna, fastq, flipped

ONE = {"a": 1150}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bam(path, depth, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, ONE, [Read("a", 0, "1150M")] * depth, **options)


def depths(*sources, assembly=None):
    coverage = read_coverage(list(sources), assembly)
    found = dict(zip((sample.name for sample in coverage.samples), coverage.mean[0].tolist(), strict=True))
    assert len(found) == len(coverage.samples)
    return found


def test_namesakes_are_told_apart_in_any_order(tmp_path):
    paths = [bam(tmp_path / folder / "out/mapped.bam", n) for n, folder in enumerate(("a", "b", "c/a"), 1)]
    assert (
        depths(*paths[:2])
        == depths("b/out/mapped.bam", "./a/out/mapped.bam")
        == {"a_mapped.bam": 1, "b_mapped.bam": 2}
    )
    assert all(depths(*order) == depths(*paths) for order in permutations(paths))
    for name, depth in ("S1", 4), ("S2", 5):
        (tmp_path / f"{name}.tsv").write_text(f"contigname\tstdin\na\t{depth}\n")
    assert depths("S2.tsv", "S1.tsv") == {"S1_stdin": 4, "S2_stdin": 5}


def test_names_can_be_set(tmp_path):
    bam(tmp_path / "x.bam", 1)
    bam(tmp_path / "t=0.bam", 2)
    (tmp_path / "one.tsv").write_text("contigname\tp\na\t3\n")
    (tmp_path / "two.tsv").write_text("contigname\tp\tq\na\t4\t5\n")
    found = depths("gut 1=x.bam", "t=0.bam", "soil=one.tsv", "sea=two.tsv")
    assert found == {"gut 1": 1, "t=0.bam": 2, "soil": 3, "sea_p": 4, "sea_q": 5}
    assert depths("x.bam", "x.bam=t=0.bam")["x.bam"] == 2
    with pytest.raises(ParameterError, match="'s' is given to 2 samples"):
        depths("s=x.bam", "s=one.tsv")


def test_a_name_reaches_every_table_and_its_file_is_protected(cli, community, tmp_path):
    reads = ",".join(map(str, community.fastqs[1]))
    cli("bin", community.contigs, f"gut={community.bams[0]}", "--reads", f"sea={reads}", "-o", "out")
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert [sample["name"] for sample in record["inputs"]["samples"]] == ["gut", "sea"]
    assert "\tgut\tgut-var\tsea\tsea-var\n" in (tmp_path / "out/depth.tsv").read_text()
    assert "_gut\t" in (tmp_path / "out/abundance.tsv").read_text()
    assert "one of the inputs" in cli("depth", "s=out/depth.tsv", "-o", "out/depth.tsv", status=1).stderr


def test_several_samples_in_one_file(tmp_path):
    def warnings(*samples):
        groups = [{"ID": str(number), "SM": name} for number, name in enumerate(samples)]
        contigs = [{"SN": name, "LN": 1150} for name in ["a", *map(str, range(9000))]]
        return read_coverage(bam(tmp_path / "x.bam", 1, header={"SQ": contigs, "RG": groups})).warnings

    assert warnings("gut", "gut") == ()
    assert "name 2 samples (gut, sea)" in warnings("sea", "gut", "sea")[0]


@pytest.fixture(scope="module")
def contig():
    return dna(random.Random(1), 50_000)


def mates(contig, seed):
    starts = random.Random(seed).choices(range(len(contig) - 400), k=300)
    return [contig[at : at + 150] for at in starts], [flipped(contig[at + 250 : at + 400]) for at in starts]


@pytest.mark.parametrize(
    ("names", "marks"),
    [
        (("s_R1_001.fq", "s_R2_001.fq"), ("", "")),
        (("s_1.fq", "s_2.fq"), ("/1", "/2")),
        (("s_1.fq", "s_2.fq"), ("", "")),
        (("left.fq", "right.fq"), (" 1:N:0:1", " 2:N:0:1")),
        (("forward.fq", "reverse.fq"), ("", "")),
    ],
)
def test_mates_given_apart_are_one_sample(tmp_path, contig, names, marks):
    for name, letters, mark in zip(names, mates(contig, 1), marks, strict=True):
        (tmp_path / name).write_text(fastq(letters, mark))
    assembly = metabat_rs.read_assembly([contig])
    expected = read_coverage(Reads(*names), assembly)
    for order in names, names[::-1]:
        found = read_coverage(list(map(Reads, order)), assembly)
        assert found.samples == expected.samples and np.array_equal(found.mean, expected.mean)
        assert "count as one sample" in found.warnings[0]
    assert list(depths(*(Reads(name, name="s") for name in names), assembly=assembly)) == ["s"]


def test_samples_whose_reads_share_their_names_stay_apart(tmp_path, contig):
    assembly = metabat_rs.read_assembly([contig])
    for seed in 1, 2:
        (tmp_path / f"day_{seed}.fq").write_text(fastq(mates(contig, seed)[seed - 1]))
        for mate, letters in enumerate(mates(contig, seed), 1):
            (tmp_path / f"s_{seed}_R{mate}.fq").write_text(fastq(letters))
    assert list(depths(Reads("day_1.fq"), Reads("day_2.fq"), assembly=assembly)) == ["day_1", "day_2"]
    assert list(depths(Reads("s_1_R1.fq"), Reads("s_2_R2.fq"), assembly=assembly)) == ["s_1_R1", "s_2_R2"]
    assert list(depths(*map(Reads, sorted(tmp_path.glob("s_*"))), assembly=assembly)) == ["s_1", "s_2"]


def test_mates_out_of_step_are_warned_of(tmp_path, contig):
    first, second = mates(contig, 1)
    (tmp_path / "s_R1.fq").write_text(fastq(first))
    (tmp_path / "s_R2.fq").write_text(fastq(second[:-9]))
    found = read_coverage([Reads("s_R1.fq"), Reads("s_R2.fq")], metabat_rs.read_assembly([contig]))
    assert len(found.samples) == 2 and "not in step" in found.warnings[0]


def test_reads_that_hardly_map(tmp_path, contig):
    foreign = mates(dna(random.Random(2), 9000), 1)[0]
    (tmp_path / "x.fq").write_text(fastq([*foreign[3:], *mates(contig, 1)[0][:3]]))
    [warning] = read_coverage(Reads("x.fq"), metabat_rs.read_assembly([contig])).warnings
    assert warning.startswith("x: only 1% of the reads match the assembly")
    path = write(tmp_path / "x.bam", ONE, [Read("a", 100)] + [Read("a", 100, flag=4)] * 99)
    assert "only 1% of the reads match" in read_coverage(path).warnings[0]
