"""Depth tables: reads the layout of any usual tool, and writes MetaBAT's."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from metabat_rs import _core
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.columns import Columns
from metabat_rs.jobs import Job
from metabat_rs.outputs.staging import staged_file
from metabat_rs.sources import Source, StrPath

_FILES_AT_ONCE = 32
_SUFFIXES = re.compile(r"(\.(tsv|csv|txt|tab))?(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)


def read_tables(sources: Sequence[Source], threads: int | None) -> Iterator[Columns]:
    names = ""
    for first in range(0, len(sources), _FILES_AT_ONCE):
        batch = sources[first : first + _FILES_AT_ONCE]
        with Job(threads) as job:
            tables = _core.read_depth_tables(job, batch)
        for source, fields in zip(batch, tables, strict=True):
            # One file a sample means the same names hundreds of times; keep them once.
            names = names if fields["names"] == names else fields["names"]
            yield Columns(
                source.name, **fields | {"names": names, "samples": _samples(source, fields["samples"])}
            )


def _samples(source: Source, headings: list[str]) -> list[Sample]:
    """A sample without a heading is named after its file."""
    stem = _SUFFIXES.sub("", PurePath(source.name).name, count=1) or "sample"
    return [
        Sample(heading or (f"{stem}_{number}" if len(headings) > 1 else stem), source.name)
        for number, heading in enumerate(headings, 1)
    ]


def write_table(coverage: Coverage, path: StrPath, variance: bool, threads: int | None) -> None:
    columns = Columns.of_coverage(coverage)
    lengths = None if coverage.lengths is None else np.ascontiguousarray(coverage.lengths, np.int64)
    headings = ["contigname"] if lengths is None else ["contigName", "contigLen", "totalAvgDepth"]
    for sample in coverage.samples:
        name = re.sub(r'[\x00-\x1f"]', "_", sample.name.encode(errors="replace").decode())
        headings += [name, f"{name}-var"] if variance else [name]
    unlisted = np.array(coverage.missing, np.bool_)
    unlisted[unlisted] = ~columns.mean[unlisted].any(axis=1)
    rows = (coverage.contigs, lengths, columns.mean, columns.variance if variance else None, unlisted)
    with staged_file(path) as draft, Job(threads) as job:
        _core.write_depth_table(job, draft, "\t".join(headings) + "\n", rows)
