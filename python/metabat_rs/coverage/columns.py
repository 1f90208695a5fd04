"""What one source says about depth, before the join."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from metabat_rs import _core
from metabat_rs.arrays import Counts, Flags, Floats, checked_matrix, name_lines
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.links import Links


def listing(names: list[str], most: int = 12) -> str:
    """Names for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


@dataclass(frozen=True)
class Heading:
    """Where a sample stands in its table."""

    text: str
    """Empty if the table gives no name."""
    number: int
    """The column's, from 1."""
    unit: Literal["Unknown", "Depth", "Relative", "Bases", "Reads"]
    is_chosen: bool
    """The user named this column."""

    def __str__(self) -> str:
        return f"column {self.number}" + (f" ({self.text})" if self.text else "")


@dataclass(eq=False)
class Columns:
    origin: str
    """What messages call the source."""
    names: str
    """As `name_lines` gives them."""
    samples: list[Sample]
    mean: Floats
    variance: Floats | None = None
    lengths: Counts | None = None
    missing: Flags | None = None
    ends_abruptly: bool = False
    """The file's last line has no line end."""
    headings: list[Heading] = field(default_factory=list)
    """One for each sample of a table; other sources have none."""
    is_complete: bool = False
    """The table ended with a row of totals, so it was not cut."""
    links: Links | None = None

    def of_samples(self, kept: Flags) -> Self:
        if kept.all():
            return self
        return replace(
            self,
            samples=list(compress(self.samples, kept)),
            headings=list(compress(self.headings, kept)),
            mean=self.mean.compress(kept, axis=1),
            variance=None if self.variance is None else self.variance.compress(kept, axis=1),
        )

    @classmethod
    def of_coverage(cls, coverage: Coverage) -> Self:
        return cls(
            coverage.origin,
            name_lines(coverage.contigs),
            coverage.samples,
            *coverage.checked_matrices(),
            coverage.lengths,
            coverage.missing,
            links=coverage.links,
        )

    @classmethod
    def of_arrays(cls, mean: ArrayLike, variance: ArrayLike | None, names: str) -> Self:
        """The arrays have a row for each of `names`. One dimension is one sample."""
        shape = (names.count("\n"), np.shape(mean)[1] if np.ndim(mean) > 1 else 1)
        means = checked_matrix(mean, shape, "the array of means", _core.MAX_DEPTH)
        if variance is not None:
            variance = checked_matrix(variance, shape, "the array of variances", _core.MAX_VARIANCE)
        samples = [Sample(f"sample{number + 1}", "array") for number in range(shape[1])]
        return cls("the array", names, samples, means, variance)
