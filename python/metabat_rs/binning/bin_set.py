"""The bins of one assembly, and what they were made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from metabat_rs.arrays import Codes, Floats, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.binning.tables import Tables
from metabat_rs.coverage import Coverage
from metabat_rs.files.table import Table
from metabat_rs.labels import require_bin_numbers
from metabat_rs.links import Links


@dataclass(frozen=True, eq=False, repr=False)
class BinSet:
    """Arrays have one value for each contig, in FASTA order."""

    name: str
    assembly: Assembly
    coverage: Coverage
    labels: Labels
    """Bins are numbered from 0 by falling size; -1 is unbinned."""
    clusters: Labels
    """`labels`, with the numbering carried on through the clusters under the minimum bin size."""
    confidence: Floats
    reasons: Codes
    """A `Reason` for each contig."""
    settings: dict[str, Any]
    composition: Floats | None = None
    """The pooled method's two leading axes of composition; NaN for contigs that it never saw."""
    warnings: tuple[str, ...] = ()
    """Those of the call, and of a `Coverage` or an `Assembly` that it was given."""
    merged_coverage: Coverage | None = None
    """`coverage` as the method took it, with the depths of a contig's copies gathered on the first."""
    links: Links | None = None
    """Those that the pooled method was given: between the contigs that it saw, through the others too."""
    groups: Labels | None = None
    """Groups of relatives that could not be separated, numbered from 0 by falling size; -1 is none."""
    threads: int | None = None
    """The call's budget, which also holds for the tables that are worked out later."""

    def __post_init__(self) -> None:
        require_bin_numbers(self.labels)
        require_bin_numbers(self.clusters)

    @property
    def bin_names(self) -> list[str]:
        return [f"{self.name}_bin_{label + 1:03}" for label in range(self.labels.max(initial=-1) + 1)]

    @cached_property
    def tables(self) -> Tables:
        return Tables(
            self.name,
            self.bin_names,
            self.assembly,
            self.coverage,
            self.merged_coverage or self.coverage,
            self.labels,
            self.clusters,
            self.confidence,
            self.reasons,
            self.groups,
            self.threads,
        )

    @property
    def bins(self) -> Table:
        """A row for each bin, as in `bins.tsv`."""
        return self.tables.bins

    @property
    def contigs(self) -> Table:
        """A row for each contig, as in `contigs.tsv`."""
        return self.tables.contigs

    @property
    def abundance(self) -> Table:
        """Bins by samples, as in `abundance.tsv`."""
        return self.tables.abundance
