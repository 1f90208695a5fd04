"""What a binning method returns."""

from dataclasses import dataclass
from enum import IntEnum

from metabat_rs.arrays import Codes, Floats, Labels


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
    LEFT_OUT = 8
    """The bins were given, and it is in none of them."""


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
    groups: Labels | None = None
    """Non-negative numbers for groups of relatives that could not be separated; -1 for none."""
