"""Depth from reads, against counts of where each read came from, and against the BAM route."""

import gzip
import os
import random

import numpy as np
import pytest

import metabat_rs
from metabat_rs import DepthRules, InputError, ParameterError, Reads

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def dna(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def flipped(letters):
    return letters.translate(COMPLEMENT)[::-1]


def substituted(letters, places):
    return "".join(base.translate(COMPLEMENT) if at in places else base for at, base in enumerate(letters))


def noisy(rng, letters, rate):
    def error(base):
        return rng.choice(["", base + rng.choice("ACGT"), base.translate(COMPLEMENT)])

    return "".join(error(base) if rng.random() < rate else base for base in letters)


def fastq(reads, suffix="", quality="I"):
    return "".join(f"@r{n}{suffix}\n{read}\n+\n{quality * len(read)}\n" for n, read in enumerate(reads))


@pytest.fixture
def place(tmp_path):
    """The coverage that the given texts, as one sample's files, give on the contigs."""

    def run(contigs, *texts, threads=None, **rules):
        paths = [tmp_path / f"reads_{mate}.fq" for mate in range(1, len(texts) + 1)]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        assembly = metabat_rs.read_assembly(contigs)
        return metabat_rs.read_coverage(Reads(*paths), assembly, rules=DepthRules(**rules), threads=threads)

    return run


@pytest.fixture(scope="module")
def contig():
    return dna(random.Random(1), 20_000)


@pytest.fixture(scope="module")
def pairs(contig):
    starts = random.Random(2).choices(range(len(contig) - 400), k=2000)
    return [contig[at : at + 150] for at in starts], [flipped(contig[at + 250 : at + 400]) for at in starts]


def same(one, other):
    return np.array_equal(one.mean, other.mean) and np.array_equal(one.variance, other.variance)


def test_depth_and_variance_are_those_of_the_reads_origins(place):
    rng = random.Random(3)
    contigs = [dna(rng, length) for length in (30_000, 6400, 9000)]
    depths, reads = [np.zeros(len(letters)) for letters in contigs], []
    # The last contig is covered on one half only, so its variance is far above its mean.
    for letters, depth, span in zip(contigs, depths, (30_000, 6400, 4500), strict=True):
        for start in rng.choices(range(-60, span - 90), k=span // 5):
            inside = letters[max(start, 0) : start + 150]
            read = dna(rng, max(-start, 0)) + inside + dna(rng, max(start + 150 - len(letters), 0))
            reads.append(rng.choice([str, flipped])(read))
            depth[max(start, 0) : start + 150] += 1
    found = place(contigs, fastq(reads))
    assert found.mean[:, 0] == pytest.approx([depth[75:-75].mean() for depth in depths], rel=0.003)
    assert found.variance[:, 0] == pytest.approx([depth[75:-75].var() for depth in depths], rel=0.1)
    assert found.variance[2, 0] > 10 * found.mean[2, 0]
    assert found.samples[0].kept_reads >= 0.999 * len(reads) == 0.999 * found.samples[0].reads


def test_agrees_with_the_alignments_of_the_same_reads(community):
    assembly = metabat_rs.read_assembly(community.contigs)
    placed = metabat_rs.read_coverage([Reads(*files) for files in community.fastqs], assembly)
    aligned = metabat_rs.read_coverage(community.bams, assembly)
    assert [sample.name for sample in placed.samples] == ["sample1", "sample2", "sample3"]
    assert np.median(abs(placed.mean / aligned.mean - 1)) < 0.005
    assert np.median(abs(placed.variance / aligned.variance - 1)) < 0.05


@pytest.mark.parametrize(
    ("errors", "rules", "kept"), [(4, {}, True), (5, {}, False), (5, {"min_identity": 95}, True)]
)
def test_identity_is_counted_to_the_base(place, contig, errors, rules, kept):
    reads = [substituted(contig[at : at + 150], range(15, 150, 12)[:errors]) for at in range(0, 9000, 90)]
    [sample] = place([contig], fastq(reads), **rules).samples
    assert sample.mapped_reads >= 98
    assert sample.kept_reads == (sample.mapped_reads if kept else 0)


@pytest.mark.parametrize(("gap", "kept"), [(1, 1), (4, 1), (6, 0), (20, 0)])
def test_a_gap_counts_by_its_length(place, contig, gap, kept):
    [sample] = place([contig], fastq([contig[1000:1075] + contig[1075 + gap : 1150 + gap]])).samples
    assert (sample.mapped_reads, sample.kept_reads) == (1, kept)


def test_clipped_bases_count_only_for_the_whole_read(place, contig):
    text = fastq([contig[500:600] + contig[600:650].translate(COMPLEMENT)])
    assert place([contig], text, trim=0).mean[0, 0] == pytest.approx(100 / len(contig))
    assert place([contig], text, whole_read=True).samples[0].kept_reads == 0


def test_reads_go_to_the_closer_strain_and_ties_are_shared(place, contig, pairs):
    strain = substituted(contig, set(range(0, len(contig), 100)))
    assert place([strain, contig], *map(fastq, pairs)).mean[0, 0] == 0
    copies = place([contig, flipped(contig)], *map(fastq, pairs)).mean[:, 0]
    assert copies == pytest.approx([15, 15], rel=0.1)


@pytest.mark.parametrize("interleave", [False, True])
def test_a_mate_settles_a_repeat(place, contig, pairs, interleave):
    # Every read of the first file also fits a piece on which its mate cannot lie.
    decoys = sorted(set(pairs[0][:300]))
    texts = [fastq(reads[:300], f"/{mate}") for mate, reads in enumerate(pairs, 1)]
    if interleave:
        records = zip(*(text.split("@")[1:] for text in texts), strict=True)
        texts = ["".join(f"@{first}@{second}" for first, second in records)]
    assert place([*decoys, contig], *texts).mean[:-1].sum() == 0


@pytest.mark.parametrize(
    ("rate", "quality", "kept"), [(0.002, "I", 1), (0.06, "-", 1), (0.06, "I", 0), (0.06, None, 1)]
)
def test_long_reads_are_allowed_their_own_errors(place, contig, rate, quality, kept):
    rng = random.Random(4)
    reads = [rng.choice([str, flipped])(noisy(rng, contig, rate)) for _ in range(5)]
    text = fastq(reads, quality=quality) if quality else "".join(f">{n}\n{r}\n" for n, r in enumerate(reads))
    found = place([contig[:7000], contig[7000:12_000], flipped(contig[12_000:])], text)
    assert found.mean[:, 0] == pytest.approx([5 * kept] * 3, rel=0.03)


def test_order_threads_and_form_change_nothing(place, contig, pairs):
    contigs = [contig[:12_000], contig[8000:]]
    expected = place(contigs, *map(fastq, pairs), threads=1)
    mixed = [read for pair in zip(*pairs, strict=True) for read in pair]
    interleaved = "".join(f"@r{n // 2} {n % 2}:N\n{read}\n+\n{'@' * 150}\n" for n, read in enumerate(mixed))
    forms = {
        "threads": [fastq(reads) for reads in pairs],
        "reversed": [fastq(reads[::-1]) for reads in pairs],
        "gzip": [gzip.compress(fastq(reads, f".{mate}").encode()) for mate, reads in enumerate(pairs, 1)],
        "CRLF and blank lines": [fastq(reads).replace("\n", "\r\n").replace("@", "\n@") for reads in pairs],
        "no last line end": [fastq(reads).rstrip() for reads in pairs],
        "interleaved": [interleaved],
        "interleaved after an unplaced single": [fastq(["N" * 30], "x") + interleaved],
        "wrapped FASTA": [
            "".join(f">{n}\n{read[:70].lower()}\n{read[70:]}\n" for n, read in enumerate(reads))
            for reads in pairs
        ],
    }
    for form, texts in forms.items():
        assert same(place(contigs, *texts, threads=3), expected), form


def test_samples_keep_their_order_whichever_ends_first(contig, pairs, tmp_path):
    paths = [tmp_path / f"s{number}.fq" for number in range(11)]
    for number, path in enumerate(paths):
        path.write_text(fastq(pairs[0][number:] * (1 if number % 5 else 8)))
    samples, assembly = list(map(Reads, paths)), metabat_rs.read_assembly([contig])
    one, many = (metabat_rs.read_coverage(samples, assembly, threads=threads) for threads in (1, 8))
    assert same(one, many) and one.samples == many.samples
    paths[5].write_text(paths[5].read_text() + "@cut")
    paths[6].write_text("")
    with pytest.raises(InputError, match=r"s5\.fq"):
        metabat_rs.read_coverage(samples, assembly, threads=8)


def test_each_assembly_gets_what_it_would_alone(community, contig):
    letters = ["".join(record.split()[1:]) for record in community.contigs.read_text().split(">")[1:30]]
    strain = [substituted(piece, set(range(0, len(piece), 70))) for piece in letters[:9]]
    assemblies = [
        metabat_rs.read_assembly(pieces) for pieces in (letters, [contig], strain + letters[5:] * 2)
    ]
    reads = Reads(*community.fastqs[0])
    alone = [metabat_rs.read_coverage(reads, assembly) for assembly in assemblies]
    assert alone[2].mean[:5].all() and not alone[1].mean.any()
    for budget in None, 0.001:
        together = metabat_rs.place_reads(reads, assemblies, memory_gb=budget)
        assert all(same(a, b) and a.samples == b.samples for a, b in zip(together, alone, strict=True))


def test_reads_and_contigs_of_any_length(place, contig):
    contigs = [contig[at * 200 : at * 200 + length] for at, length in enumerate(range(1, 140))]
    reads = ["", "N" * 150, *contigs, *map(flipped, contigs)]
    found = place([piece for piece in contigs if piece], fastq(reads))
    assert found.samples[0].reads == len(reads)
    assert set(found.mean[:, 0]) == {0, 2} and (found.mean[80:100] == 2).all()


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["@a\nACGT\n+\nIIII\n@b\nACGT\n+\nII"], r"reads_1.fq: line 5: truncated"),
        (["@a\nACGT\n+\nIIII\n@b\nAC"], r"reads_1.fq: line 5: truncated"),
        (["@a\nACGT\n+\nIII\n@b\nACGT\n+\nIIII\n"], r"reads_1.fq: line 1: .*differ in number"),
        ([gzip.compress(fastq(["ACGT"] * 99).encode())[:-9]], r"reads_1.fq: line \d+: truncated"),
        (["contig\t12\n"], r"reads_1.fq: line 1: not FASTQ or FASTA"),
        (["@a\nAC1T\n+\nIIII\n"], r"reads_1.fq: line 1: .*not a base"),
        ([""], r"reads_1.fq: the file holds no reads"),
        ([fastq(["A"] * 3), fastq(["C"] * 2)], r"reads_1.fq: line 9: the read r2 has no mate.*reads_2.fq"),
        ([fastq(["A"] * 2), fastq(["C"] * 3)], r"reads_2.fq: line 9: the read r2 has no mate.*reads_1.fq"),
        ([fastq(["A"]), fastq(["C"], "x")], r"reads_2.fq: line 1: the read r0x is not the mate of r0"),
    ],
)
def test_bad_reads_are_named_with_their_place(place, contig, texts, message):
    with pytest.raises(InputError, match=message):
        place([contig], *texts)


def test_bad_arguments_are_refused(place, contig, community):
    first, assembly = community.fastqs[0][0], metabat_rs.read_assembly([contig])
    with pytest.raises(InputError, match="both files of a pair"):
        metabat_rs.read_coverage(Reads(first, first), assembly)
    with pytest.raises(ParameterError, match="needs the assembly"):
        metabat_rs.read_coverage(Reads(first))
    with pytest.raises(ParameterError, match="MAPQ"):
        place([contig], fastq(["A"]), min_mapq=5)


def test_the_option_s_syntax(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a,b.fq", "t=0.fq":
        (tmp_path / name).touch()
    assert Reads.parse("gut=x.fq,y.fq") == Reads("x.fq", "y.fq", "gut")
    assert Reads.parse("t=0.fq,a,b.fq") == Reads("t=0.fq", "a,b.fq")
    assert Reads.parse("runs/S1_R1_001.fastq.gz,runs/S1_R2_001.fastq.gz").sample == "S1"
    for text in "x,y,z", "x,", "gut=":
        with pytest.raises(ParameterError, match="once for each sample"):
            Reads.parse(text)


def test_commands(cli, community, tmp_path):
    reads = [word for files in community.fastqs for word in ("--reads", ",".join(map(str, files)))]
    done = cli("bin", community.contigs, *reads, "-o", tmp_path / "out")
    assert "% of all" in done.stderr
    assert len(list((tmp_path / "out/bins").iterdir())) == 6
    baseline = os.environ | {"METABAT_RS_SIMD": "baseline"}
    table = cli("depth", "--contigs", community.contigs, *reads, "-o", "-", "-t", 8, env=baseline).stdout
    assert table == (tmp_path / "out/depth.tsv").read_text()
