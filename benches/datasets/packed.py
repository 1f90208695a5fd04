"""Sequences stored at two bits a base. Any other letter becomes N, and the runs of N are kept beside them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from datasets.fasta import Record

LETTERS = np.frombuffer(b"ACGT", np.uint8)
UNKNOWN = 4
CODES = np.full(256, UNKNOWN, np.uint8)
CODES[LETTERS] = range(4)
SHIFTS = np.array([6, 4, 2, 0], np.uint8)
FOUR_LETTERS = LETTERS[(np.arange(256, dtype=np.uint8)[:, None] >> SHIFTS) & 3]


def save(path: Path, records: Sequence[Record]) -> None:
    names, sequences = zip(*records, strict=True)
    bases = CODES[np.concatenate(sequences)]
    quads = np.pad(bases & 3, (0, -len(bases) % 4)).reshape(-1, 4)
    np.savez_compressed(
        path,
        names=np.array([name.encode() for name in names]),
        lengths=np.array([len(sequence) for sequence in sequences]),
        gaps=np.flatnonzero(np.diff(bases == UNKNOWN, prepend=False, append=False)).reshape(-1, 2),
        bases=(quads << SHIFTS).sum(axis=1, dtype=np.uint8),
    )


def load(path: Path) -> list[Record]:
    with np.load(path) as stored:
        letters = FOUR_LETTERS[stored["bases"]].reshape(-1)
        for start, stop in stored["gaps"]:
            letters[start:stop] = ord("N")
        sequences = np.split(letters, np.cumsum(stored["lengths"]))[:-1]
        return list(zip((name.decode() for name in stored["names"]), sequences, strict=True))
