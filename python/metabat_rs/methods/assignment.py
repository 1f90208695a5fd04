"""What a binning method returns, and the sizes of its clusters."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs.arrays import Codes, Counts, Floats, Labels
from metabat_rs.errors import ParameterError

_SPARE_LABELS = 1_000_000


class Reason(IntEnum):
    """Why a contig is in no bin. Files spell these in lower case."""

    BINNED = 0
    TOO_SHORT = 1
    """Under the minimum contig length."""
    NO_SEQUENCE = 2
    """Too few of its letters are A, C, G or T."""
    NO_COVERAGE = 3
    """A coverage source does not list it."""
    LOW_DEPTH = 4
    NO_MATCH = 5
    """No bin is like it."""
    AMBIGUOUS = 6
    """Its best bin is not sure enough for the preset."""
    SMALL_BIN = 7
    """Its cluster is under the minimum bin size."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """One value for each of the contigs that the method was given."""

    clusters: Labels
    """Any non-negative numbers, for clusters of any size; -1 for none."""
    confidence: Floats
    """From 0 to 1; NaN if the method has none."""
    reasons: Codes
    """A `Reason` where the cluster is -1."""
    composition: Floats | None = None
    """Two columns that map the contigs' composition, if the method makes such a map."""


def require_bin_numbers(labels: NDArray[Any]) -> None:
    """Results have a row for every number up to the greatest label, so one stray label could fill memory."""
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
