"""Paired reads of an uneven community, for a real assembler to build a set from.

Each genome gets a replication gradient and each sample a GC bias. A third of the genomes
also carry a minor strain (clustered SNPs, lost islands) whose share differs by sample.
"""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
from numpy.random import Generator

from datasets.packed import CODES, LETTERS, UNKNOWN

READ, WINDOW = 150, 250
ERROR_RATE = 0.002
# Of a genome's depth, summed over the samples.
MEDIAN, LOG_SPREAD, LEAST, MOST = 4, 1.0, 1.5, 30
Mates = Sequence[BinaryIO]


def minor_strain(rng: Generator, bases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strain's bases, and whether it has each window."""
    blocks = len(bases) // 5000 + 1
    rate = rng.uniform(0.002, 0.01) * rng.gamma(0.3, 1 / 0.3, blocks)
    hit = rng.random(len(bases)) < np.repeat(rate, 5000)[: len(bases)]
    other = bases.copy()
    other[hit] = (other[hit] + rng.integers(1, 4, hit.sum())) % 4
    kept = np.repeat(rng.random(blocks // 4 + 1) > 0.08, 20000 // WINDOW)
    return other, kept[: len(bases) // WINDOW]


def write_pairs(
    rng: Generator, files: Mates, bases: np.ndarray, ends: np.ndarray, depths: np.ndarray
) -> None:
    """`depths` are those of the windows. No pair crosses one of the replicons' `ends`."""
    counts = rng.poisson(depths * WINDOW / (2 * READ))
    start = np.repeat(np.arange(len(depths)) * WINDOW, counts) + rng.integers(0, WINDOW, counts.sum())
    stop = start + np.maximum(READ, rng.normal(350, 50, len(start)).astype(int))
    inside = stop <= ends[np.searchsorted(ends, start, side="right")]
    start, stop = start[inside], stop[inside]
    view = np.lib.stride_tricks.sliding_window_view(bases, READ)
    for file, reads in zip(files, (view[start], 3 - view[stop - READ][:, ::-1]), strict=True):
        flat = np.ascontiguousarray(reads).reshape(-1)
        wrong = rng.integers(0, max(1, flat.size), int(flat.size * ERROR_RATE))
        flat[wrong] = (flat[wrong] + rng.integers(1, 4, len(wrong))) % 4
        append_fasta(file, LETTERS[flat].reshape(-1, READ))


def append_fasta(file: BinaryIO, reads: np.ndarray) -> None:
    """Reads are named by their place in the file, in nine digits."""
    text = np.full((len(reads), READ + 12), ord("\n"), np.uint8)
    numbers = file.tell() // text.shape[1] + np.arange(len(reads))
    text[:, 0] = ord(">")
    text[:, 1:10] = numbers[:, None] // 10 ** np.arange(8, -1, -1) % 10 + ord("0")
    text[:, 11:-1] = reads
    file.write(text.tobytes())


def sequence(genomes: Iterable[list[np.ndarray]], samples: Sequence[Mates], seed: int) -> None:
    """Write reads of each genome's replicons to the two files of each sample."""
    rng = np.random.default_rng(seed)
    gc_slopes = rng.normal(0.6, 0.5, len(samples))
    for replicons in genomes:
        known = [codes[codes != UNKNOWN] for codes in (CODES[letters] for letters in replicons)]
        bases, ends = np.concatenate(known), np.cumsum([len(codes) for codes in known])
        windows = len(bases) // WINDOW
        gc = np.isin(bases[: windows * WINDOW], (1, 2)).reshape(-1, WINDOW).mean(1)
        origin = np.abs(np.arange(windows) / windows - 0.5) * 2 - 0.5
        total = np.clip(rng.lognormal(np.log(MEDIAN), LOG_SPREAD), LEAST, MOST)
        shares = rng.lognormal(0, 0.9, len(samples))
        growth = rng.uniform(0.05, 0.5)
        strain = minor_strain(rng, bases) if rng.random() < 1 / 3 else None
        for files, gc_slope, depth in zip(samples, gc_slopes, total * shares / shares.sum(), strict=True):
            bias = np.exp(gc_slope * (gc - gc.mean()) + growth * rng.lognormal(0, 0.25) * origin)
            minor = rng.beta(1.5, 4) if strain else 0
            write_pairs(rng, files, bases, ends, depth * bias * (1 - minor))
            if strain:
                write_pairs(rng, files, strain[0], ends, depth * bias * minor * strain[1])
