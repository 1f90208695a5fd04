"""Variances for the samples whose source gives none."""

import numpy as np

from metabat_rs.arrays import Flags, Floats

EXCESS_SPREAD = np.float32(0.2)
"""The spread of depth along a contig beyond Poisson noise, as a share of its mean."""
_CELLS_AT_ONCE = 1 << 16


def _blocks(matrix: Floats) -> list[slice]:
    rows = max(1, _CELLS_AT_ONCE // max(1, matrix.shape[1]))
    return [slice(first, first + rows) for first in range(0, len(matrix), rows)]


def any_by_column(matrix: Floats) -> Flags:
    """Which columns are not all zero; mostly the first rows settle it."""
    found = np.zeros(matrix.shape[1], np.bool_)
    for rows in _blocks(matrix):
        found |= matrix[rows].max(axis=0) > 0
        if found.all():
            break
    return found


def estimate(variance: Floats, mean: Floats, lacking: Flags) -> None:
    """Fill the columns that are `lacking`."""
    where = True if lacking.all() else lacking
    for rows in _blocks(mean):
        np.add(mean[rows], np.square(EXCESS_SPREAD * mean[rows]), out=variance[rows], where=where)
