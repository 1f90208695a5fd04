"""Finds the columns that count reads or bases, and turns them into depths."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from metabat_rs.arrays import Counts, Doubles, Flags, Floats
from metabat_rs.coverage.columns import Columns, listing
from metabat_rs.errors import InputError

log = logging.getLogger(__name__)

READ_LENGTH = 150
_LONGEST = 1000
"""Depth limits how long a contig gets, but hardly among the longest."""
_PROBED_ROWS = 10_000
_FEWEST_VALUES = 30
_MANY_ROWS = 200
_SHALLOW = 15
_MANY_VOTES = 20
_SHORTEST_READ = 20
_SURE_GAIN = 0.5
_NO_EVIDENCE = (np.nan, np.nan, np.nan)


@dataclass(eq=False)
class _Evidence:
    """For each column of a table."""

    trends: Doubles
    is_open: Flags
    """Neither a heading nor a variance says what it holds."""
    is_whole: Flags
    """It is open, and holds mostly whole numbers."""


@dataclass(frozen=True)
class _Votes:
    slope: float
    gain: float
    are_many: bool


def to_depths(tables: list[Columns], lengths: list[Counts]) -> list[Columns]:
    """`lengths` has each row's, or -1. One sample may show little, so columns of one kind vote."""
    evidence = [_evidence(table, known) for table, known in zip(tables, lengths, strict=True)]
    whole = _votes([found.trends[found.is_whole] for found in evidence])
    fractional = _votes([found.trends[~found.is_whole] for found in evidence])
    counts = [_are_counts(*pair, whole, fractional) for pair in zip(tables, evidence, strict=True)]
    units = [np.array([heading.unit for heading in table.headings]) for table in tables]
    unstated = [is_count & (stated == "Unknown") for is_count, stated in zip(counts, units, strict=True)]
    probes = {
        at: _nonzero(tables[at], columns, lengths[at]) for at, columns in enumerate(unstated) if columns.any()
    }
    for at in _tables_of_bases(probes):
        units[at][unstated[at]] = "Bases"
    return [
        _convert(table, is_count & (unit != "Bases"), unit == "Bases", known) if is_count.any() else table
        for table, is_count, unit, known in zip(tables, counts, units, lengths, strict=True)
    ]


def _votes(trends: list[Doubles]) -> _Votes:
    cast = [trend for of_table in trends for trend in of_table[~np.isnan(of_table[:, 0])]]
    slope, _, gain = np.median(cast, axis=0) if cast else _NO_EVIDENCE
    return _Votes(slope, gain, len(cast) >= _MANY_VOTES)


def _are_counts(table: Columns, found: _Evidence, whole: _Votes, fractional: _Votes) -> Flags:
    slopes, errors, gains = found.trends.T
    is_stated = np.array([heading.unit in ("Reads", "Bases") for heading in table.headings], np.bool_)
    is_count = is_stated | ((slopes > np.maximum(0.75, 4 * errors)) & (gains > 0.2))
    is_fractional = found.is_open & ~found.is_whole
    if fractional.slope > 0.75 and fractional.gain > 0.2:
        is_count |= is_fractional & ~((slopes < 0.6) & (gains < 0.05) & (not fractional.are_many))
    # Beside depths, what grows with length may count genes as well as a sample's reads.
    if is_count.any() and table.mean[:_LONGEST, ~is_count & ~found.is_whole].any():
        _refuse_unsure(table, is_count & ~is_stated)
    if (whole.slope > 0.3 and whole.gain > 0.2) or (whole.slope > 0.9 and whole.gain > -0.05):
        own = _votes([found.trends[found.is_whole]])
        if whole.are_many or not (own.gain < -0.15 and own.slope < 0.5):
            is_count |= found.is_whole
    elif table.variance is None and whole.slope > 0.3 and whole.gain > (-0.1 if whole.slope > 0.75 else 0.1):
        _refuse_unsure(table, found.is_whole & ~is_count)
    return np.asarray(is_count)


def _evidence(table: Columns, lengths: Counts) -> _Evidence:
    trends = np.full((len(table.samples), 3), np.nan)
    is_open = np.array([heading.unit == "Unknown" for heading in table.headings], np.bool_)
    is_whole = is_open & _are_whole(table.mean[:_LONGEST])
    if table.variance is not None:
        is_open &= is_whole | ~table.variance[:_LONGEST].any(axis=0)
    if not (is_open.any() and (rows := _probed_rows(lengths)).size):
        return _Evidence(trends, is_open, is_whole)
    values, log_lengths = table.mean[rows], np.log(lengths[rows])
    is_whole &= _are_whole(values) & values.any(axis=0)
    for column in np.flatnonzero(is_open).tolist():
        has = np.flatnonzero(values[:, column])
        # In a small and shallow assembly, depth itself may grow with length.
        if len(rows) < _MANY_ROWS and np.median(values[:, column]) < _SHALLOW:
            continue
        # Spreads whole numbers evenly over what was rounded to them, lest they look sharp.
        blur = (has * 0.618034 % 1 - 0.5) * (is_whole[column] & (values[has, column] >= 1))
        trends[column] = _trend(np.log(values[has, column] + blur), log_lengths[has])
    return _Evidence(trends, is_open, is_whole)


def _are_whole(values: Floats) -> Flags:
    """Tools such as salmon share some reads out among contigs, so not every count is whole."""
    return np.asarray(2 * np.count_nonzero(values % 1, axis=0) <= np.count_nonzero(values, axis=0))


def _probed_rows(lengths: Counts) -> Counts:
    """The longest contigs and an even choice of the others, by falling length."""
    cut = max(0, len(lengths) - _LONGEST)
    is_probed = lengths > np.partition(lengths, cut)[cut]
    is_probed[:: max(1, len(lengths) // _PROBED_ROWS)] = True
    rows = np.flatnonzero(is_probed & (lengths > 0))
    return rows[np.argsort(-lengths[rows], kind="stable")]


def _trend(log_values: Doubles, log_lengths: Doubles) -> tuple[float, float, float]:
    """The slope on length among the longest contigs, its error, and the gain.

    The gain is how much sharper the genomes' peaks get if the values are divided by length.
    """
    longest, of_longest = log_lengths[:_LONGEST], log_values[:_LONGEST]
    if len(longest) < _FEWEST_VALUES or longest.var() < 0.01:
        return _NO_EVIDENCE
    slope, error = _slope(of_longest, longest)
    gain = np.log(_close_pairs(of_longest - longest) / _close_pairs(of_longest))
    # Where each long contig is a genome, as among viruses, there are no peaks. But no depth keeps up
    # with length from the shortest contigs to the longest.
    overall, overall_error = _slope(log_values, log_lengths)
    if slope > 0.75 and gain > -0.3 and overall - overall_error > 0.9 and overall_error < 0.1:
        gain = max(gain, _SURE_GAIN)
    return slope, error, gain


def _slope(log_values: Doubles, log_lengths: Doubles) -> tuple[float, float]:
    """With its standard error."""
    centred = log_lengths - log_lengths.mean()
    slope = centred @ log_values / (centred @ centred)
    return slope, (log_values - slope * centred).std() / np.sqrt(centred @ centred)


def _close_pairs(log_values: Doubles) -> int:
    ordered = np.sort(log_values)
    return int((np.searchsorted(ordered, ordered + 0.1) - np.arange(len(ordered)) - 1).sum()) + 1


def _refuse_unsure(table: Columns, suspects: Flags) -> None:
    for heading, is_suspect in zip(table.headings, suspects, strict=True):
        if is_suspect and not heading.is_chosen:
            raise InputError(
                f"{table.origin}: {heading} grows with contig length, like a count; end the heading with "
                "'read count' or 'base count' if it is a sample's, or name the samples with --columns"
            )


def _nonzero(table: Columns, columns: Flags, lengths: Counts) -> Doubles:
    """A row of counts, and one of their contigs' lengths."""
    probed = _probed_rows(lengths)
    counts = table.mean[np.ix_(probed, columns)]
    return np.array([counts[counts > 0], lengths[probed][np.nonzero(counts)[0]]], np.float64)


def _tables_of_bases(probes: dict[int, Doubles]) -> list[int]:
    """No count of bases is under one read's, and they go up read by read or are too high to count reads."""
    high = [
        at
        for at, (counts, _) in probes.items()
        if counts.size and np.quantile(counts, 0.01) >= _SHORTEST_READ
    ]
    if not high:
        return []
    counts, lengths = np.hstack([probes[at] for at in high])
    one, between, two = np.histogram(counts / np.quantile(counts, 0.01), (0.8, 1.3, 1.8, 2.5))[0]
    goes_by_reads = one > 0.02 * len(counts) and min(one, two) > 2 * between + 10
    return high if goes_by_reads or counts.sum() > lengths.sum() else []


def _convert(table: Columns, is_reads: Flags, is_bases: Flags, lengths: Counts) -> Columns:
    mean = table.mean.copy()
    for columns, unit, bases in (is_reads, "reads", READ_LENGTH), (is_bases, "bases", 1):
        if not (headings := [str(table.headings[column]) for column in np.flatnonzero(columns)]):
            continue
        if (lengths < 0).all():
            raise InputError(
                f"{table.origin}: {headings[0]} counts {unit}, and depths need lengths; give --contigs"
            )
        how = f", as for reads of {bases} bases" if bases > 1 else ""
        log.warning(
            "%s: counts of %s are turned into depths%s: %s", table.origin, unit, how, listing(headings)
        )
        mean[:, columns] *= (bases / np.maximum(lengths, bases))[:, None]
    variance = None if table.variance is None else table.variance * ~(is_reads | is_bases)
    return replace(table, mean=mean, variance=variance)
