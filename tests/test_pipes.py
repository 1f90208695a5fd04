"""Inputs that come through pipes, which may stall."""

import gzip
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import metabat_rs

# Each is more than the pipes on its way can hold, so the command is reading once it has been written.
STREAMS = {
    "assembly": (["bin", "-"], b">a\n" + b"ACGT" * 1_000_000),
    "table": (["depth", "-"], b"".join(b"contig_%d\t1.5\n" % row for row in range(300_000))),
    "reads": (["bin", "a.fa", "--reads", "-"], b"@r\nACGTACGT\n+\nIIIIIIII\n" * 200_000),
}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("kind", STREAMS)
def test_a_signal_ends_the_wait_for_a_stalled_pipe_and_nothing_is_left(kind, number, tmp_path):
    arguments, content = STREAMS[kind]
    (tmp_path / "a.fa").write_text(">a\n" + "ACGT" * 500 + "\n")
    command = [sys.executable, "-m", "metabat_rs", *arguments, "-o", "out"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, env=environment) as child:
        child.stdin.write(content)
        child.stdin.flush()
        time.sleep(0.3)
        child.send_signal(number)
        assert child.wait(timeout=20) == 128 + number
    assert [path.name for path in tmp_path.iterdir()] == ["a.fa"]


def test_mates_through_named_pipes_give_the_depths_of_the_files(community, tmp_path):
    pipes = [tmp_path / "first", tmp_path / "second"]
    for pipe, fastq in zip(pipes, community.fastqs[0], strict=True):
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_bytes, args=[gzip.decompress(fastq.read_bytes())]).start()
    samples = [metabat_rs.Reads(*pipes), metabat_rs.Reads(*community.fastqs[0])]
    [coverage] = metabat_rs.place_reads(samples, [metabat_rs.read_assembly(community.contigs)])
    assert coverage.mean.any()
    assert np.array_equal(*coverage.mean.T)


def test_a_closed_standard_output_ends_the_command_quietly(community):
    outlet, inlet = os.pipe()
    os.close(outlet)
    for arguments in (
        ["depth", community.depth, "-o", "-"],
        ["evaluate", "--truth", *[community.truth] * 2, "--contigs", community.contigs],
    ):
        command = [sys.executable, "-m", "metabat_rs", *arguments]
        done = subprocess.run(command, stdout=inlet, stderr=subprocess.PIPE)
        assert done.returncode == 141
        assert [line for line in done.stderr.splitlines() if not line.startswith(b"samples (3)")] == []
    os.close(inlet)
