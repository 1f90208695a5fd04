"""The demo, and the promise that the same input gives the same bytes on any machine."""

import json
import os
import subprocess
import sys

import pytest

import metabat_rs
from metabat_rs import presets

BASELINE = {**os.environ, "METABAT_RS_SIMD": "baseline"}
MACHINES = [(1, BASELINE), (8, BASELINE), (1, None), (8, None)]


def results(folder):
    """Every file but run.json, which records the threads and the time."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "run.json"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def differing(first, second):
    return sorted(name for name in {*first, *second} if first.get(name) != second.get(name))


def test_the_demo_recovers_its_genomes_from_bam_files(demo):
    result = metabat_rs.evaluate(demo.folder / "truth.tsv", demo.folder / "out" / "bins")
    assert (result.genomes, result.near_complete, result.mixed) == (6, 6, 0)
    assert "Recovered 6 of 6 genomes" in demo.output
    assert "sample3.bam" in json.dumps(json.loads((demo.folder / "out" / "run.json").read_text())["inputs"])
    assert min(row.completeness for row in metabat_rs.assess(demo.folder / "out" / "bins")) > 85


@pytest.mark.parametrize("name", ["contigs.fa", "out/contig2bin.tsv"])
def test_the_demo_keeps_off_other_files(cli, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert "will not replace" in cli("demo", "-o", tmp_path, status=1).stderr
    assert results(tmp_path) == {name: b"mine"}


def test_the_environment_caps_the_simd_level():
    code = "from metabat_rs import _core; print(_core.simd_level())"
    assert subprocess.check_output([sys.executable, "-c", code], env=BASELINE, text=True) == "baseline\n"


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Short, shallow, noisy contigs of like genomes, so that many choices are close."""
    genomes = {f"g{seed}": metabat_rs.invent_genome(300_000, seed=seed // 2) for seed in range(16)}
    settings = {"samples": 3, "depth": 6, "noise": 0.3, "min_length": 1000, "mean_length": 4000}
    return metabat_rs.simulate(genomes, tmp_path_factory.mktemp("crowded"), bam=True, **settings)


@pytest.mark.parametrize("method", presets.METHODS)
def test_outputs_are_the_same_bytes_at_any_threads_and_simd_level(cli, crowded, tmp_path, method):
    runs = []
    for number, (threads, environment) in enumerate(MACHINES):
        (folder := tmp_path / str(number)).mkdir()
        options = ["-o", "out", "--method", method, "--min-bin-size", 50_000, "-t", threads]
        cli("bin", crowded.contigs, *crowded.bams, *options, env=environment, cwd=folder)
        runs.append(results(folder))
    assert sum(name.startswith("out/bins/") for name in runs[0]) >= 4
    assert [differing(runs[0], run) for run in runs[1:]] == [[], [], []]
