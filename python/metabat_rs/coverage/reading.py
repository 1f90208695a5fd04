"""Gathers coverage from any mix of sources, joined by contig name."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from metabat_rs.arrays import name_lines
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.alignments import read_alignments
from metabat_rs.coverage.columns import Columns
from metabat_rs.coverage.frames import Frame, as_table, is_frame
from metabat_rs.coverage.joining import join
from metabat_rs.coverage.names import SampleFile, as_named, require_distinct, unique_names
from metabat_rs.coverage.reads import Reads, as_samples, place_samples
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.coverage.sniffing import check_repeats, is_alignment, sniff
from metabat_rs.coverage.tables import read_tables
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.links_table import SUFFIX, is_links_file, links_path, read_links_beside
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.jobs import spare_descriptors
from metabat_rs.warning_log import carry, keeps_warnings

log = logging.getLogger(__name__)

# The pipe, both ends of the one that replays its start, and one to spare for the reader.
_DESCRIPTORS_PER_PIPE = 4

CoverageSource: TypeAlias = (
    StrPath | Reads | Coverage | Frame | NDArray[Any] | tuple[NDArray[Any], NDArray[Any]]
)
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

    A source is an alignment file or `Reads` (counted by `rules`), a depth table, a `Coverage`, a pandas
    or polars frame with the contigs' names, an array of mean depths (contigs x samples, in FASTA order)
    or a tuple of two such, the means and the variances.
    `NAME=FILE`, or a `SampleFile`, names a file's sample.
    With no source, the depths that the assembler wrote in the assembly's headers are used.
    `columns` chooses the tables' samples, by heading, by number from 1, or by a range such as `"2-5"`.
    """
    choices = [columns] if isinstance(columns, str) else [] if columns is None else list(map(str, columns))
    listed = _listed(sources)
    if not listed and assembly is not None:
        return join(_from_headers(assembly), assembly, threads)
    items = dict(enumerate(SampleFile.parse(item) if isinstance(item, str) else item for item in listed))
    items = _without_links_files(items)
    check_repeats([item for item in items.values() if isinstance(item, os.PathLike)])
    named = [item for item in items.values() if isinstance(item, SampleFile | Reads) and item.name]
    if reads := {at: item for at, item in items.items() if isinstance(item, Reads)}:
        if assembly is None:
            raise ParameterError("depth from reads needs the assembly (--contigs)")
        items = {at: items[at] for at in items.keys() - reads} | as_samples(reads, [assembly], threads)
    names = [item.name for item in named]
    require_distinct(i.name for i in items.values() if isinstance(i, SampleFile | Reads) and i.name in names)
    ordered = [items[at] for at in sorted(items)]
    parts = [part for wave in _waves(ordered) for part in _read(wave, assembly, choices, rules, threads)]
    given = {
        (i.name, Source.of(path).name) for i in named for path in (i.files if isinstance(i, Reads) else [i])
    }
    unique = iter(unique_names([sample for part in parts for sample in part.samples], given))
    for part in parts:
        part.samples = [replace(sample, name=next(unique)) for sample in part.samples]
    return join(parts, assembly, threads)


def _without_links_files(items: dict[int, Any]) -> dict[int, Any]:
    """A pattern such as `depths/*` also matches the tables' links, which are read with their tables."""
    paths = {at: item for at, item in items.items() if isinstance(item, os.PathLike)}
    extra = {at for at, path in paths.items() if os.fspath(path).endswith(SUFFIX) and is_links_file(path)}
    expected = {links_path(path) for path in paths.values()} if extra else set()
    for at in sorted(extra):
        if Path(paths[at]) not in expected:
            raise InputError(f"{os.fspath(paths[at])}: holds links; give their depth table instead")
    return {at: item for at, item in items.items() if at not in extra}


def _waves(items: list[Any]) -> Iterator[list[Any]]:
    """A pipe stays open from its first bytes until it is read, so only so many are taken on together."""
    most = max(1, spare_descriptors() // _DESCRIPTORS_PER_PIPE - 1)
    paths = ((at, item) for at, item in enumerate(items) if isinstance(item, os.PathLike))
    pipes = [at for at, path in paths if not os.path.isfile(path)]  # noqa: PTH113
    for start, end in pairwise([0, *pipes[most::most], len(items)]):
        yield items[start:end]


def _read(
    listed: list[Any],
    assembly: Assembly | None,
    choices: list[str],
    rules: DepthRules | None,
    threads: int | None,
) -> list[Columns]:
    files = {at: sniff(item) for at, item in enumerate(listed) if isinstance(item, os.PathLike)}
    reads = {at: item for at, item in enumerate(listed) if isinstance(item, Reads)}
    frames = {at: as_table(item) for at, item in enumerate(listed) if is_frame(item)}
    others = (at for at in range(len(listed)) if at not in files and at not in reads and at not in frames)
    parts = {at: _in_memory(listed[at], assembly) for at in others}
    tables = {at: file for at, file in files.items() if not is_alignment(file)}
    texts = {**tables, **frames}
    parts.update(zip(texts, read_tables(list(texts.values()), threads, choices), strict=True))
    for at in tables:
        parts[at].samples = as_named(listed[at], parts[at].samples)
        parts[at].links = read_links_beside(listed[at], threads)
    # Neighbours of a kind are read together, and keep their place among the other sources.
    kinds = [(at in parts, at in reads) for at in range(len(listed))]
    for (is_done, is_reads), group in groupby(range(len(listed)), kinds.__getitem__):
        places = list(group)
        if is_reads and assembly is not None:
            [coverage] = place_samples([reads[at] for at in places], [assembly], rules, None, threads)
        elif is_done:
            continue
        else:
            coverage = read_alignments([files[at] for at in places], assembly, rules, threads)
        samples = [as_named(listed[at], [one])[0] for at, one in zip(places, coverage.samples, strict=True)]
        parts[places[0]] = Columns.of_coverage(replace(coverage, samples=samples))
    return [parts[at] for at in sorted(parts)]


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
            f"coverage must be a path, Reads, a Coverage, a data frame or an array, not {type(item).__name__}"
        )
    if assembly is None:
        raise ParameterError("an array of depths has no contig names, so it needs the assembly")
    mean, variance = item if _is_pair(item) else (item, None)
    return Columns.of_arrays(mean, variance, name_lines(assembly.names))
