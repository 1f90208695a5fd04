"""Bins that come from elsewhere."""

from dataclasses import dataclass

from metabat_rs.arrays import Labels


@dataclass(frozen=True, eq=False)
class GivenBins:
    """One binning of the assembly. No bin is empty, and no contig is in two."""

    source: str
    """What messages and tables call it."""
    names: list[str]
    """As they were given."""
    labels: Labels
    """For each contig of the assembly the index into `names`, or -1."""
