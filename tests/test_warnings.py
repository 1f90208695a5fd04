"""Warnings reach the result of the call that gave them, the summary, run.json and the report."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest

import metabat_rs
from browser import CHROMIUM, ask


def blank_contig(name):
    return {"a": "ACGT" * 300, name: "N" * 1200}


def test_a_binning_carries_its_own_warnings_and_those_of_its_inputs(caplog):
    assembly = metabat_rs.read_assembly(blank_contig("gap"))
    coverage = metabat_rs.read_coverage(np.zeros((2, 1)), assembly)
    assert ["all N" in warning for warning in assembly.warnings] == [True]
    assert any("zero" in warning for warning in coverage.warnings)
    marked = replace(coverage, warnings=("given earlier",))
    binning = metabat_rs.bin_contigs(assembly, marked)
    assert binning.warnings[:2] == (*assembly.warnings, "given earlier")
    assert "given earlier" in binning.summary() and "given earlier" not in caplog.text
    assert metabat_rs.bin_contigs({"a": "ACGT" * 300}).warnings == ()


def test_a_silenced_log_loses_no_warning(caplog):
    with caplog.at_level(logging.ERROR, "metabat_rs"):
        assert len(metabat_rs.bin_contigs(blank_contig("gap")).warnings) == 1
    assert not caplog.text


def test_threads_do_not_mix_their_warnings():
    both_started = Barrier(2)

    def sources():
        both_started.wait(60)
        yield from ()

    def warnings(name):
        return metabat_rs.bin_contigs(blank_contig(name), sources(), threads=1).warnings

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(warnings, ["x", "y"]))
    assert [[warning[-9:] for warning in own] for own in found] == [["such as x"], ["such as y"]]


@pytest.fixture
def warned(cli, tmp_path):
    (tmp_path / "c.fa").write_text("".join(f">{n}\n{text}\n" for n, text in blank_contig("<b>gap").items()))
    return cli("bin", "c.fa", "-o", "out", cwd=tmp_path)


def test_the_summary_and_the_record_repeat_them(warned, tmp_path):
    [warning] = json.loads((tmp_path / "out/run.json").read_text())["warnings"]
    assert warning.endswith("such as <b>gap")
    assert f"1 warning:\n  - {warning}\nResults are in" in warned.stderr


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_report_shows_them_as_text(warned, tmp_path):
    shown = ask(tmp_path / "out/report.html", 'return $("warnings").innerText')
    assert shown.startswith("1 warning") and shown.endswith("such as <b>gap")
