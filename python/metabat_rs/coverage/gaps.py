"""Why a table has no row for some contigs: a minimum length, zeros that were left out, or a cut."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from metabat_rs.arrays import Counts, Doubles, Flags, Labels
from metabat_rs.coverage.columns import Columns
from metabat_rs.coverage.counts import READ_LENGTH
from metabat_rs.errors import InputError

_FEWEST_ROWS = 10
_LAST_ROWS = 30
_ROUND_LENGTH = 50
_FEW_BASES = 500
_ADDED_CONTIGS = 2
"""So many, such as a spike-in, may have been added to the FASTA after the table was made."""
_SHORTEST_RUN = 30
_CHANCE = 1e-4
"""A run of listed contigs shows omitted zeros if a cut table would have it only this rarely."""
_MOST_WITNESSES = 200
"""At most so many other sources rank the contigs by their depths."""

_NAME_ORDERS: list[Callable[[str], Any]] = [
    str,
    # As `sort -V`, and as `sort` in most locales.
    lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name),
    lambda name: re.sub(r"[\W_]", "", name).lower(),
]


@dataclass(eq=False)
class _Listing:
    table: Columns
    rows: Labels
    """Each contig's row in the table, or -1."""
    lengths: Counts
    """Each contig's, or -1."""

    @cached_property
    def is_listed(self) -> Flags:
        return self.rows >= 0

    @cached_property
    def is_expected(self) -> Flags:
        """The table may have a minimum length."""
        return np.asarray(self.lengths >= self.lengths[self.is_listed].min())

    @cached_property
    def is_filtered(self) -> bool:
        """A round length parts the listed contigs from the others."""
        shortest, longest_left = self.lengths[self.is_listed].min(), self.lengths[~self.is_listed].max()
        return bool(
            0 <= longest_left <= shortest // _ROUND_LENGTH * _ROUND_LENGTH and longest_left < shortest
        )

    @cached_property
    def may_omit_zeros(self) -> bool:
        """A tool that writes a row of zeros writes them all."""
        return (self.table.is_complete or bool(self.table.mean.any(axis=1).all())) and not self.is_filtered

    @cached_property
    def nears_zero(self) -> bool:
        """Some contigs have only a read or two. Others then have none, and would have rows of 0."""
        is_known = self.is_listed & (self.lengths > 0)
        bases = self.table.mean.sum(axis=1)[self.rows[is_known]] * self.lengths[is_known]
        # In a smaller unit than depth, every contig would seem to have so few.
        return _FEWEST_ROWS <= int((bases < _FEW_BASES).sum()) < len(bases) / 2

    def follows(self, order: Counts) -> bool:
        return bool((np.diff(self.rows[order][self.is_listed[order]]) > 0).all())


@dataclass(eq=False)
class _Contigs:
    """All that is known of the contigs."""

    parts: list[Columns]
    rows: list[Labels | None]
    names: list[str]
    lengths: Counts
    gc: Doubles | None
    order: Counts

    def order_of(self, listing: _Listing) -> Counts | None:
        """The contigs as the table would list them all, if its rows are in a known order."""
        if listing.follows(self.order):
            return self.order
        listed = listing.table.names.split("\n")[:-1]
        for key in _NAME_ORDERS:
            if all(a <= b for a, b in pairwise(map(key, listed))):
                return np.array(sorted(self.order.tolist(), key=lambda contig: key(self.names[contig])))
        lengths = self.lengths[listing.is_listed][np.argsort(listing.rows[listing.is_listed])]
        for sign in (1, -1) if lengths[0] != lengths[-1] else ():
            if (sign * np.diff(lengths) >= 0).all():
                return np.lexsort((listing.rows, ~listing.is_listed, sign * self.lengths))
        return self.order[::-1] if listing.follows(self.order[::-1]) else None

    def rankings(self, listing: _Listing) -> Iterator[Counts]:
        """Orders that bring the contigs of one genome together, or those with the most reads."""
        yield from (ranking for part, ranking in self._rankings if part is not listing.table)

    @cached_property
    def _rankings(self) -> list[tuple[Columns | None, Counts]]:
        rankings: list[tuple[Columns | None, Counts]] = [(None, np.argsort(self.lengths, kind="stable"))]
        if self.gc is not None:
            rankings.append((None, np.argsort(self.gc, kind="stable")))
        for part, found in list(zip(self.parts, self.rows, strict=True))[:_MOST_WITNESSES]:
            depths = part.mean.sum(axis=1)
            depths = depths if found is None else np.where(found >= 0, depths[found], 0)
            rankings.append((part, np.argsort(-depths, kind="stable")[: np.count_nonzero(depths)]))
        return rankings

    def has_twin(self, listing: _Listing) -> bool:
        """True if another source lacks the same contigs, as two cuts would not."""
        alike = (np.array_equal(found >= 0, listing.is_listed) for found in self.rows if found is not None)
        return sum(alike) > 1


def zero_rows(
    parts: list[Columns],
    rows: list[Labels | None],
    names: list[str],
    lengths: Counts,
    gc: Doubles | None,
    order: Counts,
) -> list[Flags | None]:
    """For each source, the contigs that it leaves out because their depth is 0. A cut table is refused.

    `order` is the order in which a whole table is expected to list the contigs.
    """
    listings = {
        at: _Listing(part, found, lengths)
        for at, (part, found) in enumerate(zip(parts, rows, strict=True))
        if part.headings and found is not None and found.min(initial=0) < 0 <= found.max()
    }
    sparse = {at: ~listing.is_listed for at, listing in listings.items() if listing.may_omit_zeros}
    # Where contigs are sorted by genome, absent genomes leave long gaps, at the end as elsewhere.
    longest_gap = max(
        (_longest_run(np.trim_zeros(~lacks[order], "b") == 0) for lacks in sparse.values()), default=0
    )
    contigs = _Contigs(parts, rows, names, lengths, gc, order)
    for listing in listings.values():
        if not (listing.table.is_complete or listing.is_filtered or listing.is_listed.sum() < _FEWEST_ROWS):
            _refuse_cut(listing, contigs, longest_gap if listing.may_omit_zeros else 0)
    if not sparse:
        return [None] * len(parts)
    is_listed = np.zeros(len(names), np.bool_)
    for found in rows:
        is_listed |= True if found is None else found >= 0
    # Tables that all lack the same contigs were made for a part of the assembly.
    are_zeros = is_listed | any((lacks & is_listed).any() for lacks in sparse.values())
    zeros = {
        at: lacks & (are_zeros | parts[at].is_complete | listings[at].nears_zero)
        for at, lacks in sparse.items()
    }
    return [zeros.get(at) for at in range(len(parts))]


def _longest_run(flags: Flags) -> int:
    return int(np.diff(np.flatnonzero(~flags), prepend=-1, append=len(flags)).max()) - 1


def _refuse_cut(listing: _Listing, contigs: _Contigs, longest_gap: int) -> None:
    """`longest_gap` is that of all the tables, in the expected order."""
    order = contigs.order_of(listing)
    if order is None:
        _refuse_unordered(listing, contigs)
        return
    if order is not contigs.order:
        longest_gap = 0
    if (np.diff(listing.lengths[order]) > 0).any():
        order = order[listing.is_expected[order]]
    places = np.flatnonzero(listing.is_listed[order])
    if len(places) >= _FEWEST_ROWS and _stops_early(places, len(order), longest_gap):
        raise InputError(
            f"{listing.table.origin}: looks truncated: it has no row for the {len(order) - 1 - places[-1]:,} "
            f"contigs after {contigs.names[order[places[-1]]]}; copy it again, or add rows of 0 if they have "
            "no reads, or take them out of the FASTA"
        )


def _refuse_unordered(listing: _Listing, contigs: _Contigs) -> None:
    lacking = np.flatnonzero(listing.is_expected & ~listing.is_listed)
    if len(lacking) <= _ADDED_CONTIGS or contigs.has_twin(listing) or _omits_zeros(listing, contigs):
        return
    raise InputError(
        f"{listing.table.origin}: looks truncated: it has no row for {len(lacking):,} contigs, such as "
        f"{contigs.names[lacking[0]]}, and nothing shows that they have no reads; copy it again, "
        "or sort its rows by name if it is whole"
    )


def _stops_early(places: Counts, count: int, longest_gap: int) -> bool:
    """True if the rows do not thin out, and more contigs follow the last one than any gap explains."""
    gaps = np.diff(places)
    ends_densely = gaps[-_LAST_ROWS:].mean() < max(4, 2 * gaps.mean())
    longest_gap = max(longest_gap, gaps.max() - 1)
    return bool(
        ends_densely and count - 1 - places[-1] > (3 * longest_gap + 10 if longest_gap else _ADDED_CONTIGS)
    )


def _omits_zeros(listing: _Listing, contigs: _Contigs) -> bool:
    """For rows in no known order. A cut takes contigs of every kind, but zeros spare the deep genomes."""
    table = listing.table
    if not listing.may_omit_zeros:
        return False
    depths = np.column_stack([table.mean.sum(axis=1), table.mean[:, 0]])
    is_falling = (depths[1:] <= 1.001 * depths[:-1]).all(axis=0).any()
    if is_falling or (depths[:-1] <= 1.001 * depths[1:]).all(axis=0).any():
        # Sorted by depth, a whole table ends with less than one read on a usual contig.
        last = table.mean[-1].sum() * np.median(listing.lengths)
        return bool(is_falling and listing.nears_zero and last < READ_LENGTH / 2)
    if len(table.samples) > 1 and not listing.nears_zero:
        return False
    share = listing.is_listed[listing.is_expected].mean()
    by_chance = max(_SHORTEST_RUN, np.log(_CHANCE / len(listing.rows)) / np.log(share))
    return any(
        _longest_run(listing.is_listed[ranking[listing.is_expected[ranking]]]) >= by_chance
        for ranking in contigs.rankings(listing)
    )
