import os
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from metabat_rs.errors import OutputError
from metabat_rs.files.staging import Staging, staged_file


def listing(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


def write_in_child(destination, then="pass", **options):
    code = (
        "import os, sys; from metabat_rs.files.staging import staged_file\n"
        f"with staged_file(sys.argv[1]) as path: path.write_text('new'); {then}"
    )
    return subprocess.run([sys.executable, "-c", code, destination], timeout=60, **options)


def test_missing_folders_are_made_and_the_umask_holds(tmp_path):
    previous = os.umask(0o027)
    try:
        with staged_file(tmp_path / "a/b/c.tsv") as path:
            path.write_text("new")
    finally:
        os.umask(previous)
    assert listing(tmp_path) == {"a": False, "a/b": False, "a/b/c.tsv": "new"}
    assert stat.S_IMODE((tmp_path / "a/b/c.tsv").stat().st_mode) == 0o640
    assert stat.S_IMODE((tmp_path / "a/b").stat().st_mode) == 0o750


def test_a_link_is_written_through_and_the_old_mode_stays(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with staged_file(tmp_path / "link") as path:
        path.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


@pytest.mark.parametrize("failing_rename", [None, *range(6)])
def test_a_set_appears_whole_or_not_at_all(tmp_path, monkeypatch, failing_rename):
    for name in ("a", "stale", "last"):
        (tmp_path / name).write_text("old")
    before, replace, calls = listing(tmp_path), Path.replace, iter(range(99))

    def flaky(source, target):
        if next(calls) == failing_rename:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    def write():
        with Staging() as staging:
            staging.remove(tmp_path / "stale")
            for name in ("a", "sub/b", "last"):
                staging.file(tmp_path / name).write_text("new")

    monkeypatch.setattr(Path, "replace", flaky)
    if failing_rename is None:
        write()
        assert listing(tmp_path) == {"a": "new", "sub": False, "sub/b": "new", "last": "new"}
    else:
        with pytest.raises(OutputError, match=r"/(a|b|stale|last): No space left"):
            write()
        assert listing(tmp_path) == before


def test_a_kill_keeps_the_old_file_and_the_next_run_sweeps_up(tmp_path):
    (tmp_path / "out").write_text("old")
    assert write_in_child(tmp_path / "out", "os.kill(os.getpid(), 9)").returncode == -signal.SIGKILL
    assert (tmp_path / "out").read_text() == "old"
    write_in_child(tmp_path / "out", check=True)
    assert listing(tmp_path) == {"out": "new"}


def test_a_living_run_is_not_swept(tmp_path):
    with staged_file(tmp_path / "out") as path:
        path.write_text("slow")
        write_in_child(tmp_path / "out", check=True)
    assert listing(tmp_path) == {"out": "slow"}


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output_is_appended_to_and_gets_nothing_from_a_failure(tmp_path, name):
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("a") as log:
        write_in_child(name, "sys.exit(1)", stdout=log)
        write_in_child(name, stdout=log, check=True)
    assert listing(tmp_path) == {"log": "old new"}


def test_a_named_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    with staged_file(pipe) as path:
        path.write_text("new")
    reader.join(10)
    assert received == ["new"]
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "is a folder"),
        ("new/", "is a folder"),
        ("input/x", "a file stands"),
        ("input", "one of the inputs"),
    ],
)
def test_a_bad_destination_fails_before_the_work(tmp_path, name, cause):
    (tmp_path / "input").write_text("old")
    with (
        pytest.raises(OutputError, match=cause),
        staged_file(f"{tmp_path}/{name}", inputs=[tmp_path / "input"]),
    ):
        pytest.fail("the work began")
    assert listing(tmp_path) == {"input": "old"}


@pytest.mark.parametrize("step", ["mkdir", "unlink"])
def test_an_interrupt_while_the_drafts_folder_is_made_or_removed_leaves_nothing(tmp_path, monkeypatch, step):
    real = getattr(os, step)

    def interrupted(*arguments, **options):
        monkeypatch.undo()
        real(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, step, interrupted)
    with pytest.raises(KeyboardInterrupt), staged_file(tmp_path / "a.tsv"):
        raise ValueError
    assert listing(tmp_path) == {}
