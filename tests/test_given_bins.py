"""Bins from elsewhere: `refine --as-given`, `with_labels`, and loading a results folder."""

import dataclasses
import gzip
import json
import pickle
import shutil

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of, letters, read_table, snapshot
from metabat_rs import InputError, ParameterError

CONTIGS = {f"k{row}": letters(length, row) for row, length in enumerate([4000, 3000, 2500, 2000, 1500, 400])}
BINS = {"k1": "bin.2", "k2": "bin.2", "k5": "bin.2", "k0": "7"}


def fasta(names):
    return b"".join(b">%s depth=3\n%s\n" % (name.encode(), CONTIGS[name]) for name in names)


def take(bins):
    return metabat_rs.take_bins(CONTIGS, np.arange(1.0, 7.0), bins=bins)


def pairs(binning):
    return {row["contig"]: row["bin"] for row in binning.contigs.rows() if row["bin"]}


def assert_files_agree(folder):
    listed = {row["contig"]: row["bin"] for row in read_table(folder / "contigs.tsv") if row["bin"]}
    files = {path.stem: metabat_rs.read_assembly(path) for path in (folder / "bins").iterdir()}
    assert {contig: name for name, held in files.items() for contig in held.names} == listed
    assert dict(line.split("\t") for line in (folder / "contig2bin.tsv").read_text().splitlines()) == listed
    sizes = {row["bin"]: int(row["size"]) for row in read_table(folder / "bins.tsv")}
    assert sizes == {name: held.lengths.sum() for name, held in files.items()}
    assert [row["bin"] for row in read_table(folder / "abundance.tsv")][:-2] == list(sizes)
    assert all(bool(row["bin"]) != bool(row["reason"]) for row in read_table(folder / "contigs.tsv"))


@pytest.fixture
def folder(tmp_path):
    """As MetaBAT leaves it."""
    (path := tmp_path / "metabat").mkdir()
    (path / "bin.2.fa").write_bytes(fasta(["k1", "k2", "k5"]))
    (path / "7.fna.gz").write_bytes(gzip.compress(fasta(["k0"])))
    (path / "bin.unbinned.fa").write_bytes(fasta(["k3", "k4"]))
    (path / "bin.tooShort.fa").touch()
    return path


@pytest.fixture(scope="module")
def results(community, tmp_path_factory):
    binning = metabat_rs.bin_contigs(community.contigs, community.bams, name="S1")
    binning.write(out := tmp_path_factory.mktemp("results"))
    return out


@pytest.mark.parametrize(
    "text",
    [
        "contig\tbin\nk1\tbin.2\nk2\tbin.2\nk5\tbin.2\nk0\t7\n",
        "k1,bin.2\r\n\r\nk2,bin.2\r\nk5,bin.2\r\nk0,7\r\nk3,bin.unbinned\r\n",
        "clustername\tcontigname\nbin.2\tk1\nbin.2\tk2\nbin.2\tk5\nbin.2\tk5\n7\tk0\nNA\tgone\n",
        "@Version:0.9.0\n@SampleID:a\n@@SEQUENCEID\tBINID\nk1\tbin.2\nk2\tbin.2\nk5\tbin.2\nk0\t7\n",
    ],
)
def test_every_table_gives_the_same_bins(tmp_path, text):
    (tmp_path / "bins.txt").write_bytes(text.encode())
    assert pairs(take(tmp_path / "bins.txt")) == BINS


def test_folders_mappings_and_results_give_the_same_bins(folder, tmp_path):
    first = take(folder)
    first.write(tmp_path / "out")
    assert [pairs(take(bins)) for bins in (folder, BINS, first, tmp_path / "out")] == [BINS] * 4
    assert first.bin_names == ["bin.2", "7"]
    assert first.bins["depth"] == pytest.approx([(2 * 3000 + 3 * 2500 + 6 * 400) / 5900, 1])
    assert first.contigs["reason"].tolist() == ["", "", "", "left_out", "left_out", ""]
    assert_files_agree(tmp_path / "out")


def test_the_command_grades_as_assess_does(cli, community, results, tmp_path):
    cli(
        "refine", community.contigs, community.depth, "--bins", results / "bins", "--as-given", "-o", tmp_path
    )
    rows = read_table(tmp_path / "bins.tsv")
    assert [(row["bin"], row["grade"], float(row["completeness"]), row["change"]) for row in rows] == [
        (row.bin, row.grade, row.completeness, "kept") for row in metabat_rs.assess(results)
    ]
    assert (tmp_path / "contig2bin.tsv").read_text() == (results / "contig2bin.tsv").read_text()


@pytest.mark.parametrize("inside", ["", "bins", "contig2bin.tsv"])
def test_the_given_bins_are_not_replaced(cli, community, results, inside):
    done = cli("refine", community.contigs, "--bins", results / inside, "--as-given", "-o", results, status=1)
    assert "is an input" in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("k0\ta\nk1\ta\nk1\tb\n", "contig k1 is in both a and b"),
        ("k0\ta\nk99\ta\n", "lacks 1 of its 2 contigs, such as 'k99'"),
        ("NODE_1\ta\nNODE_2\ta\n", "none of its contigs is in .* 'NODE_1'.* 'k0'"),
        ("a\tk0\na\tk1\n", "bins in the first column"),
        ("contig\tbin\tlength\nk0\ta\t4001\n", "k0 has 4,001 bases here but 4,000"),
        ("k0\nk1\n", "line 1: expected a table"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bins.tsv").write_text(text)
    with pytest.raises(InputError, match=rf"bins\.tsv: .*{cause}"):
        take(tmp_path / "bins.tsv")


def test_bins_of_another_assembly_with_the_same_names_are_refused(folder):
    (folder / "bin.3.fa").write_text(">k3\nACGT\n")
    with pytest.raises(InputError, match=r"k3 has 4 bases here but 2,000 .* made from this assembly"):
        take(folder)


def test_a_results_folder_whose_bins_were_edited_is_not_guessed_at(tmp_path):
    take(BINS).write(tmp_path)
    (tmp_path / "bins" / "7.fa").write_bytes(fasta(["k0", "k3"]))
    with pytest.raises(InputError, match="differ at contig k3"):
        take(tmp_path)
    assert pairs(take(tmp_path / "bins")) == BINS | {"k3": "7"}


def test_no_bins_is_a_result(tmp_path):
    binning = take(tmp_path)
    binning.write(tmp_path / "out")
    assert "in none of the given bins" in binning.summary() and "holds no bins" in binning.summary()


def test_given_names_are_made_safe_and_stay_traceable(tmp_path):
    names = ["../../up", "=1+1", "</script>", "A.fa", "a", "unmapped"]
    binning = take(dict(zip(CONTIGS, names, strict=True)))
    assert binning.bin_names == ["up", "1_1", "script", "A_2", "a", "unmapped_2"]
    assert binning.bins["origin"].tolist() == names and "5 bins are renamed" in binning.warnings[-1]
    binning.write(tmp_path)
    assert_files_agree(tmp_path)
    assert "\t'=1+1\t" in (tmp_path / "bins.tsv").read_text()
    assert metabat_rs.export(tmp_path, tmp_path / "next") == 6
    take({"k0": "Bin-1"}).write(tmp_path)
    take({"k0": "2"}).write(tmp_path)
    assert [path.name for path in (tmp_path / "bins").iterdir()] == ["2.fa"]


def test_other_labels_give_consistent_tables(tmp_path):
    before = binning_of(CONTIGS, [0, 1, 1, 2, 3, 4], np.ones((6, 1)), bins=3)
    assert before.bins.height == 3
    after = before.with_labels([-1, 1, 1, 1, 8, -1])
    assert after.bin_names == ["S1_bin_002", "S1_bin_009"]
    assert (after.labels.tolist(), after.clusters.tolist()) == ([-1, 0, 0, 0, 1, -1], [-1, 0, 0, 0, 1, 2])
    assert after.contigs["reason"].tolist() == ["left_out", "", "", "", "", "small_bin"]
    assert np.isnan(after.confidence).tolist() == [True, False, False, True, True, False]
    assert [(row["origin"], row["change"], row["added"]) for row in after.bins.rows()] == [
        ("S1_bin_002 + S1_bin_003", "joined", 0),
        ("", "new", 1500),
    ]
    after.write(tmp_path)
    assert_files_agree(tmp_path)
    assert pairs(before.with_labels(after.contigs["bin"])) == pairs(after)


@pytest.mark.parametrize("seed", range(5))
def test_any_labels_give_files_that_agree(tmp_path, seed):
    labels = np.random.default_rng(seed).integers(-2, 6, 6)
    after = binning_of(CONTIGS, [0, 1, 1, 2, 3, -1], bins=2).with_labels(labels)
    assert pairs(after) == {f"k{row}": f"S1_bin_{n + 1:03}" for row, n in enumerate(labels) if n >= 0}
    after.write(tmp_path)
    assert_files_agree(tmp_path)


def test_labels_cannot_be_changed_behind_the_tables():
    binning = binning_of(CONTIGS, [0, 0, 1, 1, -1, -1])
    for one in binning, pickle.loads(pickle.dumps(binning)):
        with pytest.raises(ValueError, match="read-only"):
            one.labels[0] = 1
    for labels in [0, 1, 1, 1, -1, -1], [0, 0, 1, 1, 1, -1], [0, 0, 1]:
        with pytest.raises(ParameterError, match="with_labels"):
            dataclasses.replace(binning, labels=np.array(labels, np.int32))
    for labels in [0, 1], [0.5] * 6:
        with pytest.raises(ParameterError, match="for each contig"):
            binning.with_labels(labels)


def test_a_loaded_folder_writes_the_same_files(results, tmp_path):
    metabat_rs.load_results(results).write(tmp_path)
    before, after = snapshot(results), snapshot(tmp_path)
    assert before.keys() == after.keys()
    # Depths were saved with six digits, and the map is of other axes.
    rounded = {
        "run.json",
        "report.html",
        "abundance.tsv",
        "bins.tsv",
        "contigs.tsv",
        "depth.tsv",
        "depth.tsv.links",
    }
    assert [name for name in before.keys() - rounded if before[name] != after[name]] == []
    for table in ("abundance.tsv", "bins.tsv", "contigs.tsv"):
        for old, new in zip(read_table(results / table), read_table(tmp_path / table), strict=True):
            assert list(old) == list(new)
            assert all(old[k] == new[k] or abs(float(old[k]) - float(new[k])) < 1e-3 for k in old)


def test_inputs_are_found_from_elsewhere_or_asked_for(cli, community, tmp_path):
    for path in community.contigs, community.depth:
        shutil.copy(path, tmp_path)
    cli("bin", community.contigs.name, community.depth.name, "-o", "out", cwd=tmp_path)
    loaded = metabat_rs.load_results(tmp_path / "out")
    assert not loaded.warnings and loaded.bins.height == 6
    (tmp_path / community.depth.name).unlink()
    with pytest.raises(InputError, match="not found; give it as `coverage`"):
        metabat_rs.load_results(tmp_path / "out")
    assert (
        "not those that the run had"
        in metabat_rs.load_results(tmp_path / "out", coverage=community.bams[0]).summary()
    )
    with pytest.raises(InputError, match="give the assembly that was binned"):
        metabat_rs.load_results(tmp_path / "out", CONTIGS)


def test_a_folder_of_the_first_release_loads(tmp_path):
    """It had fewer columns and keys."""
    binning = binning_of(CONTIGS, [0, 1, 1, 2, 2, -1], bins=2)
    binning.write(tmp_path)
    rows = (line.split("\t")[:7] for line in (tmp_path / "contigs.tsv").read_text().splitlines())
    (tmp_path / "contigs.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    record = json.loads((tmp_path / "run.json").read_text())
    kept = {key: record[key] for key in record.keys() - {"warnings", "links", "bin_digests"}}
    (tmp_path / "run.json").write_text(json.dumps(kept))
    loaded = metabat_rs.load_results(tmp_path, CONTIGS)
    assert (pairs(loaded), loaded.clusters.tolist()) == (pairs(binning), binning.clusters.tolist())


def test_given_names_and_history_load_again(tmp_path):
    binning = take({"k0": "=a", "k1": "b"})
    binning.write(tmp_path)
    assert metabat_rs.load_results(tmp_path, CONTIGS, binning.coverage).bins.rows() == binning.bins.rows()
    (tmp_path / "bins.tsv").write_text("bin\nb\n")
    with pytest.raises(InputError, match="not as the run wrote them"):
        metabat_rs.load_results(tmp_path, CONTIGS, binning.coverage)
