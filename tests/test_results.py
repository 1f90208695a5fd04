"""What the files of a run say."""

import dataclasses
import gzip
import json
import re

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of, letters, read_table, snapshot
from metabat_rs.coverage import Sample

TABLES = {"abundance.tsv", "bins.tsv", "contig2bin.tsv", "contigs.tsv", "small_clusters.tsv"}


def records(text):
    parts = (record.split("\n", 1) for record in text.split(">")[1:])
    return {header: body.replace("\n", "") for header, body in parts}


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{sequence.decode()}\n" for name, sequence in sequences.items()))
    return path


def test_a_run_from_alignments_writes_files_that_agree(cli, community, tmp_path):
    done = cli("bin", community.contigs, *community.bams, "-o", tmp_path, "--name", "S1", "--unbinned")
    run, bins = json.loads((tmp_path / "run.json").read_text()), read_table(tmp_path / "bins.tsv")
    others = {"S1.binning", "S1_mqc.json", "depth.tsv", "report.html", "run.json"}
    assert set(run["files"]) >= TABLES | others
    assert set(snapshot(tmp_path)) == {*run["files"], ".metabat-rs-files"}
    assert (run["status"], run["version"], run["counts"]["bins"]) == ("ok", metabat_rs.__version__, len(bins))
    last = (tmp_path / "run.json").stat().st_mtime_ns
    assert all(path.stat().st_mtime_ns <= last for path in tmp_path.rglob("*") if path.is_file())

    assembly = records(community.contigs.read_text())
    written = {path.stem: records(path.read_text()) for path in (tmp_path / "bins").iterdir()}
    homes = {contig: name for name, contigs in written.items() for contig in contigs}
    assert all(written[name][contig] == assembly[contig] for contig, name in homes.items())
    pairs = "".join(f"{contig}\t{homes[contig]}\n" for contig in assembly if contig in homes)
    assert (tmp_path / "contig2bin.tsv").read_text() == pairs
    cami = "@Version:0.9.0\n@SampleID:S1\n@@SEQUENCEID\tBINID\n"
    assert (tmp_path / "S1.binning").read_text() == cami + pairs
    contigs = read_table(tmp_path / "contigs.tsv")
    assert [(row["contig"], row["bin"]) for row in contigs] == [(c, homes.get(c, "")) for c in assembly]
    assert all(bool(row["bin"]) != bool(row["reason"]) for row in contigs)
    assert all(0 <= float(row["confidence"]) <= 1 for row in contigs if row["bin"])

    assert len(bins) > 3
    for row, judged in zip(bins, metabat_rs.assess(tmp_path / "bins"), strict=True):
        for column, value in dataclasses.asdict(judged).items():
            assert type(value)(row[column]) == value, column
    multiqc = json.loads((tmp_path / "S1_mqc.json").read_text())["data"]["S1"]
    assert multiqc["bins"] == len(bins)
    assert 80 < multiqc["reads_kept_pct"] <= 100
    assert re.search(
        rf"\n{len(bins)} bins: .*\nBinned .*\nResults are in .*\nTook .* MB of memory\n$", done.stderr
    )


def test_the_bytes_do_not_depend_on_threads_or_the_folder(cli, community, tmp_path):
    for threads in (1, 8):
        cli("bin", community.contigs, community.depth, "-o", tmp_path / str(threads), "-t", threads, "--gzip")
    assert snapshot(tmp_path / "1") == snapshot(tmp_path / "8")
    assert not (tmp_path / "1/depth.tsv").exists()


def test_abundance_is_weighted_by_length_and_knows_the_unmapped_share(tmp_path):
    samples = [Sample("half", "a", reads=1000, mapped_reads=600, kept_reads=500), Sample("table", "b")]
    depths = [[10, 1], [20, 1], [30, 0]]
    binning_of([1000, 3000, 1000], [0, 0, -1], depths, samples=samples).write(tmp_path)
    assert (tmp_path / "abundance.tsv").read_text().replace("\t", " ").splitlines() == [
        "bin depth_half depth_table abundance_pct_half abundance_pct_table reads_pct_half reads_pct_table",
        "S1_bin_001 17.5000 1.0000 70.0000 100.0000 35.0000 NA",
        "unbinned 30.0000 0.0000 30.0000 0.0000 15.0000 NA",
        "unmapped NA NA NA NA 50.0000 NA",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_bin_statistics_match_a_slow_count(seed):
    random = np.random.default_rng(seed)
    lengths = random.choice([10, 20, 30, 50, 400], 60).tolist()
    labels, depths = random.permutation(60) % 13 - 1, random.random((60, 3)) * 50
    binning = binning_of(lengths, labels, depths)
    for label, row in enumerate(binning.bins.rows()):
        members = np.flatnonzero(labels == label)
        own = [lengths[member] for member in members]
        text = b"".join(letters(lengths[member], member) for member in members)
        n50 = max(n for n in own if 2 * sum(length for length in own if length >= n) >= sum(own))
        assert (row["size"], row["contigs"], row["n50"]) == (len(text), len(own), n50)
        assert row["gc"] == pytest.approx(100 * (text.count(b"G") + text.count(b"C")) / len(text))
        assert row["depth"] == pytest.approx(np.average(depths[members].sum(axis=1), weights=own))
    assert binning.bins.height == 12


def test_small_clusters_have_a_table_of_their_own(tmp_path):
    binning_of([300, 5000, 100, 400, 50], [1, 0, 2, 1, -1], bins=1).write(tmp_path)
    assert [tuple(row.values()) for row in read_table(tmp_path / "small_clusters.tsv")] == [
        ("k0", "S1_cluster_001", "300", "700"),
        ("k3", "S1_cluster_001", "400", "700"),
        ("k2", "S1_cluster_002", "100", "100"),
    ]
    assert (tmp_path / "contig2bin.tsv").read_text() == "k1\tS1_bin_001\n"
    reasons = [row["reason"] for row in read_table(tmp_path / "contigs.tsv")]
    assert reasons == ["small_bin", "", "small_bin", "small_bin", "no_match"]


def test_a_giant_bin_is_flagged_and_one_without_markers_is_kept():
    binning = binning_of([1000, 1000], [0, 1])
    binning.assembly.lengths[0] = 20_000_000
    assert binning.bins["oversized"].tolist() == [True, False]
    assert binning.bins["grade"].tolist() == ["no_markers", "no_markers"]
    assert "eukaryotic or mixed: S1_bin_001" in binning.summary()


@pytest.mark.parametrize("method", ["pooled", "medoid"])
@pytest.mark.parametrize(
    ("lengths", "advice"),
    [
        ([], "empty"),
        ([500] * 4, "--min-contig"),
        ([3000] * 5, "--min-bin-size"),
        ([150_000], "--min-bin-size"),
    ],
)
def test_no_bins_is_a_success_with_every_file_and_a_reason(tmp_path, method, lengths, advice):
    fasta = write_fasta(tmp_path / "S1.fa", {f"k{row}": letters(n, row) for row, n in enumerate(lengths)})
    binning = metabat_rs.bin_contigs(fasta, np.full((len(lengths), 2), 9.0), method=method)
    binning.write(out := tmp_path / "out")
    run = json.loads((out / "run.json").read_text())
    assert (run["status"], run["counts"]["bins"]) == ("no_bins", 0)
    assert advice in run["reason"]
    assert run["reason"] in binning.summary()
    assert set(run["files"]) == TABLES | {"S1.binning", "S1_mqc.json", "report.html", "run.json"}
    assert not list((out / "bins").iterdir())
    assert json.loads((out / "S1_mqc.json").read_text())["data"]["S1"]["bins"] == 0
    assert [bool(row["reason"]) for row in read_table(out / "contigs.tsv")] == [True] * len(lengths)


def test_no_bins_exits_with_zero_and_says_why(cli, tmp_path):
    fasta = write_fasta(tmp_path / "1-a.fa", {"k": letters(600)})
    done = cli("bin", fasta, "-o", tmp_path / "a/b/out")
    assert re.search(r"No bins: 100% .* shorter than .*600.*--min-contig", done.stderr)
    assert (tmp_path / "a/b/out/S1_a.binning").exists()


@pytest.mark.parametrize("name", ["1-a", "../x y", "=cmd()", "é"])
def test_bin_names_suit_every_tool(tmp_path, name):
    metabat_rs.bin_contigs({"k": letters(5000)}, name=name, min_bin_size=1000, method="medoid").write(
        tmp_path
    )
    (path,) = (tmp_path / "bins").iterdir()
    assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*_bin_001\.fa", path.name)


def test_the_options_for_fasta(tmp_path):
    binning = binning_of({"a flag=1\tx": b"acgtN", "b": b"GGCC", "c": b"TTRY"}, [0, -1, 0])
    binning.write(tmp_path, unbinned=True)
    assert (tmp_path / "bins/S1_bin_001.fa").read_text() == ">a\nacgtN\n>c\nTTRY\n"
    assert (tmp_path / "unbinned.fa").read_text() == ">b\nGGCC\n"
    binning.write(tmp_path, gzip=True, descriptions=True)
    assert [name for name in snapshot(tmp_path) if ".fa" in name] == ["bins/S1_bin_001.fa.gz"]
    assert gzip.decompress((tmp_path / "bins/S1_bin_001.fa.gz").read_bytes()).startswith(b">a flag=1\tx\n")
    binning.write(tmp_path, labels_only=True, unbinned=True, report=False)
    assert [name for name in snapshot(tmp_path) if re.search(r"\.fa|html", name)] == ["unbinned.fa"]
    assert (tmp_path / "unbinned.fa").read_text() == ">b\nGGCC\n"
    binning_of([10], [0]).write(tmp_path, unbinned=True)
    assert not (tmp_path / "unbinned.fa").exists()


def test_a_nul_in_a_given_name_breaks_no_row(tmp_path):
    metabat_rs.take_bins({"a": "ACGTT", "b": "ACGG"}, bins={"a": "x\0y", "b": "z"}).write(tmp_path)
    assert [row["origin"] for row in read_table(tmp_path / "bins.tsv")] == ["x y", "z"]


def test_names_are_exact_for_tools_and_inert_for_spreadsheets(tmp_path):
    names = ["=1+1", "@x", "-2", '"q', "a,b|é"]
    samples = [Sample(name, "a") for name in ("=A1", "tab\there", "=A1")]
    binning_of(dict.fromkeys(names, b"ACGT"), [0] * 5, np.ones((5, 3)), samples=samples).write(tmp_path)
    assert (tmp_path / "contig2bin.tsv").read_text() == "".join(f"{name}\tS1_bin_001\n" for name in names)
    assert [row["contig"] for row in read_table(tmp_path / "contigs.tsv")] == [
        "'=1+1",
        "'@x",
        "'-2",
        *names[3:],
    ]
    assert list(read_table(tmp_path / "abundance.tsv")[0])[1:4] == [
        "depth_=A1",
        "depth_tab\there",
        "depth_=A1_2",
    ]
