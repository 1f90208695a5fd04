"""Gathers coverage from any mix of sources, joined by contig name."""

import logging
import os
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.alignments import read_alignments
from metabat_rs.coverage.columns import Columns, name_lines
from metabat_rs.coverage.joining import join
from metabat_rs.coverage.reads import Reads, place_reads
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.coverage.sniffing import is_alignment, sniff_all
from metabat_rs.coverage.tables import read_tables
from metabat_rs.errors import ParameterError
from metabat_rs.sources import StrPath
from metabat_rs.warning_log import carry, keeps_warnings

log = logging.getLogger(__name__)

CoverageSource: TypeAlias = StrPath | Reads | Coverage | NDArray[Any] | tuple[NDArray[Any], NDArray[Any]]
CoverageInput: TypeAlias = CoverageSource | Iterable[CoverageSource] | None


@keeps_warnings
def read_coverage(
    sources: CoverageInput,
    assembly: Assembly | None = None,
    *,
    columns: str | Iterable[str | int] | None = None,
    rules: DepthRules | None = None,
    threads: int | None = None,
) -> Coverage:
    """Join one source or a list of them; with an assembly, the result has its contigs in its order.

    A source is an alignment file or `Reads` (counted by `rules`), a depth table, a `Coverage`, an array
    of mean depths (contigs x samples, in FASTA order) or a tuple of two such, the means and the variances.
    With no source, the depths that the assembler wrote in the assembly's headers are used.
    `columns` chooses the tables' samples, by heading, by number from 1, or by a range such as `"2-5"`.
    """
    choices = [columns] if isinstance(columns, str) else [] if columns is None else list(map(str, columns))
    listed = _listed(sources)
    if not listed and assembly is not None:
        return join(_from_headers(assembly), assembly, threads)
    paths = {at: item for at, item in enumerate(listed) if isinstance(item, str | os.PathLike)}
    files = dict(zip(paths, sniff_all(list(paths.values())), strict=True))
    reads = {at: item for at, item in enumerate(listed) if isinstance(item, Reads)}
    if reads and assembly is None:
        raise ParameterError("depth from reads needs the assembly (--contigs)")
    others = (at for at in range(len(listed)) if at not in files and at not in reads)
    parts = {at: _in_memory(listed[at], assembly) for at in others}
    tables = {at: file for at, file in files.items() if not is_alignment(file)}
    parts.update(zip(tables, read_tables(list(tables.values()), threads, choices), strict=True))
    # Neighbours of a kind are read together, and keep their place among the other sources.
    kinds = [(at in parts, at in reads) for at in range(len(listed))]
    for (is_done, is_reads), group in groupby(range(len(listed)), kinds.__getitem__):
        places = list(group)
        if is_reads and assembly is not None:
            [coverage] = place_reads([reads[at] for at in places], [assembly], rules=rules, threads=threads)
        elif is_done:
            continue
        else:
            coverage = read_alignments([files[at] for at in places], assembly, rules, threads)
        parts[places[0]] = Columns.of_coverage(coverage)
    return join([parts[at] for at in sorted(parts)], assembly, threads)


def _from_headers(assembly: Assembly) -> list[Columns]:
    """Headers serve only if every contig that can be binned has a depth in its own."""
    origin, lacks = assembly.source.name, np.isnan(assembly.header_depths)
    if lacks.all() or lacks[assembly.rows].any():
        log.info("no coverage was given, and the headers do not all hold a depth: using composition alone")
        return []
    log.info("no coverage was given: using the depths in the assembler's headers of %s", origin)
    mean = np.nan_to_num(assembly.header_depths)[:, None]
    return [
        Columns(origin, name_lines(assembly.names), [Sample("header_depth", origin)], mean, missing=lacks)
    ]


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and all(isinstance(half, np.ndarray) for half in item)


def _listed(sources: Any) -> list[Any]:
    if sources is None:
        return []
    is_one = isinstance(sources, str | bytes | Mapping) or hasattr(sources, "__array__") or _is_pair(sources)
    return [sources] if is_one or not isinstance(sources, Iterable) else list(sources)


def _in_memory(item: Any, assembly: Assembly | None) -> Columns:
    if isinstance(item, Coverage):
        carry(item.warnings)
        return Columns.of_coverage(item)
    if not (isinstance(item, np.ndarray) or _is_pair(item)):
        raise ParameterError(
            f"coverage must be a path, Reads, a Coverage or a NumPy array, not {type(item).__name__}"
        )
    if assembly is None:
        raise ParameterError("an array of depths has no contig names, so it needs the assembly")
    mean, variance = item if _is_pair(item) else (item, None)
    return Columns.of_arrays(mean, variance, name_lines(assembly.names))
