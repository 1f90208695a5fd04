"""The stand-in for jgi_summarize_bam_contig_depths, called as pipelines call it."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from alignment_files import Read, random_reads, write
from metabat_rs.cli import main

JGI = "jgi_summarize_bam_contig_depths"
CONTIGS = {"a": 1150, "b": 150}
HEADER = ["contigName", "contigLen", "totalAvgDepth", "s1.bam", "s1.bam-var", "s2.bam", "s2.bam-var"]
GALAXY = (
    "--percentIdentity 97 --minMapQual 0 --weightMapQual 0.0 --maxEdgeBases 75 --shredLength 16000 "
    "--shredDepth 5 --minContigLength 1 --minContigDepth 0.0"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reads = [Read("a", 25, mapq=5), Read("a", 200, tags={"NM": 2}), Read("a", 400, tags={"NM": 5})]
    write(tmp_path / "s1.bam", CONTIGS, reads)
    write(tmp_path / "s2.bam", CONTIGS, [Read("a", 100, "1000M", {"NM": 80}, quality=11)])
    Path("contigs.fa").write_text("".join(f">{name}\n{'A' * size}\n" for name, size in CONTIGS.items()))


def table(words):
    assert main([JGI, *words.split()]) == 0
    return [line.split("\t") for line in Path("d.txt").read_text().splitlines()]


@pytest.mark.parametrize(
    ("words", "means"),
    [
        pytest.param("--outputDepth d.txt s1.bam s2.bam", ["0.15", "0.975"], id="nf-core/mag, metaWRAP"),
        pytest.param("s1.bam s2.bam --outputDepth d.txt", ["0.15", "0.975"], id="SqueezeMeta"),
        pytest.param("--percentIdentity 97 --outputDepth d.txt s1.bam s2.bam", ["0.15", "0"], id="ATLAS"),
        pytest.param(
            "--percentIdentity 95.0 --outputDepth d.txt s1.bam s2.bam", ["0.25", "0"], id="ATLAS 95"
        ),
        pytest.param(f"--outputDepth d.txt {GALAXY} s1.bam s2.bam", ["0.15", "0"], id="Galaxy"),
        ("s1.bam --percentI=95.9 s2.bam --outputD=d.txt", ["0.25", "0"]),
        ("--outputDepth d.txt --minMapQual 6 s1.bam s2.bam", ["0.1", "0.975"]),
        ("--outputDepth d.txt --includeEdgeBases s1.bam s2.bam", ["0.173913", "0.869565"]),
        ("--outputDepth d.txt --maxEdgeBases 175 s1.bam s2.bam", ["0.125", "1"]),
    ],
)
def test_calls(words, means):
    header, first, second = table(words)
    assert header == HEADER
    assert (first[:2], first[3::2], second) == (["a", "1150"], means, ["b", "150", *"00000"])


def test_metawrap_without_variances_loses_the_substitutions():
    header, first, _ = table("--outputDepth d.txt --noIntraDepthVariance s1.bam s2.bam")
    assert (header[3:], first[2:]) == (["s1.bam", "s2.bam"], ["1.043", "0.148", "0.895"])


def test_the_calls_of_run_metabat(capsys):
    assert main([JGI]) == 0
    flags = "--percentIdentity 97 --minContigLength 1000 --minContigDepth 1.0 --referenceFasta contigs.fa"
    assert [row[0] for row in table(f"--outputDepth d.txt {flags} s1.bam")] == ["contigName", "a"]
    assert "finished: s1.bam with 3 reads and 2 readsWellMapped\n" in capsys.readouterr().err


@pytest.mark.parametrize("words", [[], ["--outputDepth", "/dev/stdout"]])
def test_standard_output(cli, words):
    assert cli(JGI, "s1.bam", "s2.bam", *words).stdout.split("\n")[0].split("\t") == HEADER


def test_missing_folders_are_made():
    assert main([JGI, "--outputDepth", "new/folder/d.txt", "s1.bam"]) == 0
    assert Path("new/folder/d.txt").read_text().startswith("contigName")


def test_weighting_is_ignored_with_a_notice(caplog):
    assert table("--outputDepth d.txt --weightMapQual 1 s1.bam") == table("--outputDepth d.txt s1.bam")
    assert "--weightMapQual has no counterpart" in caplog.text


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--percentIdentity 0.97", "per cent"),
        ("--percentIdentiy 97", "--percentIdentiy"),
        ("--outputGC p.txt", "--outputGC is not supported"),
        ("--showDepth", "--showDepth is not supported"),
        ("missing.bam", "missing.bam"),
        ("contigs.fa", "contigs.fa"),
    ],
)
def test_misuse_fails_and_writes_nothing(capsys, words, named):
    assert main([JGI, "--outputDepth", "d.txt", "s1.bam", *words.split()]) == 1
    assert named in capsys.readouterr().err
    assert not Path("d.txt").exists()


@pytest.mark.skipif(not shutil.which(JGI), reason="MetaBAT is not installed")
@pytest.mark.parametrize("flags", ["", "--noIntraDepthVariance", "--percentIdentity 95 --minMapQual 10"])
def test_agrees_with_metabat(flags):
    contigs = {"a": 3000, "b": 900, "c": 20_000}
    write(Path("x.bam"), contigs, random_reads(contigs, 2000, seed=2))
    subprocess.run([JGI, "--outputDepth", "d.txt", "x.bam", *flags.split()], check=True, capture_output=True)
    expected = np.loadtxt("d.txt", str)
    found = np.array(table(f"--outputDepth d.txt x.bam {flags}"))
    assert found[0].tolist() == expected[0].tolist()
    np.testing.assert_allclose(found[1:, 3:].astype(float), expected[1:, 3:].astype(float), rtol=1e-3)
