"""Tables with a header. Lines that start with `#` are comments."""

import csv
from collections.abc import Sequence
from pathlib import Path

SOURCES = Path(__file__).parent / "sources"
Row = dict[str, str]


def read_tsv(path: Path) -> list[Row]:
    with path.open() as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t"))


def write_tsv(path: Path, header: Sequence[str], rows: Sequence[Row]) -> None:
    with path.open("w") as file:
        table = csv.DictWriter(file, header, delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
