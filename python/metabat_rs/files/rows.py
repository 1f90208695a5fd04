"""Reads delimited text as people save it: compressed or not, with any usual separator and encoding."""

import sys

from metabat_rs import _core
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.jobs import Job


def read_rows(source: Source, limit: int = sys.maxsize) -> list[tuple[int, list[str]]]:
    """The line number and the cells of each row that has any content."""
    with Job(1) as job:
        return _core.read_rows(job, source, limit)


def by_heading(headings: list[str], cells: list[str]) -> dict[str, str]:
    """A row may stop before its last, empty cells."""
    return dict.fromkeys(headings, "") | dict(zip(headings, cells, strict=False))


def read_records(path: StrPath) -> list[dict[str, str]]:
    """For a table whose first row is its header."""
    rows = [cells for _, cells in read_rows(Source.of(path))]
    return [by_heading(rows[0], cells) for cells in rows[1:]]
