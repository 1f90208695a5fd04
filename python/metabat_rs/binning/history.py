"""Says which given bins each bin came from, and what has changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metabat_rs.arrays import Counts, Labels
from metabat_rs.files.table import Table
from metabat_rs.methods.given import GivenBins

HISTORY_COLUMNS = {
    "source": object,
    "origin": object,
    "change": object,
    "added": np.int64,
    "removed": np.int64,
}
_LEAST_LIKENESS = 0.25
"""Of the bases in a bin or its origin, the share that both must have."""
_LEAST_PART = 0.1
"""A given bin that is a smaller share of a bin is one of its additions."""
_SPLIT_SHARE = 0.25
"""A given bin that has lost a greater share of its bases was split."""


class _Origin(NamedTuple):
    likeness: float
    source: str
    origin: str
    change: str
    added: int
    removed: int


def history(labels: Labels, lengths: Counts, given: Sequence[GivenBins]) -> Table:
    """A row for each bin, about the binning that is most like it there. Of equals, the first counts."""
    sizes = np.bincount(labels + 1, lengths)[1:].astype(np.int64).tolist()
    best = [_Origin(_LEAST_LIKENESS, "", "", "new", size, 0) for size in sizes]
    for binning in given:
        for label, origin in _origins(labels, lengths, sizes, binning):
            best[label] = max(best[label], origin, key=lambda one: one.likeness)
    return Table(
        {key: np.array([getattr(one, key) for one in best], kind) for key, kind in HISTORY_COLUMNS.items()}
    )


def _origins(
    labels: Labels, lengths: Counts, sizes: list[int], given: GivenBins
) -> Iterator[tuple[int, _Origin]]:
    given_sizes = np.bincount(given.labels + 1, lengths)[1:].astype(np.int64).tolist()
    for label, shared in _shared_bases(labels, given.labels, lengths).items():
        size, most = sizes[label], max(shared, key=shared.__getitem__)
        parts = [
            part
            for part, bases in shared.items()
            if 2 * bases > given_sizes[part] and bases >= _LEAST_PART * size
        ]
        is_split = shared[most] < (1 - _SPLIT_SHARE) * given_sizes[most]
        parts = parts if most in parts else [most]
        kept = sum(shared[part] for part in parts)
        added, removed = size - kept, sum(given_sizes[part] for part in parts) - kept
        plain = (("kept", "cleaned"), ("completed", "mended"))[added > 0][removed > 0]
        change = "joined" if len(parts) > 1 else "split" if is_split else plain
        names = " + ".join(given.names[part] for part in parts)
        likeness = kept / (size + removed) if size + removed else 1.0
        yield label, _Origin(likeness, given.source, names, change, added, removed)


def _shared_bases(labels: Labels, others: Labels, lengths: Counts) -> dict[int, dict[int, int]]:
    """For each bin, its bases in each of the other bins."""
    both = (labels >= 0) & (others >= 0)
    pairs, pair_of = np.unique(labels[both].astype(np.int64) << 32 | others[both], return_inverse=True)
    shared: dict[int, dict[int, int]] = {}
    for pair, bases in zip(pairs.tolist(), np.bincount(pair_of, lengths[both]).tolist(), strict=True):
        shared.setdefault(pair >> 32, {})[pair & 0xFFFFFFFF] = int(bases)
    return shared
