"""Many files, in or out, under a low limit on open files."""

import random
import shlex
import subprocess
import sys

import pytest

from alignment_files import Read, write
from test_reads import dna, fastq


def run(folder, words):
    command = f"ulimit -n 64; {shlex.quote(sys.executable)} -m metabat_rs {words} -t 64"
    done = subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("suffix", "word", "count"),
    [
        ("sam", "{}", 40),
        ("bam", "{}", 99),
        ("bam", "<(cat {})", 40),
        ("tsv", "{}", 99),
        ("tsv", "<(cat {})", 40),
        ("fq", "--reads {}", 99),
    ],
)
def test_many_samples(tmp_path, suffix, word, count):
    letters = dna(random.Random(1), 300)
    (tmp_path / "a.fa").write_text(f">a\n{letters}\n")
    paths = [tmp_path / f"s{depth}.{suffix}" for depth in range(1, count + 1)]
    for depth, path in enumerate(paths, 1):
        if suffix in ("sam", "bam"):
            write(path, {"a": 300}, [Read("a", 0, "300M")] * depth)
        else:
            path.write_text(f"a\t{depth}\n" if suffix == "tsv" else fastq([letters] * depth))
    table = run(tmp_path, f"depth --contigs a.fa -o - {' '.join(word.format(path.name) for path in paths)}")
    assert table.splitlines()[1].split("\t")[3::2] == [str(depth) for depth in range(1, count + 1)]


def test_many_bins(tmp_path):
    draw = random.Random(1)
    (tmp_path / "a.fa").write_text("".join(f">c{n}\n{dna(draw, 3000)}\n" for n in range(150)))
    rows = ("\t".join(str(900.5 * (row == column)) for column in range(150)) for row in range(150))
    (tmp_path / "d.tsv").write_text("".join(f"c{n}\t{row}\n" for n, row in enumerate(rows)))
    run(tmp_path, "bin a.fa d.tsv --min-bin-size 1 --gzip -o out")
    bins = len(list((tmp_path / "out/bins").iterdir()))
    assert bins > 64 and len(run(tmp_path, "assess out/bins").splitlines()) == bins + 1
