"""FASTA, with each sequence as an array of ASCII letters."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

Record = tuple[str, np.ndarray]


def parse(text: bytes) -> Iterator[Record]:
    """Each whole header, and its sequence in capitals."""
    for record in (b"\n" + text).split(b"\n>")[1:]:
        header, _, lines = record.partition(b"\n")
        yield header.decode(errors="replace"), np.frombuffer(b"".join(lines.split()).upper(), np.uint8)


def by_name(text: bytes) -> list[Record]:
    """A name is the first word of a header."""
    return [(header.split()[0], letters) for header, letters in parse(text)]


def sequences(path: Path) -> list[bytes]:
    return [letters.tobytes() for _, letters in parse(path.read_bytes())]


def write(path: Path, records: Iterable[Record]) -> None:
    """Each sequence takes one line."""
    with path.open("wb") as file:
        for name, letters in records:
            file.write(b">%s\n%s\n" % (name.encode(), letters.tobytes()))
