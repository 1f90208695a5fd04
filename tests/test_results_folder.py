"""Reruns, kills and full disks: what is in the folder afterwards."""

import itertools
import json
import multiprocessing
import os
import re
import resource
import signal
from pathlib import Path

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of, snapshot
from metabat_rs import InputError, OutputError
from metabat_rs.cli import main
from metabat_rs.coverage import Sample

FORK = multiprocessing.get_context("fork")


def with_bins(count, source=__file__, computed=False, **options):
    samples = [Sample("s", str(source), computed)]
    return binning_of([500] * 4, np.arange(4) % count, np.full((4, 1), count), samples=samples, **options)


def fresh(binning, folder):
    binning.write(folder)
    return snapshot(folder)


def warnings_of(folder):
    return json.loads((folder / "run.json").read_text())["warnings"]


def unwarned(files):
    """A snapshot without the warning that another assembly's results were replaced."""
    warnings = re.compile(rb'"warnings": ?\[.*?\]|"warningCount":\d+', re.DOTALL)
    return {name: warnings.sub(b"", content) for name, content in files.items()}


def exit_code(work, *arguments):
    child = FORK.Process(target=work, args=arguments)
    child.start()
    child.join(60)
    return child.exitcode


@pytest.mark.parametrize("lost", [None, "run.json", ".metabat-rs-files"])
def test_a_rerun_replaces_its_own_files_and_no_others(tmp_path, lost):
    out = tmp_path / "out"
    with_bins(4, computed=True, name="Old").write(out, unbinned=True)
    theirs = dict.fromkeys(
        ["notes.txt", "bins/Old_bin_099.fa", "bins/Old_bin_001.fa.fai", "x.binning"], b"mine"
    )
    for name, content in theirs.items():
        (out / name).write_bytes(content)
    if lost:
        (out / lost).unlink()
    with_bins(2).write(out)
    assert warnings_of(out) == ([] if lost == "run.json" else [f"replacing the results of Old in {out}"])
    assert unwarned(snapshot(out)) == unwarned(fresh(with_bins(2), tmp_path / "fresh") | theirs)


@pytest.mark.parametrize("name", ["contigs.tsv", "run.json", "bins/S1_bin_001.fa", "bins"])
def test_a_users_file_in_the_way_stops_the_run_before_the_work(cli, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    done = cli("bin", "absent/S1.fa", "-o", tmp_path, status=1)
    assert str(tmp_path / name) in done.stderr
    with pytest.raises(OutputError, match=name):
        with_bins(1).write(tmp_path)
    assert snapshot(tmp_path) == {name: b"{}"}


def test_a_folder_that_cannot_be_made_fails_before_the_work(cli, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write" in cli("bin", "absent.fa", "-o", tmp_path / "file/out", status=1).stderr


def test_bad_input_leaves_no_folder_behind(cli, tmp_path):
    assert "absent.fa" in cli("bin", "absent.fa", "-o", tmp_path / "out", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_list_of_files_cannot_reach_outside_the_folder(tmp_path):
    out = tmp_path / "out"
    with_bins(1).write(out)
    (tmp_path / "kept").touch()
    (out / ".metabat-rs-files").write_text(f"../kept\n{tmp_path}/kept\nbins/../../kept\n")
    with_bins(1).write(out)
    assert (tmp_path / "kept").exists()


def test_an_earlier_depth_table_survives_being_an_input(cli, community, tmp_path):
    def files(*coverage, **options):
        cli("bin", community.contigs, *coverage, "-o", tmp_path, "--labels-only", **options)
        return {path.name: path.read_text() for path in tmp_path.glob("depth*")}

    first = files(community.bams[0])
    assert files("depth.tsv", cwd=tmp_path) == first
    assert files("-", input=first["depth.tsv"]) == first
    more = files(tmp_path / "depth.tsv", community.bams[1])
    assert more["depth.tsv"] == first["depth.tsv"]
    assert more["depth.2.tsv"].split("\n")[0].count("-var") == 2
    assert list(files(community.bams[2])) == ["depth.tsv"]


def test_a_users_depth_table_is_not_replaced(tmp_path):
    (tmp_path / "depth.tsv").write_text("mine")
    files = fresh(with_bins(1, computed=True), tmp_path)
    assert files["depth.tsv"] == b"mine"
    assert files["depth.2.tsv"].startswith(b"contigName")


def test_rebinning_a_bin_into_its_own_folder_is_refused(tmp_path):
    before = fresh(with_bins(2), tmp_path)
    with pytest.raises(OutputError, match="is an input"):
        binning_of(tmp_path / "bins/S1_bin_002.fa", [0, 0]).write(tmp_path)
    assert snapshot(tmp_path) == before


def test_an_assembly_that_changed_since_binning_is_an_error(tmp_path):
    (fasta := tmp_path / "a.fa").write_text(">a\nACGT\n")
    binning = binning_of(fasta, [0])
    before = fresh(binning, tmp_path / "out")
    fasta.write_text(">a\nAC")
    with pytest.raises(InputError, match="changed"):
        binning.write(tmp_path / "out")
    assert snapshot(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("room", "name"), [(10, "contig2bin.tsv"), (20_000, "report.html"), (150_000, "_001.fa")]
)
def test_a_full_disk_names_the_file_and_leaves_earlier_results_whole(tmp_path, room, name):
    before, large = fresh(with_bins(3), tmp_path), binning_of([200_000], [0])

    def write():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with pytest.raises(OutputError, match=f"^cannot write {tmp_path}/[^.]*{name}: File too large"):
            large.write(tmp_path)

    assert exit_code(write) == 0
    assert snapshot(tmp_path) == before


def test_a_kill_at_any_rename_never_looks_finished_and_the_next_run_mends_it(tmp_path):
    old, new, last = with_bins(2, name="Old"), with_bins(1), with_bins(3, name="Last")
    whole = [fresh(binning, tmp_path / binning.name) for binning in (old, new, last)]

    def visible(files):
        return {name: content for name, content in unwarned(files).items() if name[0] != "."}

    def write_until_killed(step):
        calls, replace = itertools.count(), Path.replace

        def deadly(source, target):
            if next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(source, target)

        Path.replace = deadly
        new.write(out)

    out = tmp_path / "out"
    for step in itertools.count():
        old.write(out)
        if exit_code(write_until_killed, step) == 0:
            break
        if (out / "run.json").exists():
            assert visible(snapshot(out)) in map(visible, whole[:2])
        assert unwarned(fresh(last, out)) == unwarned(whole[2])
    assert step > 15


def test_sigterm_while_writing_leaves_no_drafts(community, tmp_path):
    before = fresh(with_bins(2), tmp_path)

    def run():
        metabat_rs.Assembly.write_fasta = lambda *_, **__: signal.raise_signal(signal.SIGTERM)
        main(["bin", str(community.contigs), str(community.depth), "-o", str(tmp_path)])

    assert exit_code(run) == 128 + signal.SIGTERM
    assert snapshot(tmp_path) == before


def test_runs_into_one_folder_take_turns(tmp_path):
    binnings = [with_bins(count, name=f"S{count}") for count in (1, 2, 3, 4)]
    with FORK.Pool(4) as pool:
        pool.starmap(metabat_rs.Binning.write, [(binning, tmp_path / "out") for binning in binnings])
    winner = json.loads((tmp_path / "out/run.json").read_text())["counts"]["bins"]
    assert unwarned(snapshot(tmp_path / "out")) == unwarned(fresh(binnings[winner - 1], tmp_path / "fresh"))
