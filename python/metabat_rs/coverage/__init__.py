"""Each contig's depth in each sample."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metabat_rs import _core
from metabat_rs.arrays import Counts, Flags, Floats, checked_matrix
from metabat_rs.files.depth_table import DepthRows, write_depth_table
from metabat_rs.files.sources import StrPath
from metabat_rs.links import Links


@dataclass(frozen=True)
class Sample:
    name: str
    source: str
    """The file that the depths came from."""
    computed: bool = False
    """True if they were computed here, from alignments or reads, and not read from a table."""
    has_variance: bool = True
    """False if the source gave none, so that this sample's variances are estimates."""
    reads: int | None = None
    """All reads, mapped or not; None where the source does not tell."""
    mapped_reads: int | None = None
    kept_reads: int | None = None
    """The reads that counted towards depth."""
    is_relative: bool = False
    """True if the table gave another unit than depth, such as TPM."""


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """`mean` and `variance` have a row for each contig and a column for each sample."""

    contigs: list[str]
    lengths: Counts | None
    """None if no source gave them."""
    samples: list[Sample]
    mean: Floats
    variance: Floats
    missing: Flags
    """The contigs that some source did not list; their depth there is 0."""
    warnings: tuple[str, ...] = ()
    """Those that were logged while it was read."""
    links: Links | None = None
    """From the pairs and long reads of all samples together; None if no source gave any."""

    def __repr__(self) -> str:
        return f"<Coverage: {len(self.contigs):,} contigs, {len(self.samples)} samples>"

    @property
    def origin(self) -> str:
        """What messages call this coverage."""
        return self.samples[0].source if self.samples else "coverage"

    def checked_matrices(self) -> tuple[Floats, Floats]:
        """The means and variances as the core takes them. A caller may have filled them with anything."""
        shape = (len(self.contigs), len(self.samples))
        return (
            checked_matrix(self.mean, shape, f"{self.origin}: the means", _core.MAX_DEPTH),
            checked_matrix(self.variance, shape, f"{self.origin}: the variances", _core.MAX_VARIANCE),
        )

    def of_length(self, shortest: int) -> Self:
        """Without the contigs that are known to be shorter than `shortest`."""
        if self.lengths is None or self.lengths.min(initial=shortest) >= shortest:
            return self
        rows = (self.lengths >= shortest).nonzero()[0]
        return replace(
            self,
            contigs=[self.contigs[row] for row in rows.tolist()],
            lengths=self.lengths[rows],
            mean=self.mean[rows],
            variance=self.variance[rows],
            missing=self.missing[rows],
        )

    def write(
        self,
        path: StrPath,
        variance: bool = True,
        *,
        links: StrPath | bool | None = True,
        threads: int | None = None,
    ) -> None:
        """Write MetaBAT's depth table, with six significant digits; `-` is standard output.

        Without lengths, the columns of lengths and totals are left out, which is VAMB's layout.
        A contig that no source listed gets no row. A name that ends in `.gz` is compressed.
        The links go beside the table, or to the file that `links` names, or nowhere if that is false.
        """
        mean, variances = self.checked_matrices()
        lengths = None if self.lengths is None else np.ascontiguousarray(self.lengths, np.int64)
        unlisted = np.array(self.missing, np.bool_)
        unlisted[unlisted] = ~mean[unlisted].any(axis=1)
        rows = DepthRows(self.contigs, lengths, mean, variances if variance else None, unlisted)
        write_depth_table(path, [sample.name for sample in self.samples], rows, self.links, links, threads)
