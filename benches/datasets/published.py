"""Put a study's published bins back together as one assembly, from a git copy of its repository."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from datasets import fasta, set_files
from datasets.repositories import Commit
from datasets.set_files import Contig
from datasets.tsv import Row, read_tsv

SHORTEST = 1000
LARGEST_FILE = 4 << 20  # the recorded figures are for the bins whose files are smaller
BASES_PER_KMER = 150 / 96  # SPAdes counts k-mers; this takes reads of 150 bases and k = 55


def studies(data: Path) -> dict[str, Row]:
    return {row["name"]: row for row in read_tsv(data / "assemblies" / "published.tsv")}


def stated_depths(header: str) -> np.ndarray:
    if stated := re.search(r"sample_depths=(\S+)", header):
        return np.array([float(depth) for depth in stated[1].split(",")])
    if stated := re.search(r"_cov_(\d+(?:\.\d+)?)", header):
        return np.array([float(stated[1]) * BASES_PER_KMER])
    raise SystemExit(f"the header of {header} states no depth")


def records(study: Row, mirrors: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each contig's bin, header and letters."""
    commit = Commit.find(study["repo"], study["commit"], mirrors)
    for path, name in commit.matching(study["bins"]).items():
        # A copy may leave out the large files, since they are not used.
        if 0 < (commit.size(path) or 0) < LARGEST_FILE:
            contigs = fasta.parse(commit.read(path))
            yield from ((name, header, letters) for header, letters in contigs if len(letters) >= SHORTEST)


def write(study: Row, mirrors: Path, folder: Path) -> None:
    """Longest first and under neutral names, so that nothing gives the labels away."""
    contigs = []
    for name, header, letters in records(study, mirrors):
        depths = stated_depths(header)
        contigs.append(Contig(name, letters, depths, depths))
    contigs.sort(key=lambda contig: (-len(contig.letters), contig.letters[:50].tobytes()))
    samples = [f"s{sample + 1}" for sample in range(len(contigs[0].mean))]
    set_files.write(folder, {f"c{number}": contig for number, contig in enumerate(contigs)}, samples)
