"""`--pairedContigs` and `metabat1 -p`."""

import shutil
import subprocess

import numpy as np
import pytest

import metabat_rs
from alignment_files import write
from test_read_links import LENGTHS, by_place, random_pairs

JGI = "jgi_summarize_bam_contig_depths"
HEADER = "contigIdx\tcontigIdxMate\tAvgCoverage\n"


@pytest.fixture
def written(cli, tmp_path):
    samples = [by_place(random_pairs(seed, 300)) for seed in (1, 2)]
    paths = [write(tmp_path / f"{number}.bam", LENGTHS, reads) for number, reads in enumerate(samples)]
    done = cli(JGI, "--pairedContigs", tmp_path / "pairs.txt", *paths)
    assert done.stdout == cli(JGI, *paths).stdout
    return samples[0] + samples[1], paths, tmp_path / "pairs.txt"


def test_the_table_matches_a_slow_sum(written):
    reads, _, table = written
    names, depths = list(LENGTHS), np.zeros((4, 4))
    for read in reads:
        if not read.flag & 0x700 and read.tags["NM"] <= 3:
            bases = 100 - read.tags["NM"]
            depths[names.index(read.contig), names.index(read.mate[0])] += bases / LENGTHS[read.contig]
    assert table.read_text().startswith(HEADER)
    assert np.allclose(np.loadtxt(table, skiprows=1), [(*at, x) for at, x in np.ndenumerate(depths)], 1e-5)


@pytest.mark.skipif(not shutil.which("metabat1"), reason="MetaBAT is not installed")
def test_the_table_is_metabats(written, tmp_path):
    _, paths, table = written
    subprocess.run([JGI, "--pairedContigs", tmp_path / "theirs.txt", *paths], check=True, capture_output=True)
    assert table.read_text() == (tmp_path / "theirs.txt").read_text()


def test_bins_take_chains_of_mutually_strong_links(cli, community, tmp_path):
    def bins(*flags, status=0):
        files = "-i", community.contigs, "-a", community.depth, "-o", tmp_path / "bin"
        done = cli("metabat1", *files, "--noAdd", "-m", 5000, "--saveCls", *flags, status=status)
        return done.stderr if status else np.loadtxt(tmp_path / "bin", int, usecols=1)

    before = bins()
    one, other = np.flatnonzero(before == 1), np.flatnonzero(before == 2)
    free = np.flatnonzero(metabat_rs.read_assembly(community.contigs).lengths < 5000)
    chain, between = (
        [(one[0], free[0], 5), (free[0], free[1], 5)],
        [(one[1], free[2], 5), (other[0], free[2], 5)],
    )
    fork = [(one[2], free[3], 31), (one[2], free[4], 30), (one[2], free[5], 3)]
    rows = [row for a, b, x in chain + between + fork for row in [(a, b, x), (b, a, x)]] + [
        (one[3], free[6], 9)
    ]
    table = tmp_path / "pairs.txt"
    table.write_text(HEADER + "".join(f"{a}\t{b}\t{x}\n" for a, b, x in rows))
    after = bins("-p", table)
    assert np.flatnonzero(after != before).tolist() == free[[0, 1, 3]].tolist()
    assert (after[free[[0, 1, 3]]] == 1).all()

    for row, message in ("0\t99999\t1\n", "it numbers 100,000 contigs"), ("0\t1\n", "line 2: expected"):
        table.write_text(HEADER + row)
        assert message in bins("-p", table, status=1)
