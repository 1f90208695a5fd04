"""Sums over labels, which give each contig the number of its cluster, or -1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs.arrays import Counts, Labels
from metabat_rs.errors import ParameterError

_SPARE_LABELS = 1_000_000


def require_bin_numbers(labels: NDArray[Any]) -> None:
    """Results have a row for every number up to the greatest label, so one huge label could fill memory."""
    if (greatest := int(labels.max(initial=0))) > len(labels) + _SPARE_LABELS:
        raise ParameterError(f"the label {greatest} is too large; number the bins from 0, with -1 for none")


def number_by_size(clusters: Labels, lengths: Counts) -> tuple[Labels, Counts]:
    """Renumber clusters by falling size, and return their sizes too."""
    sizes = np.bincount(clusters + 1, lengths)[1:].astype(np.int64)
    order = np.argsort(-sizes, kind="stable")
    numbers = np.append(np.argsort(order), -1).astype(np.int32)
    return numbers[clusters], sizes[sizes > 0]


def n50_by_bin(labels: Labels, lengths: Counts, sizes: Counts) -> Counts:
    """`sizes` are the bases in each bin, and no bin is without a contig."""
    # One sort of packed keys orders the contigs by bin, and within a bin by falling length.
    binned, mask = labels >= 0, (1 << 32) - 1
    ordered = mask - (np.sort(labels[binned].astype(np.int64) << 32 | mask - lengths[binned]) & mask)
    n50: Counts = ordered[np.searchsorted(2 * ordered.cumsum(), 2 * sizes.cumsum() - sizes)]
    return n50
