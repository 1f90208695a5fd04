import gzip
import json

import numpy as np
import pysam
import pytest

import metabat_rs
from metabat_rs import InputError, OutputError, ParameterError

COMPLEMENT = str.maketrans("ACGTN", "TGCAN")


def read_fasta(path):
    return {record.name: record.sequence for record in pysam.FastxFile(str(path))}


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def genomes(tmp_path_factory):
    """Two files. The second has lower case, N, and a sequence too short for a contig."""
    folder = tmp_path_factory.mktemp("genomes")
    one, two = (metabat_rs.invent_genome(60_000, markers=False, seed=seed) for seed in (1, 2))
    (folder / "one.fa").write_bytes(b">chromosome\n%s\n" % one)
    text = b">a\r\n%sNNNNR%s\r\n>b\r\n%s\r\n" % (two[:9000].lower(), two[9000:-900], two[-900:])
    (folder / "two.fna.gz").write_bytes(gzip.compress(text))
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def sequenced(genomes, tmp_path_factory):
    out = tmp_path_factory.mktemp("sequenced")
    depths = [[25, 0], [12, 0]]
    return metabat_rs.simulate(genomes, out, abundances=depths, reads=True, bam=True, read_length=101)


def test_contigs_tile_their_genomes_on_both_strands(genomes, sequenced):
    contigs = read_fasta(sequenced.contigs)
    truth = [line.split("\t") for line in sequenced.truth.read_text().splitlines()]
    assert [(name, int(length)) for name, _, length in truth] == [(n, len(s)) for n, s in contigs.items()]
    assert [genome for _, genome, _ in truth] == [sequenced.genomes[label] for label in sequenced.labels]
    assert min(map(len, contigs.values())) >= 2500
    assert list(sequenced.labels) != sorted(sequenced.labels)
    for name, path in zip(["one", "two"], genomes, strict=True):
        whole = next(iter(read_fasta(path).values())).upper().replace("R", "N")
        pieces = [contigs[contig] for contig, genome, _ in truth if genome == name]
        forward = [piece if piece in whole else piece.translate(COMPLEMENT)[::-1] for piece in pieces]
        assert "".join(sorted(forward, key=whole.index)) == whole
        assert forward != pieces


def test_alignments_are_sorted_paired_and_true(sequenced):
    contigs = read_fasta(sequenced.contigs)
    reads = list(pysam.AlignmentFile(sequenced.bams[0]))
    places = [(read.reference_id, read.reference_start) for read in reads]
    assert places == sorted(places)
    mates = {(read.query_name, read.is_read1): read for read in reads}
    for read in reads:
        mate = mates[read.query_name, not read.is_read1]
        assert (read.next_reference_start, read.mate_is_reverse) == (mate.reference_start, mate.is_reverse)
        assert read.template_length == -mate.template_length != 0
    for read in reads[:3000] + [read for read in reads if len(read.cigartuples) > 1]:
        contig, bases = contigs[read.reference_name], read.query_sequence
        pairs = read.get_aligned_pairs()
        edits = sum(None in (q, r) or bases[q] != contig[r] or bases[q] == "N" for q, r in pairs)
        assert read.get_tag("NM") == edits
    assert {"I", "D"} <= set("".join(read.cigarstring for read in reads))


def test_bases_are_wrong_as_often_as_their_qualities_say(sequenced):
    contigs = read_fasta(sequenced.contigs)
    reads = [read for read in pysam.AlignmentFile(sequenced.bams[0]) if len(read.cigartuples) == 1]
    called = np.frombuffer("".join(read.query_sequence for read in reads).encode(), np.uint8)
    true = "".join(contigs[read.reference_name][read.reference_start : read.reference_end] for read in reads)
    wrong = called != np.frombuffer(true.encode(), np.uint8)
    qualities = np.concatenate([read.query_qualities for read in reads])
    for quality in (11, 25, 37):
        assert wrong[qualities == quality].mean() == pytest.approx(10 ** (-quality / 10), rel=0.25)
    by_cycle = np.mean([read.get_forward_qualities() for read in reads], axis=0)
    assert by_cycle[:20].mean() > by_cycle[-20:].mean() + 0.3


def test_fastq_holds_the_same_reads_in_another_order(sequenced):
    aligned = {
        (read.query_name, read.is_read2): (read.get_forward_sequence(), list(read.get_forward_qualities()))
        for read in pysam.AlignmentFile(sequenced.bams[0])
    }
    first, second = (list(pysam.FastxFile(str(path))) for path in sequenced.fastqs[0])
    assert [read.name for read in first] == [read.name for read in second]
    assert 2 * len(first) == len(aligned)
    assert aligned == {
        (read.name, is_second): (read.sequence, list(read.get_quality_array()))
        for is_second, reads in [(False, first), (True, second)]
        for read in reads
    }
    numbers = [int(read.name.split(".")[1]) for read in first]
    assert abs(np.corrcoef(numbers, range(len(numbers)))[0, 1]) < 0.2


def test_a_sample_without_reads_has_valid_files(sequenced):
    assert list(pysam.AlignmentFile(sequenced.bams[1])) == []
    assert sequenced.fastqs[1][0].stat().st_size > 0
    assert gzip.decompress(sequenced.fastqs[1][0].read_bytes()) == b""


def test_the_depth_table_matches_the_reads(sequenced):
    table = metabat_rs.read_coverage(sequenced.depth)
    np.testing.assert_allclose(table.mean, sequenced.coverage.mean, rtol=1e-5)
    depths = [np.zeros(length) for length in table.lengths]
    for read in pysam.AlignmentFile(sequenced.bams[0]):
        depths[read.reference_id][read.reference_start : read.reference_end] += 1
    np.testing.assert_allclose([depth[75:-75].mean() for depth in depths], table.mean[:, 0], rtol=0.03)


def test_more_samples_share_out_the_same_depth(genomes, tmp_path):
    one, many = (metabat_rs.simulate(genomes, tmp_path / str(n), samples=n, depth=200) for n in (1, 64))
    assert one.contigs.read_bytes() == many.contigs.read_bytes()
    np.testing.assert_allclose(many.abundances.sum(axis=1), one.abundances[:, 0])
    ratios = many.coverage.mean.sum(axis=1) / one.abundances[one.labels, 0]
    assert np.median(ratios) == pytest.approx(1, abs=0.1)
    assert 0.04 < np.log(ratios).std() < 0.2


def test_the_seed_alone_decides_the_files(cli, genomes, tmp_path):
    for name, options in {"a": ["-t", 1], "b": ["-t", 5], "c": ["--seed", 2]}.items():
        cli("simulate", *genomes, "-o", tmp_path / name, "--samples", 2, "--reads", "--bam", *options)
    a, b, c = (files_of(tmp_path / name) for name in "abc")
    assert len(a) == 10
    assert a == b
    assert all(a[name] != c[name] for name in a)


def test_a_rerun_replaces_its_own_files_and_no_others(genomes, tmp_path):
    metabat_rs.simulate(genomes, tmp_path, samples=2, depth=1, bam=True)
    (tmp_path / "sample3.bam").write_text("mine")
    metabat_rs.simulate(genomes, tmp_path, samples=1, depth=1, bam=True)
    before = files_of(tmp_path)
    assert set(before) == {*json.loads(before["simulation.json"])["files"], "simulation.json", "sample3.bam"}
    with pytest.raises(OutputError, match=r"sample3\.bam"):
        metabat_rs.simulate(genomes, tmp_path, samples=3, bam=True)
    assert files_of(tmp_path) == before


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"samples": 0}, ParameterError, "samples must be from 1"),
        ({"depth": float("nan")}, ParameterError, "depth must be"),
        ({"seed": -1}, ParameterError, "seed must be"),
        ({"mean_length": 100}, ParameterError, "mean length"),
        ({"min_length": 200, "reads": True}, ParameterError, "twice the read length"),
        ({"abundances": [[1, 2]]}, ParameterError, "for each genome"),
        ({"abundances": [[1e6], [1e6]], "read_length": 20, "bam": True}, ParameterError, "limit"),
        ({"min_length": 100_000}, InputError, r"one\.fa: no sequence has"),
    ],
)
def test_bad_settings_leave_nothing(genomes, tmp_path, settings, error, words):
    with pytest.raises(error, match=words):
        metabat_rs.simulate(genomes, tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_genomes_need_names_of_their_own(genomes, tmp_path):
    with pytest.raises(ParameterError, match="both be the genome one"):
        metabat_rs.simulate([genomes[0], genomes[0]], tmp_path)
    for name in ("a\tb", "../a", "=1+1"):
        with pytest.raises(ParameterError, match="rename"):
            metabat_rs.simulate({name: genomes[0]}, tmp_path)


def test_invented_genomes_are_whole_bacteria_with_their_own_gc(community):
    genomes = metabat_rs.assess(community.folder / "genomes")
    assert len(genomes) == 6
    for genome in genomes:
        assert (genome.domain, genome.completeness > 95, genome.contamination < 2) == ("Bacteria", True, True)
    assert max(genome.gc for genome in genomes) - min(genome.gc for genome in genomes) > 20
