"""Signals, a lack of memory and absurd values end in a short message."""

import hashlib
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import metabat_rs
from binnings import letters
from metabat_rs import InputError, ParameterError

GUARDED = """
import signal, sys, time, weakref
from metabat_rs.cli import guarded

def command():
    {}
    time.sleep(60)

sys.exit(guarded(command))
"""


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGINT", 130)])
@pytest.mark.parametrize(
    "place", ["import module", "weakref.finalize(set(), signal.raise_signal, signal.{})"]
)
def test_a_signal_in_an_import_or_a_finaliser_is_neither_printed_nor_lost(tmp_path, place, name, status):
    # This is how NumPy treats whatever interrupts the loading of its extension.
    (tmp_path / "module.py").write_text(
        f"import signal, traceback\ntry:\n signal.raise_signal(signal.{name})\n"
        "except BaseException:\n traceback.print_exc()\n raise ImportError\n"
    )
    script = GUARDED.format(place.format(name))
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, timeout=50)
    assert (done.returncode, done.stderr) == (status, b"metabat-rs: error: interrupted\n" * (status == 130))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_an_allocation_that_fails_in_the_core_gives_one_line_and_leaves_no_draft(tmp_path):
    # So many bins take terabytes, in a place that cannot return an error.
    script = GUARDED.format(
        "import metabat_rs as m, metabat_rs.jobs, numpy as np; m.Staging().__enter__().file('out.tsv'); "
        "m._core.depth_totals(m.jobs.Job(1), np.ones((1, 1), 'f4'), np.ones(1, int), np.ones(1, 'i'), 10**12)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    assert (done.returncode, done.stderr) == (1, b"metabat-rs: error: out of memory\n")
    assert not list(tmp_path.iterdir())


def test_a_contig_longer_than_the_working_memory_has_all_its_markers():
    genome, stretch = metabat_rs.invent_genome(300_000), 3 << 22
    genome += b"N" * (-len(genome) % 6)
    padding = b"N" * (stretch - 150_000)
    found = metabat_rs.find_markers(
        {"alone": b"N" * 6000 + genome + b"N" * 6000, "long": padding + genome + padding}
    )
    shift = len(padding) - 6000
    assert found["long"] == [
        hit._replace(start=hit.start + shift, end=hit.end + shift) for hit in found["alone"]
    ]
    assert found["long"][0].start < stretch < found["long"][-1].start


@pytest.mark.parametrize("label", [2**31 - 1, 2**32, 2**64 - 1])
def test_a_stray_label_is_refused(tmp_path, label):
    assembly, labels = metabat_rs.read_assembly([letters(100)], markers=True), np.array([label], np.uint64)
    with pytest.raises(ParameterError, match=f"the label {label} is too large"):
        metabat_rs.estimate_quality(assembly, labels)
    with pytest.raises(ParameterError, match="one index into paths"):
        assembly.write_fasta(labels, [tmp_path / "bin.fa"])


def test_errors_quote_only_an_excerpt():
    name = "\N{DNA DOUBLE HELIX}" * 100_000
    with pytest.raises(InputError, match=r"record 2: the contig name .{60}\.\.\. is used twice"):
        metabat_rs.read_assembly({f"{name} 1": "A", f"{name} 2": "C"})
    assert len(str(InputError("a b\x1b" * 100_000))) < 1000


def test_the_marker_model_is_on_record(cli, community, tmp_path):
    model = Path(__file__).parents[1] / "rust/core/src/markers/model.bin"
    cli("bin", community.contigs, "-o", tmp_path, env=os.environ | {"METABAT_RS_MARKERS": str(model)})
    expected = {"path": str(model), "sha256": hashlib.sha256(model.read_bytes()).hexdigest()}
    assert json.loads((tmp_path / "run.json").read_text())["inputs"]["markers"] == expected
