"""The three files of a set: contigs.fa, depth.tsv and truth.tsv."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from datasets import fasta

CONTIGS, DEPTH, TRUTH = "contigs.fa", "depth.tsv", "truth.tsv"


class Contig(NamedTuple):
    genome: str
    letters: np.ndarray
    mean: np.ndarray
    """Of the depth in each sample, like `variance`."""
    variance: np.ndarray


def write(folder: Path, contigs: dict[str, Contig], samples: Sequence[str]) -> None:
    fasta.write(folder / CONTIGS, ((name, contig.letters) for name, contig in contigs.items()))
    columns = "".join(f"\t{sample}\t{sample}-var" for sample in samples)
    with (folder / DEPTH).open("w") as depth, (folder / TRUTH).open("w") as truth:
        depth.write(f"contigName\tcontigLen\ttotalAvgDepth{columns}\n")
        for name, (genome, letters, mean, variance) in contigs.items():
            values = (mean.sum(), *np.column_stack([mean, variance]).ravel().tolist())
            depth.write(f"{name}\t{len(letters)}" + "\t%g" * len(values) % values + "\n")
            truth.write(f"{name}\t{genome}\t{len(letters)}\n")
