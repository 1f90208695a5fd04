"""Finds the two files of a pair among files of reads that were given as samples of their own."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from metabat_rs import _core
from metabat_rs.assembly import Assembly
from metabat_rs.coverage.read_fates import ReadCounts
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.files.sources import Source, StrPath, file_identity
from metabat_rs.jobs import Job

log = logging.getLogger(__name__)

_READS = 1000
_FEWEST_PLACED = 5
_MATE_IN_FILE_NAME = re.compile(r"(.*[._-]|)(R|read|)[12]([._-].*|)", re.IGNORECASE)
# `x/1`, Illumina's `x 1:N:0`, and the SRA toolkit's `SRR1.7.1`.
_MATE_IN_HEADER = re.compile(rb"(\S+)(?:/| (?=\d:[YN]:))([123])\b|([SED]RR\d+\.\d+)\.([123])\b|(\S*)()")


@dataclass(frozen=True)
class _Start:
    """A file's first reads."""

    path: StrPath
    fragments: tuple[bytes, ...]
    """Their names, without what tells the mates apart."""
    mate: bytes
    """The number that the first header gives its read, if any."""
    fasta: Source

    @classmethod
    def of(cls, path: StrPath, job: Job) -> Self:
        source = Source.of(path)
        reads = _core.first_reads(job, source, _READS)
        parts = [_fragment_and_mate(header) for header, _ in reads]
        fasta = b"".join(b">%d\n%s\n" % (number, letters) for number, (_, letters) in enumerate(reads))
        fragments = tuple(fragment for fragment, _ in parts)
        return cls(path, fragments, parts[0][1] if parts else b"", Source(source.name, fasta))


def _fragment_and_mate(header: bytes) -> tuple[bytes, bytes]:
    match = _MATE_IN_HEADER.match(header)
    assert match
    fragment, mate = (group for group in match.groups() if group is not None)
    return fragment, mate


def find_mates(
    files: Mapping[int, StrPath], assemblies: Sequence[Assembly], threads: int | None
) -> list[tuple[int, int]]:
    """The keys of each pair's first and second file. Pipes cannot be looked into, and are passed over."""
    files = {at: path for at, path in files.items() if path != "-" and os.path.isfile(path)}  # noqa: PTH113
    if len(files) < 2:
        return []
    with Job(1) as job:
        starts = {at: _Start.of(path, job) for at, path in files.items()}
    sure: list[tuple[int, int]] = []
    unsure: list[tuple[int, int]] = []
    for first, second in _candidates(starts):
        one, other = starts[first], starts[second]
        says_mate = one.mate != other.mate or _pattern(one.path)[1]
        is_sure = says_mate and _pattern(one.path) == _pattern(other.path)
        (sure if is_sure else unsure).append((first, second))
    # Simulated and renamed reads share their names between samples, so the assembly has to decide.
    verdicts = _lie_as_mates([(starts[a].fasta, starts[b].fasta) for a, b in unsure], assemblies, threads)
    pairs = sure + [pair for pair, are_mates in zip(unsure, verdicts, strict=True) if are_mates]
    paired = {at for pair in pairs for at in pair}
    _warn_of_broken_pairs([start for at, start in starts.items() if at not in paired])
    return pairs


def _pattern(path: StrPath) -> tuple[str, ...]:
    """What comes before the mate's number in a file's name, the `R` if there is one, and the rest."""
    match = _MATE_IN_FILE_NAME.fullmatch(PurePath(path).name)
    if not match:
        return os.fspath(path), "", ""
    return os.path.join(PurePath(path).parent, match[1]), match[2], match[3]  # noqa: PTH118


def _candidates(starts: Mapping[int, _Start]) -> Iterable[tuple[int, int]]:
    """Files whose reads have the same names: first those with matching file names, then any two left."""
    left = sorted(starts, key=lambda at: (starts[at].mate, os.fspath(starts[at].path)))
    for by_file_name in True, False:
        groups = defaultdict(list)
        for at in left:
            groups[starts[at].fragments, _pattern(starts[at].path) if by_file_name else ()].append(at)
        for first, second in (group for group in groups.values() if len(group) == 2):
            one, other = starts[first], starts[second]
            is_same_mate = (one.mate and one.mate == other.mate) or file_identity(one.path) == file_identity(
                other.path
            )
            if one.fragments and not is_same_mate:
                left.remove(first)
                left.remove(second)
                yield first, second


def _lie_as_mates(
    pairs: list[tuple[Source, Source]], assemblies: Sequence[Assembly], threads: int | None
) -> list[bool]:
    if not (pairs and assemblies):
        return [False] * len(pairs)
    largest = max(assemblies, key=lambda assembly: int(assembly.lengths.sum()))
    with Job(threads) as job:
        [table] = _core.place_reads(job, [largest], [[pair] for pair in pairs], DepthRules())
    counts = [ReadCounts(**fields) for fields in table["counts"]]
    return [2 * found.proper_pairs >= found.placed_pairs >= _FEWEST_PLACED for found in counts]


def _warn_of_broken_pairs(starts: list[_Start]) -> None:
    seen: dict[tuple[str, ...], _Start] = {}
    for start in starts:
        other = seen.setdefault(_pattern(start.path), start)
        says_mate = start.mate != other.mate or _pattern(start.path)[1]
        if says_mate and os.fspath(other.path) != os.fspath(start.path):
            log.warning(
                "%s and %s look like the mates of one sample, but their reads are not in step, so they count "
                "as two samples; to make them one, join the files with cat",
                *(other.fasta.name, start.fasta.name),
            )
