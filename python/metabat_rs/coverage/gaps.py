"""Why a table has no row for some contigs: a minimum length, zeros that were left out, or a cut."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from metabat_rs.arrays import Counts, Flags, Labels
from metabat_rs.coverage.columns import Columns
from metabat_rs.errors import InputError

_FEWEST_ROWS = 10
_LAST_ROWS = 30
_ROUND_LENGTH = 50
_FEW_BASES = 500
_ADDED_CONTIGS = 2
"""So many, such as a spike-in, may have been added to the FASTA after the table was made."""


@dataclass(eq=False)
class _Listing:
    table: Columns
    rows: Labels
    """Each contig's row in the table, or -1."""
    is_filtered: bool
    """It lists just the contigs from some length up."""


def zero_rows(
    parts: list[Columns], rows: list[Labels | None], names: list[str], lengths: Counts, order: Counts
) -> list[Flags | None]:
    """For each source, the contigs that it leaves out because their depth is 0. A cut table is refused.

    `order` is the order in which a whole table is expected to list the contigs.
    """
    listings = {
        at: _Listing(part, found, _is_filtered(found >= 0, lengths))
        for at, (part, found) in enumerate(zip(parts, rows, strict=True))
        if part.headings and found is not None and found.min(initial=0) < 0 <= found.max()
    }
    sparse = {
        at: listing.rows < 0
        for at, listing in listings.items()
        if (listing.table.is_complete or listing.table.mean.any(axis=1).all()) and not listing.is_filtered
    }
    # Where contigs are sorted by genome, absent genomes leave long gaps, at the end as elsewhere.
    gaps = (
        np.diff(np.flatnonzero(~lacks[order]), prepend=-1).max(initial=1) - 1 for lacks in sparse.values()
    )
    longest_gap = max(gaps, default=0)
    for at, listing in listings.items():
        if not listing.table.is_complete:
            _refuse_cut(listing, names, lengths, order, longest_gap if at in sparse else 0)
    if not sparse:
        return [None] * len(parts)
    is_listed = np.zeros(len(names), np.bool_)
    for found in rows:
        is_listed |= True if found is None else found >= 0
    # Tables that all lack the same contigs were made for a part of the assembly.
    are_zeros = is_listed | any((lacks & is_listed).any() for lacks in sparse.values())
    zeros = {
        at: lacks & (are_zeros | parts[at].is_complete | _nears_zero(listings[at], lengths))
        for at, lacks in sparse.items()
    }
    return [zeros.get(at) for at in range(len(parts))]


def _nears_zero(listing: _Listing, lengths: Counts) -> bool:
    """True if some contigs have only a read or two. Others then have none, and would have rows of 0."""
    is_known = (listing.rows >= 0) & (lengths > 0)
    bases = listing.table.mean.sum(axis=1)[listing.rows[is_known]] * lengths[is_known]
    # In a smaller unit than depth, every contig would seem to have so few.
    return _FEWEST_ROWS <= int((bases < _FEW_BASES).sum()) < len(bases) / 2


def _is_filtered(is_listed: Flags, lengths: Counts) -> bool:
    """True if a round length parts the listed contigs from the others."""
    shortest, longest_left = lengths[is_listed].min(), lengths[~is_listed].max()
    # Lengths that are unknown are -1.
    return bool(0 <= longest_left <= shortest // _ROUND_LENGTH * _ROUND_LENGTH and longest_left < shortest)


def _refuse_cut(
    listing: _Listing, names: list[str], lengths: Counts, order: Counts, longest_gap: int
) -> None:
    is_listed = listing.rows >= 0
    if listing.is_filtered or is_listed.sum() < _FEWEST_ROWS:
        return
    if (np.diff(listing.rows[order][is_listed[order]]) < 0).any():
        if any(a > b for a, b in pairwise(listing.table.names.split("\n")[:-1])):
            return
        order = np.array(sorted(order.tolist(), key=names.__getitem__))
        longest_gap = 0
    # The table may have a minimum length as well.
    shortest = lengths[is_listed].min()
    is_sorted_by_length = (np.diff(lengths[order]) <= 0).all()
    order = order if is_sorted_by_length else order[lengths[order] >= shortest]
    places = np.flatnonzero(is_listed[order])
    if len(places) < _FEWEST_ROWS:
        return
    left = len(order) - 1 - places[-1]
    last = places[-_LAST_ROWS:]
    ends_densely = last[-1] - last[0] < 4 * len(last)
    longest_gap = max(longest_gap, np.diff(places).max() - 1)
    if ends_densely and left > (3 * longest_gap + 10 if longest_gap else _ADDED_CONTIGS):
        raise InputError(
            f"{listing.table.origin}: looks truncated: it has no row for the {left:,} contigs after "
            f"{names[order[places[-1]]]}; copy it again, or add rows of 0 if they have no reads"
        )
