"""Finds the columns that were computed from other columns.

Two real samples differ by counting noise, however alike they are. A computed column differs only by rounding.
"""

from collections.abc import Callable

import numpy as np

from metabat_rs.arrays import Doubles, Flags

_FEWEST_ROWS = 20
_FEWEST_VALUES = 10
_MANY_VALUES = 100
"""Fewer values may be in the same order in two replicates."""
_SCREENED_ROWS = 32
_FITTED_ROWS = 1000
_MOST_COMPARED = 500
"""In a wider table, columns are not compared two by two."""
_OUTER_COLUMNS = 12
"""Summaries of all samples stand before them or after them."""
_ROUNDING = 0.002

_SUMMARIES: dict[str, Callable[[Doubles], Doubles]] = {
    "the total or mean": lambda values: values.sum(axis=1),
    "the maximum": lambda values: values.max(axis=1),
    "the minimum": lambda values: values.min(axis=1),
    "the median": lambda values: np.median(values, axis=1),
    "the spread": lambda values: values.std(axis=1),
    "the relative spread": lambda values: values.std(axis=1) / np.maximum(values.mean(axis=1), 1e-30),
}


def derived_columns(values: Doubles, is_open: Flags) -> dict[int, str]:
    """What each computed column holds. Columns that are not open are known to be samples."""
    found: dict[int, str] = {}
    comparisons = [_shares, _copies, _sums, _extremes] if len(is_open) <= _MOST_COMPARED else []
    for find in *comparisons, _summaries:
        left = [column for column in np.flatnonzero(values.any(axis=0)).tolist() if column not in found]
        if len(left) > 1 and is_open[left].any():
            found |= {left[at]: cause for at, cause in find(values[:, left], is_open[left]).items()}
    return found


def _rises_with(values: Doubles, source: Doubles, rounding: float = 0) -> bool:
    """True if `values` never fall where `source` rises by more than rounding."""
    order = np.flatnonzero(values + source)
    order = order[np.argsort(source[order])]
    values, source = values[order], source[order]
    if len(order) < _MANY_VALUES or len(np.unique(values)) < _FEWEST_VALUES:
        return False
    # Coarse numbers hide the noise between replicates in their ties.
    is_tie = np.diff(source) == 0
    if (~is_tie).sum() < _MANY_VALUES and np.diff(values)[is_tie].any():
        return False
    lower = np.searchsorted(source, source - rounding * (source + np.median(source)))
    highest = np.concatenate([[0], np.maximum.accumulate(values)])
    return bool((values < highest[lower]).mean() < 0.005)


def _shares(values: Doubles, is_open: Flags) -> dict[int, str]:
    """The last columns, if they add up to 1 or 100 in each row and others come before them."""
    totals = values[values.any(axis=1), :0:-1].cumsum(axis=1)
    is_whole = (abs(totals - 1) < 0.02).all(axis=0) | (abs(totals - 100) < 0.5).all(axis=0)
    first = len(is_open) - 1 - int(is_whole.argmax())
    if len(totals) < _FEWEST_ROWS or not is_whole[1:].any() or not is_open[first:].all():
        return {}
    return dict.fromkeys(range(first, len(is_open)), "shares of each contig's total")


def _copies(values: Doubles, is_open: Flags) -> dict[int, str]:
    """The first of two columns stays, unless it is the other's logarithm. A sample may be listed twice."""
    found: dict[int, str] = {}
    for first, column in enumerate(values.T):
        rows = np.flatnonzero(column)[:_SCREENED_ROWS]
        steps = np.diff(values[rows[np.argsort(column[rows])], first:], axis=0)
        is_alike = (steps[steps[:, 0] > 0] >= 0).all(axis=0) & steps.any(axis=0)
        for second in (first + np.flatnonzero(is_alike)).tolist():
            other = values[:, second]
            if first in found or (other == column).all() or not _is_copy(other, column):
                continue
            copy = first if is_open[first] and (not is_open[second] or _is_log(column, other)) else second
            if is_open[copy]:
                found[copy] = "another column on a different scale"
    return found


def _is_copy(values: Doubles, source: Doubles) -> bool:
    """A plain multiple shows in fewer rows than another scale does."""
    is_multiple = np.allclose(values / values.sum(), source / source.sum(), rtol=1e-4, atol=0)
    return (is_multiple and len(np.unique(source)) >= _FEWEST_ROWS) or _rises_with(values, source)


def _is_log(values: Doubles, source: Doubles) -> bool:
    upper = source >= np.median(source[source > 0])
    straight, bent = np.corrcoef([values[upper], source[upper], np.log(source[upper])])[0, 1:]
    return bool(bent > max(straight, 0.98))


def _sums(values: Doubles, is_open: Flags) -> dict[int, str]:
    """Totals and means of any group of columns. Each column is fitted by those before it."""
    totals = values.sum(axis=1)
    if len(np.unique(totals)) < max(_FEWEST_ROWS, 3 * len(is_open)):
        return {}
    rows = np.flatnonzero(totals)
    rows = rows[:: max(1, len(rows) // max(_FITTED_ROWS, 3 * len(is_open)))]
    values = values[rows] / (totals[rows, None] + totals.mean())
    # The triangle has the same fits as the table, and its diagonal holds what each fit leaves.
    triangle = np.asarray(np.linalg.qr(values, "r"))
    sizes = np.linalg.norm(triangle, axis=0)
    found: dict[int, str] = {}
    basis: list[int] = []
    for last in np.flatnonzero(sizes).tolist():
        if (rest := abs(triangle[last, last]) / sizes[last]) > _ROUNDING:
            basis.append(last)
            continue
        columns = np.array([*basis, last])
        terms = _terms(np.append(np.linalg.lstsq(triangle[:, basis], triangle[:, last], rcond=None)[0], -1))
        # Deep replicates fit each other closely too, but any two of them do.
        if terms and is_open[columns[terms[0]]] and _misfit(values[:, columns[terms[1:3]]]) > 10 * rest:
            found[int(columns[terms[0]])] = "the total or mean of other columns"
            basis = [column for column in columns.tolist() if column not in found]
    return found


def _misfit(pair: Doubles) -> float:
    """The share of one column that no multiple of the other explains."""
    first, second = (pair / np.linalg.norm(pair, axis=0)).T
    return float(np.linalg.norm(second - (first @ second) * first))


def _terms(weights: Doubles) -> list[int]:
    """The weighted columns add up to 0. Returns one that is a total of others, and then those others."""
    for total in int(weights.argmin()), int(weights.argmax()):
        shares = np.where(np.arange(len(weights)) == total, 0, -weights * np.sign(weights[total]))
        terms = np.flatnonzero(abs(shares) > 0.05 * abs(shares).max())
        if len(terms) > 1 and shares[terms].min() > 0.95 * shares[terms].max() > 0:
            return [total, *terms.tolist()]
    return []


def _extremes(values: Doubles, is_open: Flags) -> dict[int, str]:
    """The greatest or least value of any group of columns."""
    found: dict[int, str] = {}
    is_left = np.ones_like(is_open)
    for column in np.flatnonzero(is_open)[::-1].tolist():
        own = values[:, column]
        if len(np.unique(own)) < _FEWEST_ROWS:
            continue
        is_left[column] = False
        for sign, name in (1, "maximum"), (-1, "minimum"):
            probes = np.flatnonzero(own)[:_SCREENED_ROWS], slice(None)
            if all(_is_maximum(sign * own[rows], sign * values[rows][:, is_left]) for rows in probes):
                found[column] = f"the {name} of other columns"
        is_left[column] = column not in found
    return found


def _is_maximum(values: Doubles, others: Doubles) -> bool:
    is_equal = others[:, (others <= values[:, None]).all(axis=0)] == values[:, None]
    return bool(is_equal.any(axis=1).all() and not is_equal.all(axis=0).any())


def _summaries(values: Doubles, is_open: Flags) -> dict[int, str]:
    """Statistics of all the columns on one side, on any scale."""
    width = len(is_open)
    found: dict[int, str] = {}
    for columns in list(range(width)), list(range(width))[::-1]:
        for at in range(max(2, width - _OUTER_COLUMNS), width):
            column, others = columns[at], [other for other in columns[:at] if other not in found]
            is_due = column not in found and is_open[column] and len(others) > 1
            if is_due and (cause := _summary(values[:, column], values[:, others])):
                found[column] = f"{cause} of other columns"
    return found


def _summary(values: Doubles, others: Doubles) -> str | None:
    probes = np.flatnonzero(values)[: 2 * _MANY_VALUES], slice(None)
    for name, summary in _SUMMARIES.items():
        if all(_rises_with(values[rows], summary(others[rows]), _ROUNDING) for rows in probes):
            # A deep replicate follows the summary as closely as it follows its fellows.
            return None if any(_rises_with(values, other, 5 * _ROUNDING) for other in others.T) else name
    return None
