"""Which ends of contigs touch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.arrays import Codes, Counts, Flags, Labels, name_lines
from metabat_rs.errors import ParameterError
from metabat_rs.jobs import Job


class LinkKind(IntEnum):
    """What shows a link. One that passes through other contigs has the last kind among its steps."""

    OVERLAP = 0
    GRAPH = 1
    PAIR = 2
    LONG_READ = 3


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """Each array has a row for each link. `Links.of` makes them from plain lists."""

    contigs: list[str]
    ends: NDArray[np.uint32]
    """Two for each link: twice the place in `contigs`, plus 0 for the contig's start or 1 for its end."""
    kinds: Codes
    """A `LinkKind`."""
    support: NDArray[np.uint32]
    """The pairs or long reads of all samples, at the weakest step; 1 for the other kinds."""
    hops: Codes
    """How many contigs or graph segments that are not binned lie between the ends."""
    branches: Codes
    """The most links that leave an end on the way from the first end, and on the way back."""
    overlaps: Codes
    """The bases of the shortest overlap on the way, or 0."""

    def __post_init__(self) -> None:
        rows = np.shape(self.ends)[:1]
        for name, dtype, shape, least, most in (
            ("ends", np.uint32, (*rows, 2), 0, 2 * len(self.contigs) - 1),
            ("kinds", np.uint8, rows, 0, max(LinkKind)),
            ("support", np.uint32, rows, 1, 2**32 - 1),
            ("hops", np.uint8, rows, 0, 255),
            ("branches", np.uint8, (*rows, 2), 1, 255),
            ("overlaps", np.uint8, rows, 0, 255),
        ):
            values = np.asarray(getattr(self, name))
            if values.shape != shape:
                raise ParameterError(f"the links' {name} have the shape {values.shape}, not {shape}")
            if values.size and not (
                values.dtype.kind in "iu" and least <= values.min() <= values.max() <= most
            ):
                raise ParameterError(f"the links' {name} must be whole numbers from {least} to {most:d}")
            object.__setattr__(self, name, np.ascontiguousarray(values, dtype))

    @classmethod
    def of(
        cls,
        contigs: list[str],
        ends: ArrayLike = (),
        kinds: ArrayLike = LinkKind.GRAPH,
        support: ArrayLike = 1,
    ) -> Self:
        """Direct links. `kinds` and `support` may each be one value for all."""
        pairs: Any = np.asarray(ends) if np.size(ends) else np.empty((0, 2), np.uint32)
        rows = pairs.shape[:1]
        kind, reads = (
            np.asarray(given) if np.ndim(given) else np.full(rows, given) for given in (kinds, support)
        )
        zeros = np.zeros(rows, np.uint8)
        return cls(contigs, pairs, kind, reads, zeros, np.ones((*rows, 2), np.uint8), zeros)

    @classmethod
    def gathered(
        cls, parts: Iterable["Links | None"], contigs: list[str], threads: int | None = None
    ) -> Self:
        """The parts' links between these contigs, matched by name. The reads of like links are added up."""
        placed = [part._on(contigs, threads).arrays for part in parts if part]
        if not placed:
            return cls.of(contigs)
        joined = cls(contigs, **{name: np.concatenate([part[name] for part in placed]) for name in placed[0]})
        with Job(threads) as job:
            return cls(contigs, **_core.add_up_links(job, joined))

    def __len__(self) -> int:
        return len(self.ends)

    def __repr__(self) -> str:
        return f"<Links: {self.describe()}>"

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Every field but `contigs`."""
        return {name: values for name, values in vars(self).items() if name != "contigs"}

    def counts(self) -> dict[str, int]:
        """How many there are of each kind."""
        return {kind.name.lower(): int(np.count_nonzero(self.kinds == kind)) for kind in LinkKind}

    def describe(self) -> str:
        """`counts`, for a message."""
        counts = (f"{count:,} by {kind.replace('_', ' ')}" for kind, count in self.counts().items() if count)
        return ", ".join(counts) or "none"

    def followed(self, rows: Counts, threads: int | None = None) -> Self:
        """The links between different contigs of `rows`, directly or through a few of the others."""
        with Job(threads) as job:
            return type(self)(self.contigs, **_core.follow_links(job, self, self._flags(rows)))

    def among(self, rows: Counts) -> Self:
        """Those with both ends on contigs of `rows`."""
        kept = self._flags(rows)[self.ends // 2].all(axis=1)
        return type(self)(self.contigs, **{name: values[kept] for name, values in self.arrays.items()})

    def moved(self, contigs: list[str], places: Labels, turned: Flags | None = None) -> Self:
        """With each contig at its place in `contigs`, and its ends swapped if it is `turned`.

        The links of a contig whose place is negative are dropped.
        """
        kept = self.among(np.flatnonzero(places >= 0))
        rows, sides = np.divmod(kept.ends, 2)
        ends = 2 * places[rows].astype(np.uint32) + (sides if turned is None else sides ^ turned[rows])
        return replace(kept, contigs=contigs, ends=ends)

    def _on(self, contigs: list[str], threads: int | None) -> Self:
        if self.contigs is contigs or self.contigs == contigs:
            return self
        with Job(threads) as job:
            return self.moved(contigs, _core.locate_names(job, name_lines(self.contigs), name_lines(contigs)))

    def _flags(self, rows: Counts) -> Flags:
        flags = np.zeros(len(self.contigs), np.bool_)
        flags[rows] = True
        return flags
