"""Reads depth tables in the layout of any usual tool."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

import numpy as np

from metabat_rs import _core
from metabat_rs.arrays import name_lines
from metabat_rs.coverage import Sample
from metabat_rs.coverage.columns import Columns, Heading, listing
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.sources import Source
from metabat_rs.jobs import Job

log = logging.getLogger(__name__)

_FILES_AT_ONCE = 32
_TOTAL_ROWS = {"*", "total", "total_region"}
_SUFFIXES = re.compile(r"(\.(tsv|csv|txt|tab))?(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)


def read_tables(
    sources: Sequence[Source], threads: int | None, columns: Sequence[str] = ()
) -> Iterator[Columns]:
    # One file a sample means the same names hundreds of times; they are checked and kept once.
    names = ""
    starts = [0, *range(1, len(sources), _FILES_AT_ONCE)] if sources else []
    is_found = np.zeros(len(columns), np.bool_)
    unread: dict[str, None] = {}
    for first, end in pairwise([*starts, len(sources)]):
        with Job(threads) as job:
            tables = _core.read_depth_tables(job, sources[first:end], names, columns)
        for source, fields in zip(sources[first:end], tables, strict=True):
            is_found |= np.array(fields.pop("choices_found"), np.bool_)
            unread.update(dict.fromkeys(fields.pop("unread")))
            headings = [
                Heading(text, number, unit, bool(columns)) for text, number, unit in fields["samples"]
            ]
            fields.update(names=fields["names"] or names, samples=_samples(source, headings))
            yield _without_totals(Columns(source.name, headings=headings, **fields))
        names = tables[-1]["names"]
    if not is_found.all():
        raise ParameterError(f"--columns: no depth table has a column {columns[int(is_found.argmin())]!r}")
    unread.pop("totalAvgDepth", None)
    if unread:
        log.info("columns that are not samples: %s", listing(list(unread)))


def _samples(source: Source, headings: list[Heading]) -> list[Sample]:
    """A sample without a heading is named after its file."""
    stem = _SUFFIXES.sub("", PurePath(source.name).name, count=1) or "sample"
    return [
        Sample(
            heading.text or (f"{stem}_{number}" if len(headings) > 1 else stem),
            source.name,
            is_relative=heading.unit == "Relative",
        )
        for number, heading in enumerate(headings, 1)
    ]


def _without_totals(table: Columns) -> Columns:
    """Drop mosdepth's rows of regions and totals, and the `*` row of `samtools idxstats`."""
    last = table.names[table.names.rfind("\n", 0, -1) + 1 : -1].lower()
    if last not in _TOTAL_ROWS:
        return table
    names = table.names.split("\n")[:-1]
    rows = [
        row
        for row, name in enumerate(names)
        if name.lower() not in _TOTAL_ROWS and name != f"{names[row - 1]}_region"
    ]
    if not rows:
        raise InputError(f"{table.origin}: the table has a row of totals but no contigs")
    table = replace(
        table,
        names=name_lines([names[row] for row in rows]),
        mean=table.mean[rows],
        variance=None if table.variance is None else table.variance[rows],
        lengths=None if table.lengths is None else table.lengths[rows],
        ends_abruptly=False,
        is_complete=True,
    )
    is_idxstats = last == "*" and [heading.number for heading in table.headings] == [2, 3, 4]
    return _read_idxstats(table) if is_idxstats and table.lengths is None else table


def _read_idxstats(table: Columns) -> Columns:
    """Its columns are the length, and the mapped and the unmapped reads."""
    lengths = table.mean[:, 0].astype(np.int64)
    mapped = table.of_samples(np.array([False, True, False]))
    return replace(
        mapped,
        samples=[replace(mapped.samples[0], name=mapped.samples[0].name.removesuffix("_2"))],
        headings=[replace(mapped.headings[0], unit="Reads")],
        # Larger lengths were rounded when they were read as depths.
        lengths=lengths if lengths.max() <= 1 << 24 else None,
    )
