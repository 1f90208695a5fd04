"""The file of links that stands beside a depth table, and holds that table's digest."""

import logging
import os
import re
from pathlib import Path

import numpy as np

from metabat_rs import _core
from metabat_rs.errors import OutputError
from metabat_rs.files.formats import first_bytes
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.files.staging import Staging, is_stream
from metabat_rs.files.table import write_tsv
from metabat_rs.jobs import Job
from metabat_rs.links import LinkKind, Links

log = logging.getLogger(__name__)

SUFFIX = ".links"
_COMPRESSED = re.compile(r"\.(gz|bgz|bz2|xz|zst)$", re.IGNORECASE)
_HEADINGS = ("contig", "end", "other_contig", "other_end", "kind", "support")


def links_path(table: StrPath) -> Path:
    """The same before and after the table is compressed."""
    return Path(_COMPRESSED.sub("", os.fspath(table)) + SUFFIX)


def is_links_file(path: StrPath) -> bool:
    return first_bytes(path).startswith(b"#depth_table")


def stage_links(staging: Staging, table: StrPath, links: Links | None) -> Path | None:
    """The draft for the links of the depth table `table`, if it gets any. An earlier table's go."""
    path = links_path(table)
    if is_stream(table):
        if links:
            log.info("the links between contigs are not saved, since the table does not go to a file")
    elif not links:
        if is_links_file(path):
            staging.remove(path)
    elif path.exists() and not is_links_file(path):
        raise OutputError(f"cannot write {path}: it is not a file of links; move it or name another output")
    else:
        return staging.file(path)
    return None


def write_links(links: Links, path: Path, table: Path) -> None:
    """`table` is the finished depth table."""
    with Job(1) as job:
        digest = _core.digest_table(job, Source.of(table))
    contigs, sides = np.array(links.contigs, object), np.array(["start", "end"], object)
    kinds = np.array([kind.name.lower() for kind in LinkKind], object)
    ends = (column for end in links.ends.T for column in (contigs[end // 2], sides[end % 2]))
    columns = dict(zip(_HEADINGS, (*ends, kinds[links.kinds], links.support), strict=True))
    write_tsv(columns, path, f"#depth_table\t{digest}\n#links\t{len(links)}\n" + "\t".join(_HEADINGS) + "\n")


def read_links_beside(table: StrPath, threads: int | None) -> Links | None:
    """The links that were saved with this very table. Workflows give a job symbolic links to its files."""
    source = Source.of(table)
    if os.fspath(table) == "-" or not os.path.isfile(table):  # noqa: PTH113
        return None
    places = (links_path(place) for place in (table, os.path.realpath(table)))
    path = next(filter(os.path.isfile, places), None)
    if path is None:
        return None
    if not is_links_file(path):
        log.warning("%s: is not used, since it does not start as a file of links does", path)
        return None
    with Job(threads) as job:
        digest, names, arrays = _core.read_links(job, Source.of(path))
        is_own = digest == _core.digest_table(job, source)
    if not is_own:
        log.warning("%s: is not used, since it was saved with another table than %s", path, source.name)
        return None
    links = Links(names.split("\n")[:-1], **arrays)
    log.info("%s: links: %s", path, links.describe())
    return links
