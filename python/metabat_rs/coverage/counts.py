"""Finds the columns that count reads, and turns them into depths."""

import logging
from dataclasses import replace

import numpy as np

from metabat_rs.arrays import Counts, Doubles, Flags
from metabat_rs.coverage.columns import Columns, listing
from metabat_rs.errors import InputError

log = logging.getLogger(__name__)

READ_LENGTH = 150
_LONGEST = 1000
"""Depth limits how long a contig gets, but hardly among the longest."""
_FEWEST_VALUES = 30
_NO_EVIDENCE = (np.nan, np.nan)


def to_depths(tables: list[Columns], lengths: list[Counts]) -> list[Columns]:
    """`lengths` has each row's, or -1. One sample may show little, so all columns of whole numbers vote."""
    evidence = [_evidence(table, known) for table, known in zip(tables, lengths, strict=True)]
    votes = [trend for trends, is_whole in evidence for trend in trends[is_whole & ~np.isnan(trends[:, 0])]]
    slope, gain = np.median(votes, axis=0) if votes else _NO_EVIDENCE
    most_are_counts = (slope > 0.3 and gain > 0.1) or (slope > 0.9 and gain > -0.05)
    converted = []
    for table, known, (trends, is_whole) in zip(tables, lengths, evidence, strict=True):
        slopes, gains = trends.T
        is_count = np.array([heading.unit == "Reads" for heading in table.headings], np.bool_)
        is_count |= (slopes > 0.75) & (gains > 0.2)
        _refuse_beside_depths(table, is_count, is_whole)
        if most_are_counts:
            is_count |= is_whole & ~((gains < -0.15) & (slopes < 0.5) & (gain > 0.1) & (len(votes) < 20))
        elif slope > 0.75 and gain > -0.1 and table.variance is None:
            _refuse_unsure(table, is_whole & ~is_count)
        converted.append(_convert(table, is_count, known) if is_count.any() else table)
    return converted


def _evidence(table: Columns, lengths: Counts) -> tuple[Doubles, Flags]:
    """Each column's `_trend`, and whether it holds whole numbers that its heading does not explain."""
    trends = np.full((len(table.samples), 2), np.nan)
    is_open = np.array([heading.unit == "Unknown" for heading in table.headings], np.bool_)
    opening = table.mean[:_LONGEST]
    is_whole = is_open & (opening == np.rint(opening)).all(axis=0)
    if table.variance is not None:
        is_open &= is_whole | ~table.variance[:_LONGEST].any(axis=0)
    if not is_open.any():
        return trends, is_whole
    is_whole[is_whole] = [
        column.any() and (column == np.rint(column)).all() for column in table.mean.T[is_whole]
    ]
    cut = max(0, len(lengths) - _LONGEST)
    rows = np.flatnonzero(lengths >= max(1, np.partition(lengths, cut)[cut]))
    values, log_lengths = table.mean[rows].T.astype(np.float64), np.log(lengths[rows])
    for column in np.flatnonzero(is_open).tolist():
        # Spreads whole numbers evenly over what was rounded to them, lest they look sharp.
        blur = (np.arange(len(rows)) * 0.618034 % 1 - 0.5) * is_whole[column]
        has = values[column] > 0
        trends[column] = _trend(np.log((values[column] + blur)[has]), log_lengths[has])
    return trends, is_whole


def _trend(log_values: Doubles, log_lengths: Doubles) -> tuple[float, float]:
    """How values grow with length, and how much sharper the genomes' peaks get if they are divided by it."""
    if len(log_values) < _FEWEST_VALUES or log_lengths.var() < 0.01:
        return _NO_EVIDENCE
    centred = log_lengths - log_lengths.mean()
    slope = centred @ log_values / (centred @ centred)
    return slope, np.log(_close_pairs(log_values - log_lengths) / _close_pairs(log_values))


def _close_pairs(log_values: Doubles) -> int:
    ordered = np.sort(log_values)
    return int((np.searchsorted(ordered, ordered + 0.1) - np.arange(len(ordered)) - 1).sum()) + 1


def _refuse_unsure(table: Columns, suspects: Flags) -> None:
    for heading, is_suspect in zip(table.headings, suspects, strict=True):
        if is_suspect and not heading.is_chosen:
            raise InputError(
                f"{table.origin}: {heading} grows with contig length, like a count of reads; end the heading "
                "with 'read count' if it counts a sample's reads, or name the samples' columns with --columns"
            )


def _refuse_beside_depths(table: Columns, is_count: Flags, is_whole: Flags) -> None:
    """Beside depths, what grows with length may count genes or bases as well as a sample's reads."""
    is_depth = np.array([heading.unit != "Reads" for heading in table.headings]) & ~is_count & ~is_whole
    if is_count.any() and table.mean[:_LONGEST, is_depth].any():
        _refuse_unsure(table, is_count & [heading.unit != "Reads" for heading in table.headings])


def _convert(table: Columns, is_count: Flags, lengths: Counts) -> Columns:
    headings = [str(table.headings[column]) for column in np.flatnonzero(is_count)]
    if (lengths < 0).all():
        raise InputError(
            f"{table.origin}: {headings[0]} counts reads, and depths need lengths; give --contigs"
        )
    log.warning(
        "%s: counts of reads are turned into depths, as for reads of %d bases: %s",
        *(table.origin, READ_LENGTH, listing(headings)),
    )
    mean = table.mean.copy()
    mean[:, is_count] *= (READ_LENGTH / np.maximum(lengths, READ_LENGTH))[:, None]
    variance = None if table.variance is None else table.variance * ~is_count
    return replace(table, mean=mean, variance=variance)
