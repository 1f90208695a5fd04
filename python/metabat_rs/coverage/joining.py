"""Joins coverage sources by contig name, and refuses those of another assembly."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Doubles, Flags, Floats, Labels, name_lines
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.columns import Columns, listing
from metabat_rs.coverage.counts import to_depths
from metabat_rs.coverage.gaps import zero_rows
from metabat_rs.coverage.pieces import merge_pieces
from metabat_rs.coverage.variance import any_by_column
from metabat_rs.coverage.vetting import vet
from metabat_rs.errors import InputError
from metabat_rs.jobs import Job
from metabat_rs.links import Links

log = logging.getLogger(__name__)

_UNKNOWN = -1


@dataclass(eq=False)
class _JoinedRows:
    """The rows of the result."""

    origin: str
    names: list[str]
    lines: str
    lengths: Counts
    shortest_wanted: int = 0


def join(parts: list[Columns], assembly: Assembly | None, threads: int | None) -> Coverage:
    """Rows follow the assembly, or else the order in which the sources first name them."""
    width = sum(len(part.samples) for part in parts)
    if width > _core.MAX_SAMPLES:
        raise InputError(f"{width:,} samples are more than the limit of {_core.MAX_SAMPLES:,}")
    with Job(threads) as job:
        contigs = _union(parts, job) if assembly is None else _of_assembly(assembly)
        links = Links.gathered((part.links for part in parts), contigs.names, threads)
        if assembly is not None:
            parts = [merge_pieces(part, contigs.lines, contigs.lengths, job) for part in parts]
        located = {id(part.names): part.names for part in parts}
        positions = {key: _locate(contigs, names, job) for key, names in located.items()}
        rows = [positions[id(part.names)] for part in parts]
        for part, found in zip(parts, rows, strict=True):
            _compare(part, found, contigs)
        gc = None if assembly is None else assembly.gc
        parts = _with_depths_only(parts, rows, contigs, gc)
        order = _fullest_order(parts, rows) if assembly is None else np.arange(len(assembly))
        zeros = zero_rows(parts, rows, contigs.names, contigs.lengths, gc, order)
        missing = np.zeros(len(contigs.names), np.bool_)
        for part, found, is_zero in zip(parts, rows, zeros, strict=True):
            missing |= _lacking(part, found, is_zero, contigs)
        mean = _side_by_side([part.mean for part in parts], parts, rows, len(missing), job)
        variances = [part.variance for part in parts]
        is_stated = any(matrix is not None for matrix in variances)
        variance = _side_by_side(variances, parts, rows, len(missing), job) if is_stated else None
    samples = [sample for part in parts for sample in part.samples]
    if samples:
        log.info("samples (%d): %s", len(samples), listing([sample.name for sample in samples], 500))
    has_depth = any_by_column(mean)
    stated = np.array([part.variance is not None for part in parts for _ in part.samples], np.bool_)
    # Alignments really can give no variance: every base of a contig has the same depth.
    measured = np.array([sample.computed and sample.has_variance for sample in samples], np.bool_)
    lacking = ~stated
    if variance is not None:
        lacking |= has_depth & ~measured & ~any_by_column(variance)
    for column in np.flatnonzero(lacking).tolist():
        samples[column] = replace(samples[column], has_variance=False)
    if len(missing):
        _warn_of_empty(samples, has_depth)
    lengths = None if (contigs.lengths == _UNKNOWN).any() else contigs.lengths
    return Coverage(contigs.names, lengths, samples, mean, variance, missing, links=links or None)


def _of_assembly(assembly: Assembly) -> _JoinedRows:
    lines = name_lines(assembly.names)
    return _JoinedRows(assembly.source.name, assembly.names, lines, assembly.lengths, assembly.min_length)


def _union(parts: list[Columns], job: Job) -> _JoinedRows:
    lines = parts[0].names if parts else ""
    for part in parts:
        if part.names != lines:
            is_new = _core.locate_names(job, part.names, lines) < 0
            if is_new.size and is_new.all() and lines:
                raise _no_match(part, parts[0].origin, lines)
            if is_new.any():
                lines += name_lines(np.array(part.names.split("\n")[:-1], object)[is_new].tolist())
    names = lines.split("\n")[:-1]
    origin = parts[0].origin if len(parts) == 2 else "the other coverage files"
    return _JoinedRows(origin, names, lines, np.full(len(names), _UNKNOWN, np.int64))


def _locate(contigs: _JoinedRows, names: str, job: Job) -> Labels | None:
    """Each contig's row among `names`, or -1; None if they are the same list."""
    return None if names == contigs.lines else _core.locate_names(job, contigs.lines, names)


def _no_match(part: Columns, other: str, other_names: str) -> InputError:
    ours, theirs = (names[: names.find("\n")] for names in (part.names, other_names))
    return InputError(
        f"{part.origin}: none of its contigs is in {other}: "
        f"it has names such as {ours!r}, and the other such as {theirs!r}"
    )


def _compare(part: Columns, rows: Labels | None, contigs: _JoinedRows) -> None:
    """Check a source against the contigs."""
    listed, found = _matches(rows, contigs)
    if contigs.names and not listed.size:
        raise _no_match(part, contigs.origin, contigs.lines)
    if part.lengths is not None:
        _check_lengths(part.origin, part.lengths[found], listed, contigs)
    if part.ends_abruptly and len(listed) < len(contigs.names):
        _check_end(part.origin, listed, contigs)
    if extra := len(part.mean) - len(listed):
        log.warning(
            "%s: ignoring %s rows of contigs that are not in %s", part.origin, f"{extra:,}", contigs.origin
        )


def _matches(rows: Labels | None, contigs: _JoinedRows) -> tuple[Counts, Counts]:
    """The contigs that a source lists, and their rows in it."""
    if rows is None:
        return (np.arange(len(contigs.names)),) * 2
    listed = np.flatnonzero(rows >= 0)
    return listed, rows[listed].astype(np.int64)


def _with_depths_only(
    parts: list[Columns], rows: list[Labels | None], contigs: _JoinedRows, gc: Doubles | None
) -> list[Columns]:
    """Hold the tables' values against what is known of the contigs."""

    def by_row(values: NDArray[Any], at: int) -> NDArray[Any]:
        if rows[at] is None:
            return values
        listed, found = _matches(rows[at], contigs)
        moved = np.full(len(parts[at].mean), _UNKNOWN, values.dtype)
        moved[found] = values[listed]
        return moved

    lengths = {at: by_row(contigs.lengths, at) for at, part in enumerate(parts) if part.headings}
    vetted = [vet(parts[at], known, None if gc is None else by_row(gc, at)) for at, known in lengths.items()]
    tables = dict(zip(lengths, to_depths(vetted, list(lengths.values())), strict=True))
    return [tables.get(at, part) for at, part in enumerate(parts)]


def _fullest_order(parts: list[Columns], rows: list[Labels | None]) -> Counts:
    """The contigs of the source that lists the most, in its order."""
    if not parts:
        return np.arange(0)
    part, found = max(zip(parts, rows, strict=True), key=lambda pair: len(pair[0].mean))
    return np.arange(len(part.mean)) if found is None else np.argsort(found)[-len(part.mean) :]


def _lacking(part: Columns, rows: Labels | None, is_zero: Flags | None, contigs: _JoinedRows) -> Flags:
    """The contigs whose depth a source does not tell."""
    lacks = np.zeros(len(contigs.names), np.bool_) if rows is None else rows < 0
    if is_zero is not None and is_zero.any():
        log.info("%s: %s contigs without a row have depth 0", part.origin, f"{is_zero.sum():,}")
        lacks &= ~is_zero
    is_wanted = (contigs.lengths >= contigs.shortest_wanted) | (contigs.lengths == _UNKNOWN)
    if (absent := np.flatnonzero(lacks & is_wanted)).size:
        example = contigs.names[absent[0]]
        log.warning("%s: no row for %s contigs, such as %s", part.origin, f"{absent.size:,}", example)
    if part.missing is not None:
        listed, found = _matches(rows, contigs)
        lacks[listed] = part.missing[found]
    return lacks


def _check_lengths(origin: str, stated: Counts, listed: Counts, contigs: _JoinedRows) -> None:
    known = contigs.lengths[listed]
    for at in np.flatnonzero((stated != known) & (known != _UNKNOWN)).tolist():
        # MetaBAT prints a length as a 32-bit float with six digits.
        pair = (int(stated[at]), int(known[at]))
        if not any(float(f"{kind(a):g}") == b for a, b in (pair, pair[::-1]) for kind in (float, np.float32)):
            raise InputError(
                f"{origin}: contig {contigs.names[listed[at]]} has length {pair[0]} here but {pair[1]} in "
                f"{contigs.origin}; were they made from the same assembly?"
            )
    if (known == _UNKNOWN).any():
        contigs.lengths[listed] = np.where(known == _UNKNOWN, stated, known)


def _check_end(origin: str, listed: Counts, contigs: _JoinedRows) -> None:
    """A table that stops within a line, with contigs like its own still to come, was cut."""
    later = contigs.lengths[listed[-1] + 1 :]
    if np.count_nonzero(later >= contigs.lengths[listed].min()) > 1:
        raise InputError(
            f"{origin}: looks truncated: its last line has no line end, and it has no row for the "
            f"{later.size:,} contigs after {contigs.names[listed[-1]]}"
        )


def _side_by_side(
    matrices: list[Floats | None], parts: list[Columns], rows: list[Labels | None], height: int, job: Job
) -> Floats:
    if len(parts) == 1 and rows[0] is None and matrices[0] is not None:
        return matrices[0]
    widths = [len(part.samples) for part in parts]
    joined = np.zeros((height, sum(widths)), np.float32)
    if parts:
        _core.join_columns(job, list(zip(matrices, widths, rows, strict=True)), joined)
    return joined


def _warn_of_empty(samples: list[Sample], has_depth: Flags) -> None:
    if empty := [sample.name for sample, has in zip(samples, has_depth, strict=True) if not has]:
        log.warning(
            "every depth is zero in %d of %d samples: %s", len(empty), len(samples), listing(empty, 5)
        )
