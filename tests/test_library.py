"""The library as notebooks, scripts and schedulers use it."""

import io
import logging
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of, letters, snapshot
from metabat_rs import jobs


@pytest.fixture(scope="module")
def binning(community):
    return metabat_rs.bin_contigs(community.contigs, community.depth, threads=2)


def test_variances_are_freed_only_on_request(binning, community):
    lean = metabat_rs.bin_contigs(community.contigs, community.depth, keep_variances=False)
    assert lean.coverage.known_variance is None and binning.coverage.known_variance is not None
    np.testing.assert_array_equal(lean.labels, binning.labels)


def test_a_public_name_loads_only_what_it_needs():
    code = "import sys; from metabat_rs import bin_contigs; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "metabat_rs.pipeline" in modules and "metabat_rs.cohort" not in modules
    assert all(getattr(metabat_rs, name).__name__ == name for name in metabat_rs.__all__)


def test_a_pickled_result_writes_the_same_files(binning, tmp_path):
    binning.write(tmp_path / "a")
    pickle.loads(pickle.dumps(binning)).write(tmp_path / "b")
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_results_and_errors_come_back_from_other_processes(binning, community, tmp_path, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        theirs = pool.apply_async(metabat_rs.bin_contigs, (community.contigs, community.depth)).get(120)
        with pytest.raises(metabat_rs.InputError, match=r"absent\.fa"):
            pool.apply_async(metabat_rs.bin_contigs, ("absent.fa",)).get(120)
    np.testing.assert_array_equal(theirs.labels, binning.labels)
    theirs.write(tmp_path)
    assert len(list((tmp_path / "bins").iterdir())) == binning.bins.height


def test_a_result_can_be_the_first_thing_that_a_process_loads(binning):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(binning), capture_output=True)
    assert done.stdout.decode() == f"{binning!r}\n", done.stderr


def test_a_forked_child_leaves_a_piped_assembly_to_its_parent(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(b">a\nACGT\n",), daemon=True).start()
    held = [binning_of(pipe, [0])]
    child = multiprocessing.get_context("fork").Process(target=held.clear)
    child.start()
    child.join()
    copy = pickle.dumps(held[0])
    held.pop().write(tmp_path / "out")
    pickle.loads(copy).write(tmp_path / "out")
    assert (tmp_path / "out/bins/S1_bin_001.fa").read_text() == ">a\nACGT\n"


def test_it_runs_off_the_main_thread_with_a_notebooks_streams(binning, community, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    with ThreadPoolExecutor(1) as pool:
        again = pool.submit(metabat_rs.bin_contigs, community.contigs, community.depth).result()
        pool.submit(again.write, tmp_path).result()
    np.testing.assert_array_equal(again.labels, binning.labels)
    assert sys.stdout.getvalue() == ""


@pytest.mark.parametrize("name", [name for name in metabat_rs.__all__ if name.endswith("Error")])
def test_errors_are_one_family_and_survive_pickling(name):
    error = pickle.loads(pickle.dumps(getattr(metabat_rs, name)("a.fa: bad")))
    assert isinstance(error, metabat_rs.MetabatError)
    assert (type(error).__name__, str(error)) == (name, "a.fa: bad")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_tables_go_straight_into_data_frames(binning, library):
    frame = pytest.importorskip(library).DataFrame
    for table in (binning.bins, binning.contigs, binning.abundance, binning_of([9], [-1]).bins):
        assert frame(table).shape == (table.height, len(table))
    assert frame(binning.bins)["size"].sum() == binning.assembly.lengths[binning.labels >= 0].sum()
    assert list(frame(binning.contigs)["contig"].str.contains("contig")) == [True] * len(binning.labels)


def test_reprs_are_short_and_names_stay_text(tmp_path):
    small = binning_of({"<b>": letters(1500), "k": letters(500)}, [0, -1])
    assert repr(small) == "<Binning 'S1': 1 bin, 1 of 2 contigs, 1.5 kb of 2.0 kb>"
    assert repr(small.contigs).split("\n")[1].split()[:3] == ["<b>", "S1_bin_001", "0.75"]
    assert "<td>&lt;b&gt;</td>" in small.contigs._repr_html_()
    small.write(tmp_path)
    small.bins.write(tmp_path / "copy.tsv")
    assert (tmp_path / "copy.tsv").read_bytes() == (tmp_path / "bins.tsv").read_bytes()


def test_ctrl_c_stops_a_call_that_would_never_end(tmp_path):
    """The table's rows keep coming, so only the interrupt can end the run."""
    (tmp_path / "a.fa").write_bytes(b">a\n" + letters(3000))
    command = [sys.executable, "-m", "metabat_rs", "bin", "a.fa", "-", "-o", "out"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path, bufsize=0)
    with child, pytest.raises(BrokenPipeError):
        child.stdin.write(b"contigName\tcontigLen\ttotalAvgDepth\ts\ts-var\n")
        for block in range(2000):
            child.stdin.write(b"".join(b"k%d_%d\t9\t1\t1\t1\n" % (block, row) for row in range(10_000)))
            if block == 2:
                child.send_signal(signal.SIGINT)
    assert child.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["a.fa"]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_log(monkeypatch, terminal):
    stream, now = io.StringIO(), [0.0]
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    with jobs.Job(1) as job:
        for tenth in range(1, 121):
            now[0] = tenth / 10
            job.report("reading", tenth, 200)
    text = stream.getvalue()
    if terminal:
        assert "reading [############------------] 50%, 10 s" in text
        assert "\n" not in text
        assert text.endswith("\r\x1b[K")
    else:
        assert [line.rsplit(",", 1)[0] for line in text.splitlines()] == [
            "reading: 25%, 5 s",
            "reading: 50%, 10 s",
        ]
        assert text.endswith(" MB\n")
        assert "\r" not in text


@pytest.mark.parametrize("method", ["pooled", "medoid"])
def test_an_assembly_with_features_is_not_read_again(community, tmp_path, method):
    fasta = Path(shutil.copy(community.contigs, tmp_path))
    first = metabat_rs.bin_contigs(fasta, community.depth, method=method)
    fasta.unlink()
    again = metabat_rs.bin_contigs(first.assembly, community.depth, method=method)
    assert again.labels.tolist() == first.labels.tolist()
    assert again.bins.rows() == first.bins.rows()


@pytest.mark.parametrize("min_length", [0, 1000, 9000])
def test_an_assembly_gets_the_features_that_it_lacks(community, min_length):
    assembly = metabat_rs.read_assembly(community.contigs, min_length=min_length, markers=True)
    given, read = (
        metabat_rs.bin_contigs(contigs, community.depth) for contigs in (assembly, community.contigs)
    )
    assert given.contigs["reason"].tolist() == read.contigs["reason"].tolist()
    assert given.labels.tolist() == read.labels.tolist()
    assert given.bins.rows() == read.bins.rows()


def test_features_are_not_added_from_a_file_that_has_changed(tmp_path):
    (tmp_path / "a.fa").write_text(">a\nACGT\n")
    assembly = metabat_rs.read_assembly(tmp_path / "a.fa")
    (tmp_path / "a.fa").write_text(">a\nAGGT\n")
    with pytest.raises(metabat_rs.InputError, match="has changed"):
        metabat_rs.read_assembly(assembly, tnf=True)


def test_variances_are_estimated_only_when_they_are_read(community, caplog):
    caplog.set_level(logging.INFO)
    mean = metabat_rs.read_coverage(community.depth).mean
    coverage = metabat_rs.bin_contigs(community.contigs, mean).coverage
    assert coverage.known_variance is None
    assert "variances" not in caplog.text
    np.testing.assert_allclose(coverage.variance, mean + (0.2 * mean) ** 2, rtol=1e-6)
    assert "estimating the variances of 3 of 3 samples" in caplog.text
