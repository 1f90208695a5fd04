"""Writes MetaBAT's depth table."""

import gzip
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from metabat_rs import _core
from metabat_rs.arrays import Counts, Flags, Floats
from metabat_rs.files.links_table import stage_links, write_links
from metabat_rs.files.sources import StrPath
from metabat_rs.files.staging import Staging
from metabat_rs.jobs import Job
from metabat_rs.links import Links


class DepthRows(NamedTuple):
    contigs: list[str]
    lengths: Counts | None
    mean: Floats
    variance: Floats | None
    left_out: Flags


def write_depth_table(
    path: StrPath,
    samples: list[str],
    rows: DepthRows,
    links: Links | None,
    links_to: StrPath | bool | None,
    threads: int | None,
) -> None:
    headings = ["contigname"] if rows.lengths is None else ["contigName", "contigLen", "totalAvgDepth"]
    for sample in samples:
        name = re.sub(r'[\x00-\x1f"]', "_", sample.encode(errors="replace").decode())
        headings += [name] if rows.variance is None else [name, f"{name}-var"]
    with Staging() as staging, Job(threads) as job:
        if isinstance(links_to, bool | None):
            links_draft = stage_links(staging, path, links) if links_to else None
        else:
            links_draft = staging.file(links_to)
        draft = staging.file(path)
        _core.write_depth_table(job, draft, "\t".join(headings) + "\n", rows)
        if draft.suffix == ".gz":
            _compress(draft)
        if links_draft:
            write_links(links or Links.of([]), links_draft, draft)


def _compress(path: Path) -> None:
    with path.open("rb") as plain:
        path.unlink()
        # With no name or time in its header, the same table gives the same bytes.
        with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            shutil.copyfileobj(plain, packed, 1 << 20)
