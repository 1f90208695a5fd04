"""Leaves out the columns of a table whose values show that they are not depths."""

import logging
import re
from dataclasses import replace

import numpy as np

from metabat_rs.arrays import Counts, Doubles, Flags
from metabat_rs.coverage.columns import Columns, Heading, listing
from metabat_rs.coverage.derived import derived_columns
from metabat_rs.errors import InputError

log = logging.getLogger(__name__)

_PROBED_ROWS = 1000
_FEWEST_ROWS = 20
"""In fewer rows, a pattern may be chance."""
_MANY_VALUES = 100
_MOST_CLASSES = 10
_LENGTHS = "lengths"
_LIKE_LENGTHS = "a measure of length"
_BREADTHS = "the covered part of each contig"
_PRODUCTS = "another column times the length"
_ADVICE = "name the samples' columns with --columns"


def vet(table: Columns, lengths: Counts, gc: Doubles | None) -> Columns:
    """`lengths` and `gc` are those of each row's contig, or negative where they are unknown."""
    step = max(1, len(table.mean) // _PROBED_ROWS)
    values = table.mean[::step].astype(np.float64)
    is_open = _are_open(table, step)
    if not is_open.any():
        return table
    _refuse_fasta_index(table, values)
    causes = np.full(len(table.samples), "", object)

    def rule_out(cause: str, columns: Flags) -> None:
        causes[columns & is_open] = cause
        is_open[columns] = False

    def rule_out_if_others_stay(cause: str, columns: Flags) -> None:
        if (np.equal(causes, "") & values.any(axis=0) & ~(columns & is_open)).any():
            rule_out(cause, columns)

    rule_out("another statistic of a sample", _extend_a_sample(table.headings))
    rule_out(_LENGTHS, _are_lengths(values, lengths[::step]))
    if len(values) >= _FEWEST_ROWS:
        if gc is not None:
            rule_out("GC content", _are_gc(values, gc[::step]))
        rule_out(_BREADTHS, _are_breadths(values, lengths[::step]))
        rule_out_if_others_stay("row numbers", _are_row_numbers(values))
        rule_out_if_others_stay("one value", ~np.ptp(values, 0).astype(bool))
        rule_out_if_others_stay(_LIKE_LENGTHS, _follow(values, lengths[::step]))
        if gc is not None:
            rule_out_if_others_stay("a measure of GC content", _follow(values, gc[::step]))
        rule_out_if_others_stay("shares or identities", _are_high_shares(values))
        rule_out(_PRODUCTS, _are_products(values, lengths[::step], is_open))
    causes[_bed_starts(table, values, causes)] = "start positions"
    if (causes != "").all():
        raise InputError(f"{table.origin}: {table.headings[0]} holds {causes[0]}, not depths; {_ADVICE}")
    if table.lengths is None and len(values) >= _FEWEST_ROWS:
        _refuse_other_lengths(table, values, is_open | (causes == _LIKE_LENGTHS), bool((lengths >= 0).any()))
    _refuse_idxstats(table, values, causes)
    _refuse_categories(table, values, is_open)
    _refuse_nameless_statistics(table, causes, is_open)
    return _without_derived(_pair_variances(_without(table, causes), values[:, causes == ""]))


def _without(table: Columns, causes: np.ndarray) -> Columns:
    for cause in dict.fromkeys(causes[causes != ""]):
        columns = listing([str(table.headings[column]) for column in np.flatnonzero(causes == cause)])
        log.warning("%s: not taken for a sample, since it holds %s: %s", table.origin, cause, columns)
    return table.of_samples(causes == "")


def _are_open(table: Columns, step: int) -> Flags:
    """The columns whose values may speak against them."""
    is_open = np.array([not heading.is_chosen for heading in table.headings]) & table.mean[::step].any(axis=0)
    return np.asarray(is_open if table.variance is None else is_open & ~table.variance[::step].any(axis=0))


def _without_derived(table: Columns) -> Columns:
    # Where most values are 0, more rows are needed to see as many.
    filled = np.count_nonzero(table.mean[:: max(1, len(table.mean) // _PROBED_ROWS)]) / table.mean.shape[1]
    step = max(1, int(len(table.mean) // _PROBED_ROWS * max(0.1, min(1, filled / _PROBED_ROWS))))
    causes = np.full(len(table.samples), "", object)
    found = derived_columns(table.mean[::step].astype(np.float64), _are_open(table, step))
    causes[list(found)] = list(found.values())
    return _without(table, causes)


def _mostly(agrees: Flags) -> Flags:
    return np.asarray(agrees.sum(axis=0) > 0.95 * len(agrees))


def _extend_a_sample(headings: list[Heading]) -> Flags:
    """Beside `lake Mean`, an unknown `lake Something` is no second sample."""
    measured = {heading.text for heading in headings if heading.unit == "Depth"}

    def extends(text: str) -> bool:
        return any(text[: mark.start()] in measured for mark in re.finditer(r"(?<=.)[\W_]", text))

    return np.array([heading.unit == "Unknown" and extends(heading.text) for heading in headings], np.bool_)


def _follow(values: Doubles, known: Counts | Doubles) -> Flags:
    """Which columns only rise, or only fall, with `known`, as its logarithm or another unit would."""
    _, rows = np.unique(known, return_index=True)
    steps = np.diff(values[rows[known[rows] >= 0]], axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return np.asarray(np.maximum(rises, falls) >= _FEWEST_ROWS + 100 * np.minimum(rises, falls))


def _are_high_shares(values: Doubles) -> Flags:
    """Most lie just under 1 or 100, and none above. Depths have no such ceiling."""
    top, middle = values.max(axis=0), np.median(values, axis=0)
    is_high = ((top <= 1) & (top > 0.95) & (middle > 0.75)) | ((top <= 100) & (top > 99) & (middle > 90))
    return np.asarray(is_high & (len(values) >= _MANY_VALUES))


def _are_lengths(values: Doubles, lengths: Counts) -> Flags:
    """In bases or kilobases, and perhaps rounded."""
    shares = values[lengths > 0] / lengths[lengths > 0, None]
    in_kilobases = _mostly(abs(1000 * shares - 1) < 0.05) & (len(np.unique(lengths)) >= _FEWEST_ROWS)
    return _mostly(abs(shares - 1) < 1e-5) | in_kilobases


def _are_gc(values: Doubles, gc: Doubles) -> Flags:
    values, gc = values[gc >= 0], gc[gc >= 0, None]
    return _mostly(abs(values - gc) < 0.011) | _mostly(abs(values - 100 * gc) < 0.6)


def _are_breadths(values: Doubles, lengths: Counts) -> Flags:
    """Shares pile up at 1 or 100, and covered bases at the length; none goes beyond."""
    top = values.max(axis=0)
    is_share = np.isin(top, (1, 100)) & ((values == top).mean(axis=0) > 0.05) & (values % 1).any(axis=0)
    shares = values[lengths > 0] / lengths[lengths > 0, None]
    is_bases = (shares <= 1).all(axis=0) & ((shares > 0.99).sum(axis=0) > 0.1 * len(values))
    return np.asarray(is_share | is_bases)


def _are_row_numbers(values: Doubles) -> Flags:
    return np.asarray((np.diff(values, axis=0) > 0).all(axis=0) & ~(values % 1).any(axis=0))


def _are_products(values: Doubles, lengths: Counts, is_open: Flags) -> Flags:
    """Counts of reads or bases beside the depths that they give."""
    found = np.zeros_like(is_open)
    is_whole = ~(values % 1).any(axis=0)
    depths = values[:, is_open & ~is_whole]
    for column in np.flatnonzero(is_open & is_whole).tolist() if depths.size else []:
        rows = np.flatnonzero((values[:, column] >= 20) & (lengths > 0))[:100]
        if len(rows) >= _FEWEST_ROWS and lengths[rows].max() > 2 * lengths[rows].min():
            read_lengths = depths[rows] * (lengths[rows] / values[rows, column])[:, None]
            low, high = np.quantile(read_lengths, (0.1, 0.9), axis=0)
            found[column] = ((low > 0.5) & (high < 1.15 * low)).any()
    return found


def _bed_starts(table: Columns, values: Doubles, causes: np.ndarray) -> list[int]:
    is_bed = (
        len(causes) > 1 and causes[1] == _LENGTHS and not table.headings[0].text and not values[:, 0].any()
    )
    return [0] if is_bed else []


def _refuse_other_lengths(table: Columns, values: Doubles, is_open: Flags, are_known: bool) -> None:
    """Large whole numbers before a table's depths, which are not known to be the contigs' lengths."""
    is_whole = np.asarray(~(values % 1).any(axis=0))
    if is_open[0] and is_whole[0] and values[:, 0].min() >= 200 and not is_whole.all():
        remedy = "is the table of another assembly?" if are_known else "head it contigLen, or give --contigs."
        raise InputError(
            f"{table.origin}: {table.headings[0]} looks like lengths; {remedy} If it holds depths, {_ADVICE}"
        )


def _refuse_fasta_index(table: Columns, values: Doubles) -> None:
    """Its columns are a length, a place in the file, and the letters and the bytes of a line."""
    if len(table.headings) == 4 and all(map(_is_nameless, table.headings)) and not (values % 1).any():
        is_placed = len(values) > 2 and (np.diff(values[:, 1]) >= 0).all()
        if is_placed and np.isin(values[:, 3] - values[:, 2], (1, 2)).all():
            raise InputError(f"{table.origin}: this is the index of a FASTA file, not a coverage table")


def _refuse_idxstats(table: Columns, values: Doubles, causes: np.ndarray) -> None:
    """Without its last row, the output of `samtools idxstats` cannot be told from two samples."""
    is_alike = causes.tolist() == [_LENGTHS, "", ""] and all(map(_is_nameless, table.headings))
    if is_alike and not (values % 1).any() and 0 < 4 * values[:, 2].sum() < values[:, 1].sum():
        raise InputError(
            f"{table.origin}: {table.headings[2]} may count unmapped reads, as in idxstats; {_ADVICE}"
        )


def _refuse_categories(table: Columns, values: Doubles, is_open: Flags) -> None:
    """A few small whole numbers, beside depths that are finely measured."""
    is_whole = ~(values % 1).any(axis=0)
    suspects = np.flatnonzero(is_open & is_whole & (values.max(axis=0) <= _MOST_CLASSES))
    if suspects.size and len(np.unique(values[:, ~is_whole])) >= _MANY_VALUES:
        raise InputError(
            f"{table.origin}: {table.headings[suspects[0]]} has only a few whole numbers, like a flag or a "
            f"class, while other columns have decimals; {_ADVICE}"
        )


def _refuse_nameless_statistics(table: Columns, causes: np.ndarray, is_open: Flags) -> None:
    """Where a tool's statistics have no headings, those that are not recognised need not be samples."""
    lengths = causes.tolist().count(_LENGTHS)
    is_of_tool = lengths > 1 or np.isin(causes, (_BREADTHS, _PRODUCTS)).any()
    left = [table.headings[column] for column in np.flatnonzero(is_open)]
    measures = max(1, lengths, causes.tolist().count(_PRODUCTS))
    if is_of_tool and len(left) > measures and all(map(_is_nameless, table.headings)):
        raise InputError(
            f"{table.origin}: the table holds several statistics but no headings, so it is not sure which "
            f"of {listing(list(map(str, left)))} are depths; {_ADVICE}"
        )


def _pair_variances(table: Columns, values: Doubles) -> Columns:
    """MetaBAT's `--cvExt` layout has a mean and a variance for each sample, and needs no header."""
    width = len(table.samples)
    if width % 2 or table.variance is not None or not all(map(_is_nameless, table.headings)):
        return table
    if not all(_is_variance(*values[:, first : first + 2].T) for first in range(0, width, 2)):
        return table
    if width == 2:
        raise InputError(
            f"{table.origin}: {table.headings[1]} looks like the variance of {table.headings[0]}; "
            f"head the two S and S-var, or {_ADVICE}"
        )
    log.warning("%s: every second column is taken for the variance of the one before it", table.origin)
    is_mean = np.arange(width) % 2 == 0
    return replace(table.of_samples(is_mean), variance=table.mean.compress(~is_mean, axis=1))


def _is_nameless(heading: Heading) -> bool:
    """No heading, or one that R or pandas made up."""
    return not heading.is_chosen and heading.text.rstrip("0123456789") in ("", "V", "X")


def _is_variance(mean: Doubles, other: Doubles) -> bool:
    """A variance follows its mean, and rises faster."""
    is_deep = mean * other > 4
    if is_deep.sum() < 2 * _FEWEST_ROWS or other[mean == 0].any():
        return False
    (of_mean, shared), (_, of_other) = np.cov(np.log([mean[is_deep], other[is_deep]]))
    follows = shared > 0.75 * np.sqrt(of_mean * of_other) and np.median(other[is_deep] / mean[is_deep]) > 0.7
    return bool(follows and of_other > 1.3 * of_mean)
