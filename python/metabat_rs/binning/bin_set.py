"""The bins of one assembly, and what they were made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from metabat_rs.arrays import Codes, Floats, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.binning.tables import Tables
from metabat_rs.coverage import Coverage
from metabat_rs.errors import ParameterError
from metabat_rs.files.naming import safe_bin_names
from metabat_rs.files.table import Table
from metabat_rs.labels import require_bin_numbers
from metabat_rs.links import Links
from metabat_rs.methods.assignment import Reason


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
    given_names: tuple[str, ...] | None = None
    """The bins' names, unless they are numbered after `name`."""
    history: Table | None = None
    """For each bin that was made from given bins: which those were, and what has changed."""

    def __post_init__(self) -> None:
        # The tables are worked out once, so an array that changed later would contradict them.
        for field in ("labels", "clusters", "confidence", "reasons", "groups"):
            if (values := getattr(self, field)) is not None:
                frozen = np.array(values)
                frozen.flags.writeable = False
                object.__setattr__(self, field, frozen)
        require_bin_numbers(self.labels)
        require_bin_numbers(self.clusters)
        if not self._is_consistent():
            raise ParameterError("the labels contradict the rest of the binning; use `with_labels`")
        if self.given_names and list(self.given_names) != safe_bin_names(self.given_names):
            raise ParameterError("the bins' names are not safe for files; use `with_labels`")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def _is_consistent(self) -> bool:
        if self.labels.shape != self.clusters.shape:
            return False
        members = np.bincount(self.labels[self.labels >= 0])
        rows = {len(self.bin_names), self.history.height if self.history else len(members)}
        return (
            bool(members.all())
            and rows == {len(members)}
            and np.array_equal(self.labels, np.where(self.clusters < len(members), self.clusters, -1))
            and np.array_equal(self.labels >= 0, self.reasons == Reason.BINNED)
        )

    @property
    def bin_names(self) -> list[str]:
        if self.given_names is not None:
            return list(self.given_names)
        return [self.numbered_name(label) for label in range(self.labels.max(initial=-1) + 1)]

    def numbered_name(self, label: int) -> str:
        return f"{self.name}_bin_{label + 1:03}"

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
            self.history,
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
