"""Each contig's depth in each sample."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from metabat_rs import _core
from metabat_rs.arrays import Counts, Flags, Floats, checked_matrix
from metabat_rs.coverage.variance import any_by_column, estimate
from metabat_rs.files.depth_table import DepthRows, write_depth_table
from metabat_rs.files.sources import StrPath
from metabat_rs.links import Links

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    name: str
    source: str
    """The file that the depths came from."""
    computed: bool = False
    """True if they were computed here, from alignments or reads, and not read from a table."""
    has_variance: bool = True
    """False if the source gave none, so that `Coverage.variance` holds estimates for this sample."""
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
    known_variance: Floats | None
    """What the sources gave, with zeros for the samples that have none; None if no sample has any."""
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

    def changed(self, change: Callable[[Floats], Floats]) -> Self:
        """With the same change made to the means and to the known variances."""
        known = None if self.known_variance is None else change(self.known_variance)
        return replace(self, mean=change(self.mean), known_variance=known)

    @cached_property
    def variance(self) -> Floats:
        """`known_variance`, with estimates from the means for the samples that have none."""
        mean, known = self.checked_matrices()
        lacking = np.array([known is None or not sample.has_variance for sample in self.samples], np.bool_)
        if known is not None and not (lacking := lacking & ~any_by_column(known)).any():
            return known
        filled = np.zeros_like(mean) if known is None else known.copy()
        if lacking.any():
            log.info(
                "estimating the variances of %d of %d samples from their means", lacking.sum(), len(lacking)
            )
            estimate(filled, mean, lacking)
        return filled

    def checked_matrices(self) -> tuple[Floats, Floats | None]:
        """The means and the known variances as the core takes them."""
        shape = (len(self.contigs), len(self.samples))
        mean = checked_matrix(self.mean, shape, f"{self.origin}: the means", _core.MAX_DEPTH)
        if self.known_variance is None:
            return mean, None
        return mean, checked_matrix(
            self.known_variance, shape, f"{self.origin}: the variances", _core.MAX_VARIANCE
        )

    def of_length(self, shortest: int) -> Self:
        """Without the contigs that are known to be shorter than `shortest`."""
        if self.lengths is None or self.lengths.min(initial=shortest) >= shortest:
            return self
        rows = (self.lengths >= shortest).nonzero()[0]
        return replace(
            self.changed(lambda values: values[rows]),
            contigs=[self.contigs[row] for row in rows.tolist()],
            lengths=self.lengths[rows],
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
        mean = self.checked_matrices()[0]
        lengths = None if self.lengths is None else np.ascontiguousarray(self.lengths, np.int64)
        unlisted = np.array(self.missing, np.bool_)
        unlisted[unlisted] = ~mean[unlisted].any(axis=1)
        rows = DepthRows(self.contigs, lengths, mean, self.variance if variance else None, unlisted)
        write_depth_table(path, [sample.name for sample in self.samples], rows, self.links, links, threads)
