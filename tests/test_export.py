import gzip
import itertools
import json
import os

import pytest

import metabat_rs
from binnings import binning_of, snapshot
from metabat_rs import InputError

HEADER = "Name\tCompleteness\tContamination\tGenome_Size\n"
REPORT = HEADER + "S1_bin_002\t50\t0\t100\nS1_bin_001\t96.4\t1.2\t200\nother\t1\t1\t1\n"
INFO = "genome,completeness,contamination,source\n"


@pytest.fixture
def results(tmp_path):
    binning_of([200, 100], [0, 1]).write(tmp_path / "S1")
    return tmp_path / "S1"


def test_our_own_estimates_are_labelled_and_paths_follow_a_move(cli, results, tmp_path):
    moved = results.rename(tmp_path / "moved")
    binning_of([100], [0], name="S2").write(tmp_path / "S2", gzip=True)
    binning_of([100], [-1], name="S3").write(tmp_path / "S3")
    done = cli("export", "moved", "S2", "S3", "-o", "next", cwd=tmp_path)
    paths = [
        moved / "bins/S1_bin_001.fa",
        moved / "bins/S1_bin_002.fa",
        tmp_path / "S2/bins/S2_bin_001.fa.gz",
    ]
    assert {name: text.decode() for name, text in snapshot(tmp_path / "next").items()} == {
        "gtdbtk_batch.tsv": "".join(f"{path}\t{path.name.split('.')[0]}\n" for path in paths),
        "drep_genomes.txt": "".join(f"{path}\n" for path in paths),
        "drep_genome_info.csv": INFO
        + "".join(f"{path.name},0.0,0.0,metabat-rs estimate\n" for path in paths),
    }
    assert "own estimates" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        REPORT,
        "\ufeff" + REPORT.replace("\n", "\r\n\r\n"),
        "Quality of my bins\n" + REPORT.replace("\t", ","),
        REPORT.replace("\t", ";").replace(".", ","),
        REPORT.replace("_001", "_001.fa").replace("other", HEADER + "other"),
    ],
)
def test_a_checkm2_report_gets_its_extensions_back(results, tmp_path, text):
    (tmp_path / "quality_report.tsv").write_bytes(text.encode())
    assert metabat_rs.export(results, tmp_path / "next", checkm2=tmp_path) == 2
    rows = "S1_bin_001.fa,96.4,1.2,CheckM2\nS1_bin_002.fa,50.0,0.0,CheckM2\n"
    assert (tmp_path / "next/drep_genome_info.csv").read_text() == INFO + rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REPORT.replace("S1_bin_002", "x"), "no row for S1_bin_002"),
        (REPORT.replace("200", "201"), "line 3: the report is of other bins"),
        (REPORT.replace("200", "1,200"), "line 3: the report is of other bins: S1_bin_001 has 1,200"),
        (REPORT.replace("200", "201.0"), "line 3: the report is of other bins: S1_bin_001 has 201"),
        (REPORT.replace("96.4", "nan"), "line 3: the completeness 'nan'"),
        (REPORT.replace("other", "S1_bin_001"), "line 4: S1_bin_001 is listed twice"),
        ("", "expected the columns"),
    ],
)
def test_a_report_that_does_not_fit_is_refused(results, tmp_path, text, message):
    (tmp_path / "report.tsv").write_text(text)
    with pytest.raises(InputError, match=f"report.tsv: {message}"):
        metabat_rs.export(results, tmp_path / "next", checkm2=tmp_path / "report.tsv")
    assert not (tmp_path / "next").exists()


def test_results_that_cannot_be_exported_are_refused(results, tmp_path):
    other = tmp_path / "other"
    with pytest.raises(InputError, match="not the results of a finished run"):
        metabat_rs.export(other, tmp_path / "next")
    binning_of([100], [0]).write(other, labels_only=True)
    with pytest.raises(InputError, match="--labels-only"):
        metabat_rs.export(other, tmp_path / "next")
    binning_of([100], [0]).write(other)
    with pytest.raises(InputError, match="have the same name"):
        metabat_rs.export([results, other], tmp_path / "next")


GENERAL, SPECIFIC = "Gradient Boost (General Model)", "Neural Network (Specific Model)"
ALL_MODELS = (
    "Name\tCompleteness_General\tContamination\tCompleteness_Specific\tCompleteness_Model_Used\n"
    f"S1_bin_001\t80\t1.2\t96.4\t{SPECIFIC}\nS1_bin_002\t50\t0\t70\t{GENERAL}\n"
)


@pytest.mark.parametrize(
    "content",
    [
        REPORT.replace("Completeness", "Completeness_General").encode(),
        REPORT.replace("Completeness", "Completeness_Specific").encode(),
        ALL_MODELS.encode(),
        gzip.compress(REPORT.encode(), mtime=0),
        REPORT.encode("utf-16"),
    ],
    ids=["general", "specific", "allmodels", "gzip", "utf-16"],
)
def test_every_kind_of_report_gives_the_same_figures(results, tmp_path, content):
    (tmp_path / "report").write_bytes(content)
    metabat_rs.export(results, tmp_path / "next", checkm2=tmp_path / "report")
    rows = "S1_bin_001.fa,96.4,1.2,CheckM2\nS1_bin_002.fa,50.0,0.0,CheckM2\n"
    assert (tmp_path / "next/drep_genome_info.csv").read_text() == INFO + rows


@pytest.mark.parametrize(("edit", "has_digests"), list(itertools.product(["cut", "masked"], [True, False])))
def test_an_edited_bin_is_judged_again(tmp_path, edit, has_digests):
    genome = metabat_rs.invent_genome(300_000)
    binning_of({"a": genome}, [0]).write(tmp_path / "S1")
    if not has_digests:
        record = json.loads((tmp_path / "S1/run.json").read_text())
        del record["bin_digests"]
        (tmp_path / "S1/run.json").write_text(json.dumps(record))
    path = tmp_path / "S1/bins/S1_bin_001.fa"
    path.write_bytes(b">a\n" + genome[:150_000].ljust(len(genome) if edit == "masked" else 0, b"N"))
    metabat_rs.export(tmp_path / "S1", tmp_path / "next")
    [now] = metabat_rs.assess(path)
    assert 0 < now.completeness < 80
    assert (
        f".fa,{now.completeness},{now.contamination}," in (tmp_path / "next/drep_genome_info.csv").read_text()
    )


def test_a_report_from_before_an_edit_is_refused_and_a_later_one_taken(results, tmp_path):
    report = tmp_path / "report.tsv"
    report.write_text(REPORT)
    os.utime(report, (0, 0))
    for length, message in (150, "200 bases there and 150 now"), (200, "edited after this report"):
        (results / "bins/S1_bin_001.fa").write_text(">k0\n" + "A" * length + "\n")
        with pytest.raises(InputError, match=message):
            metabat_rs.export(results, tmp_path / "next", checkm2=report)
    report.write_text(REPORT)
    assert metabat_rs.export(results, tmp_path / "next", checkm2=report) == 2


@pytest.mark.parametrize("out", ["next", "my next"])
def test_gtdbtk_gets_paths_without_spaces(results, tmp_path, out):
    for place in "moved here", "moved again":
        results = results.rename(tmp_path / place)
        metabat_rs.export(results, tmp_path / out)
        batch = (tmp_path / out / "gtdbtk_batch.tsv").read_text()
        assert " " not in batch
        found = [(tmp_path / out / line.split("\t")[0]).resolve() for line in batch.splitlines()]
        assert found == sorted((results / "bins").iterdir())
