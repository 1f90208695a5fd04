"""`mouse-gut`: the bins of the ATLAS tutorial put back together, with its table of median depths."""

import random
from pathlib import Path, PurePosixPath

import numpy as np

from datasets import fasta, set_files
from datasets.repositories import read_source
from datasets.set_files import Contig
from datasets.tsv import Row


def write(sources: list[Row], mirrors: Path, folder: Path) -> None:
    """The first source is the table, with a row for each sample and a column for each contig."""
    table, *bins = sources
    header, *rows = (line.split("\t") for line in read_source(table, mirrors).decode().splitlines())
    rows.sort()
    binned = {
        name: (PurePosixPath(source["source_path"]).name.partition(".")[0], letters)
        for source in bins
        for name, letters in fasta.by_name(read_source(source, mirrors))
    }
    depths = np.array([row[1:] for row in rows], float).T
    contigs = [Contig(*binned[name], median, median) for name, median in zip(header[1:], depths, strict=True)]
    random.Random(1).shuffle(contigs)
    named = {f"c{number}": contig for number, contig in enumerate(contigs)}
    set_files.write(folder, named, [row[0] for row in rows])
