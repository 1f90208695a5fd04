"""Which contigs the page holds. A bin can be edited there only if the page holds all of it."""

import numpy as np

from metabat_rs.arrays import Counts, Doubles, Flags, Labels
from metabat_rs.files.table import Table

MAX_POINTS = 100_000
_SHARE_FOR_WHOLE_BINS = 2 / 3
_MOST_WORTH_EDITING = ("mixed", "medium", "near_complete")


def in_order_of_need(usable: Flags, labels: Labels, has_marker: Flags, bins: Table) -> Counts:
    """At most `MAX_POINTS` contigs: one of each bin, then whole bins, then a sample of the rest."""
    contigs = np.flatnonzero(usable)
    labels = labels[contigs]
    members = np.bincount(labels + 1, minlength=bins.height + 1)
    lots = _lots(contigs, labels, members, has_marker[contigs])
    whole = _whole_bins(members[1:], bins)
    places = np.zeros(len(members))
    places[whole + 1] = np.arange(-len(whole), 0)
    lots = np.where(places[labels + 1] < 0, places[labels + 1], lots)
    lots[np.unique(labels.astype(np.int16), return_index=True)[1]] = -np.inf
    last = min(MAX_POINTS, len(lots)) - 1
    chosen = np.flatnonzero(lots <= np.partition(lots, last)[last]) if len(lots) else contigs
    ordered: Counts = contigs[chosen[np.argsort(lots[chosen], kind="stable")[:MAX_POINTS]]]
    return ordered


def _whole_bins(members: Counts, bins: Table) -> Counts:
    """All if they fit, and otherwise those that gain most from editing, with the fewest contigs first."""
    room = MAX_POINTS if members.sum() <= MAX_POINTS else _SHARE_FOR_WHOLE_BINS * MAX_POINTS
    ranks = range(len(_MOST_WORTH_EDITING))
    need = np.select([bins["grade"] == grade for grade in _MOST_WORTH_EDITING], ranks, len(ranks))
    order = np.lexsort((members, need))
    order = order[members[order] <= room]
    fitting: Counts = order[members[order].cumsum() <= room]
    return fitting


def _lots(contigs: Counts, labels: Labels, members: Counts, has_marker: Flags) -> Doubles:
    """Fixed lots, which are lower for binned contigs, those of bins with few, and those with markers."""
    usual = members[1:].sum() / max(np.count_nonzero(members[1:]), 1)
    weights = np.where(
        labels < 0, 1, np.maximum(usual / members[labels + 1], 1) * np.where(has_marker, 12, 3)
    )
    lots: Doubles = (contigs.astype(np.uint32) * np.uint32(0x9E3779B1)) / weights
    return lots
