"""Depth tables: reads the layout of any usual tool, and writes MetaBAT's."""

import gzip
import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePath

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
    # One file a sample means the same names hundreds of times; they are checked and kept once.
    names = ""
    starts = [0, *range(1, len(sources), _FILES_AT_ONCE)] if sources else []
    for first, end in pairwise([*starts, len(sources)]):
        with Job(threads) as job:
            tables = _core.read_depth_tables(job, sources[first:end], names)
        for source, fields in zip(sources[first:end], tables, strict=True):
            fields.update(names=fields["names"] or names, samples=_samples(source, fields["samples"]))
            yield Columns(source.name, **fields)
        names = tables[-1]["names"]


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
        if draft.suffix == ".gz":
            _compress(draft)


def _compress(path: Path) -> None:
    with path.open("rb") as plain:
        path.unlink()
        # With no name or time in its header, the same table gives the same bytes.
        with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            shutil.copyfileobj(plain, packed, 1 << 20)
