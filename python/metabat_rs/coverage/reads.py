"""Depth straight from reads, without a mapper."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Self

import numpy as np

from metabat_rs import _core
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.mates import find_mates
from metabat_rs.coverage.names import require_distinct, unique_names
from metabat_rs.coverage.read_fates import ReadCounts
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.sources import Source, StrPath, file_identity
from metabat_rs.jobs import Job
from metabat_rs.links import Links
from metabat_rs.warning_log import carry, collecting, keeps_warnings

log = logging.getLogger(__name__)

BYTES_PER_BASE = 2
"""What is set aside for each base of an assembly in the index."""
_MAX_INDEX_BASES = 16_000_000_000
_SUFFIXES = re.compile(r"(\.(fq|fastq|fa|fna|fasta))?(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)
_FIRST_MATE = re.compile(r"[._-]R?1(_001)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Reads:
    """One sample's FASTQ or FASTA: single or interleaved reads, or two files of mates."""

    first: StrPath
    second: StrPath | None = None
    name: str | None = None
    """By default the first file's, without its suffixes."""
    more: "tuple[Reads, ...]" = ()
    """Further lanes of the same sample, or its long reads."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `[NAME=]R1[,R2]`. An `=` or a comma in the path of an existing file is part of that path."""
        name, equals, rest = text.partition("=")
        readings: list[tuple[str | None, str]] = [(None, text)]
        if equals and name:
            readings.insert(0, (name, rest))
        found = [(name, files) for name, paths in readings for files in _splits(paths)]
        for label, files in found:
            if all(file == "-" or os.path.lexists(file) for file in files):
                return cls(files[0], files[1] if files[1:] else None, label)
        label, paths = readings[-1 if os.sep in name else 0]
        first, comma, second = paths.partition(",")
        if not first or "," in second or (comma and not second):
            raise ParameterError(f"reads are given as [NAME=]R1[,R2], once for each sample; not {text!r}")
        return cls(first, second or None, label)

    @property
    def files(self) -> list[StrPath]:
        own = [self.first] if self.second is None else [self.first, self.second]
        return own + [file for lane in self.more for file in lane.files]

    @property
    def lanes(self) -> list[tuple[Source, Source | None]]:
        own = (Source.of(self.first), None if self.second is None else Source.of(self.second))
        return [own, *(lane for other in self.more for lane in other.lanes)]

    @property
    def sample(self) -> str:
        stem = "stdin" if self.first == "-" else _SUFFIXES.sub("", PurePath(self.first).name, count=1)
        return self.name or (stem if self.second is None else _FIRST_MATE.sub("", stem)) or "sample"


def _splits(paths: str) -> list[list[str]]:
    return [[paths], *([paths[: comma.start()], paths[comma.end() :]] for comma in re.finditer(",", paths))]


def place_reads(
    reads: Reads | Iterable[Reads],
    assemblies: Iterable[Assembly],
    *,
    rules: DepthRules | None = None,
    memory_gb: float | None = None,
    threads: int | None = None,
) -> list[Coverage]:
    """Every sample's depths on each assembly, the same as that assembly would get alone.

    The reads are read once for as many assemblies as fit in `memory_gb`, or for all if it is None.
    """
    given, assemblies = [reads] if isinstance(reads, Reads) else list(reads), list(assemblies)
    with collecting() as warnings:
        samples = list(as_samples(dict(enumerate(given)), assemblies, threads).values())
    placed = place_samples(samples, assemblies, rules, memory_gb, threads)
    return [replace(coverage, warnings=(*warnings, *coverage.warnings)) for coverage in placed]


def as_samples(
    reads: Mapping[int, Reads], assemblies: Sequence[Assembly], threads: int | None
) -> dict[int, Reads]:
    """Join mates that were given apart, under the earlier one's key, and give each sample its own name."""
    samples = dict(reads)
    singles = {at: sample.first for at, sample in reads.items() if len(sample.files) == 1}
    for keys in find_mates(singles, assemblies, threads):
        one, other = (reads[at] for at in keys)
        files = f"{Source.of(one.first).name} and {Source.of(other.first).name}"
        if one.name and other.name and one.name != other.name:
            log.warning("%s are the mates of one sample, but have two names, so they count as two", files)
            continue
        log.warning("%s are mates, so they count as one sample; give them as --reads R1,R2", files)
        samples[min(keys)] = Reads(one.first, other.first, one.name or other.name)
        del samples[max(keys)]
    require_distinct(sample.name for sample in samples.values())
    unnamed = [Sample(sample.sample, Source.of(sample.first).name) for sample in samples.values()]
    names = unique_names(unnamed, {(s.name, Source.of(s.first).name) for s in samples.values() if s.name})
    return {at: replace(sample, name=name) for (at, sample), name in zip(samples.items(), names, strict=True)}


def place_samples(
    samples: list[Reads],
    assemblies: list[Assembly],
    rules: DepthRules | None,
    memory_gb: float | None,
    threads: int | None,
) -> list[Coverage]:
    """`place_reads`, for what `as_samples` returned."""
    rules = rules or DepthRules()
    require_placeable(rules)
    batches = batches_within([int(assembly.lengths.sum()) for assembly in assemblies], memory_gb)
    with collecting() as shared:
        check_files(samples, rereading=len(batches) > 1)
    files = [sample.lanes for sample in samples]
    coverages = {}
    for batch in batches:
        with Job(threads) as job:
            tables = _core.place_reads(job, [assemblies[at] for at in batch], files, rules)
        for at, table in zip(batch, tables, strict=True):
            coverages[at] = _coverage(table, samples, assemblies[at], len(assemblies) > 1, list(shared))
    return [coverages[at] for at in range(len(assemblies))]


def require_placeable(rules: DepthRules) -> None:
    if rules != replace(rules, min_mapq=0, matches_only=False):
        raise ParameterError("a minimum MAPQ and matches_only apply to alignment files, not to reads")


def batches_within(bases: Sequence[int], memory_gb: float | None) -> list[list[int]]:
    """Pack assemblies of these sizes into few indexes, largest first. One that is too large goes alone."""
    if memory_gb is not None and not memory_gb > 0:
        raise ParameterError(f"the memory budget must be above 0 GB, not {memory_gb:g}")
    capacity = min(_MAX_INDEX_BASES, 1e9 * (memory_gb or np.inf) / BYTES_PER_BASE)
    batches: list[list[int]] = []
    filled: list[int] = []
    for at in sorted(range(len(bases)), key=lambda at: -bases[at]):
        batch = next((n for n, used in enumerate(filled) if used + bases[at] <= capacity), len(batches))
        if batch == len(batches):
            batches.append([])
            filled.append(0)
        batches[batch].append(at)
        filled[batch] += bases[at]
    return [sorted(batch) for batch in batches]


def check_files(samples: Sequence[Reads], rereading: bool) -> None:
    """A mistake in the last sample should not wait for all the others to be read."""
    if len(samples) > _core.MAX_SAMPLES:
        raise InputError(f"{len(samples):,} samples are more than the limit of {_core.MAX_SAMPLES:,}")
    seen: dict[tuple[int, int] | None, int] = {}
    for number, sample in enumerate(samples):
        for source in map(Source.of, sample.files):
            assert isinstance(source.content, Path)
            try:
                source.content.stat()
            except OSError as error:
                raise InputError(f"{source.name}: {error.strerror}") from None
            earlier = seen.get(identity := file_identity(source.content))
            if earlier == number:
                place = "twice for one sample" if sample.more else "as both files of a pair"
                raise InputError(f"{source.name}: is given {place}")
            if (rereading or earlier is not None) and not source.content.is_file():
                raise InputError(f"{source.name}: is needed more than once, so it must be a regular file")
            if earlier is not None:
                log.warning("%s: is given twice, and will count twice", source.name)
            seen[identity] = number


@keeps_warnings
def _coverage(
    table: dict[str, Any], reads: list[Reads], assembly: Assembly, name_assembly: bool, warnings: list[str]
) -> Coverage:
    carry(warnings)
    samples = []
    for given, numbers in zip(reads, table.pop("counts"), strict=True):
        counts, source = ReadCounts(**numbers), Source.of(given.first).name
        samples.append(Sample(given.sample, source, True, True, counts.reads, counts.mapped, counts.kept))
        counts.report(f"{given.sample} on {assembly.source.name}" if name_assembly else given.sample)
    missing = np.zeros(len(assembly), np.bool_)
    table["links"], table["known_variance"] = Links(assembly.names, **table["links"]), table.pop("variance")
    return Coverage(assembly.names, assembly.lengths, samples, missing=missing, **table)
