"""Contigs that repeat another's bases. The first copy stands for them all."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Floats
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage
from metabat_rs.jobs import Job
from metabat_rs.labels import number_by_size
from metabat_rs.links import Links
from metabat_rs.methods.assignment import Assignment

log = logging.getLogger(__name__)

# The longest duplicated contigs are each compared with the likeliest relative among the longest others.
_PROBES = 100
_RELATIVES = 3000
_CLOSE_SHARE = 0.25
_SPARE_VOTES = 3
# Reads count as dropped where the depth is under this share of that of the shallowest other contigs.
_DROPPED_SHARE = 0.1
_SHALLOW_QUANTILE = 0.05


def merge_depths(assembly: Assembly, coverage: Coverage) -> Coverage:
    """Give each first copy the depth that it would have alone, and mark the later ones as missing."""
    copies = assembly.copies
    if not copies.size:
        return coverage
    firsts, groups = np.unique(assembly.originals[copies].astype(np.int64), return_inverse=True)

    def combined(how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        result = values[firsts]
        how.at(result, groups, values[copies])
        return result

    # Depths that were computed here count each read once. A table may give it to every copy.
    is_shared = np.array([sample.computed for sample in coverage.samples], np.bool_)
    if not is_shared.all():
        sums, greatest = (combined(how, coverage.mean)[:, ~is_shared] for how in (np.add, np.maximum))
        is_equal = (greatest == combined(np.minimum, coverage.mean)[:, ~is_shared]).all(axis=1)
        probes = _longest(np.flatnonzero(greatest.any(axis=1)), assembly.lengths[firsts], _PROBES)
        relatives = coverage.mean[_relatives(assembly, firsts[probes], firsts)][:, ~is_shared]
        is_shared[~is_shared] = _share_reads(sums[probes], greatest[probes], is_equal[probes], relatives)
    treatment = "added up" if is_shared.any() else "taken once"
    treatment += ", except in tables" if is_shared.any() and not is_shared.all() else ""
    log.info(
        "%s contigs repeat an earlier one, such as %s, and follow it; the copies' depths are %s",
        *(f"{copies.size:,}", assembly.names[copies[0]], treatment),
    )

    def merged(values: Floats) -> Floats:
        result = values.copy()
        result[firsts] = np.where(is_shared, combined(np.add, values), combined(np.maximum, values))
        result[copies] = 0
        return result

    missing = coverage.missing.copy()
    missing[firsts], missing[copies] = combined(np.logical_and, coverage.missing), True
    return replace(coverage.changed(merged), missing=missing)


def merge_links(assembly: Assembly, links: Links) -> Links:
    """Give each first copy the links of the later ones."""
    if not assembly.copies.size:
        return links
    turned = assembly.flipped != assembly.flipped[assembly.originals]
    return links.moved(assembly.names, assembly.originals, turned)


def _share_reads(sums: Floats, greatest: Floats, is_equal: NDArray[np.bool_], relatives: Floats) -> bool:
    """Whether the copies' sum, and not one copy's depth, is what the rest of their genomes has.

    Equal rows suggest a repeated row, but some tools split reads evenly, so the relatives can overrule that.
    """
    looks_shared = 2 * np.count_nonzero(is_equal) < len(is_equal)
    if not len(relatives):
        return bool(looks_shared)
    for_sum, for_one = (
        np.count_nonzero(
            np.abs(depths - relatives).sum(axis=1, dtype=np.float64)
            < _CLOSE_SHARE * depths.sum(axis=1, dtype=np.float64)
        )
        for depths in (sums, greatest)
    )
    if looks_shared:
        return bool(for_one < 2 * for_sum + _SPARE_VOTES)
    return bool(for_sum >= 2 * for_one + _SPARE_VOTES)


def _relatives(assembly: Assembly, probes: Counts, firsts: Counts) -> Counts:
    """For each probe, the contig without copies that is nearest in composition; empty if there is none."""
    is_single = np.ones(len(assembly), np.bool_)
    is_single[firsts] = is_single[assembly.copies] = False
    rows = assembly.rows
    others = _longest(rows[is_single[rows]], assembly.lengths, _RELATIVES)
    if not others.size:
        return others
    left, right = (_whole_features(assembly, np.searchsorted(rows, part)) for part in (probes, others))
    nearest: Counts = ((right * right).sum(axis=1) - 2 * left @ right.T).argmin(axis=1)
    return others[nearest]


def _whole_features(assembly: Assembly, rows: Counts) -> NDArray[np.float64]:
    """Whole numbers, whose products add up to the same bits in any order."""
    if assembly.codon_words is not None:
        return assembly.codon_words[rows].astype(np.float64)
    assert assembly.tnf is not None
    return (assembly.tnf[rows] * 2**16).round().astype(np.float64)


def _longest(rows: Counts, lengths: Counts, count: int) -> Counts:
    return rows[np.argsort(-lengths[rows], kind="stable")[:count]]


def restore_dropped_depths(
    assembly: Assembly,
    merged: Coverage,
    usable: Counts,
    assign: Callable[[Coverage, Counts], Assignment],
    threads: int | None,
) -> Coverage:
    """A MAPQ filter leaves every copy without reads. They get the depths of the cluster most like them."""
    if not (dropped := _dropped(assembly, merged, usable)).size:
        return merged
    log.warning(
        "%s duplicated contigs have almost no depth, as after a MAPQ filter, so their composition places "
        "them; remove the copies and map again for surer bins",
        f"{dropped.size:,}",
    )
    others, rows = np.setdiff1d(usable, dropped), assembly.rows
    clusters = np.full(len(assembly), -1, np.int32)
    clusters[others], sizes = number_by_size(assign(merged, others).clusters, assembly.lengths[others])
    features = assembly.tnf if assembly.codon_words is None else assembly.codon_words
    assert features is not None
    with Job(threads) as job:
        nearest = _core.nearest_clusters(
            job, features, assembly.lengths[rows], clusters[rows], np.searchsorted(rows, dropped)
        )
        dropped, nearest = dropped[nearest >= 0], nearest[nearest >= 0]

        def restored(values: Floats) -> Floats:
            result = np.array(values, np.float32, order="C")
            sums, _ = _core.depth_totals(job, result, assembly.lengths, clusters, len(sizes))
            result[dropped] = sums.reshape(len(sizes) + 1, -1)[nearest] / sizes[nearest, None]
            return result

        return merged.changed(restored)


def _dropped(assembly: Assembly, merged: Coverage, usable: Counts) -> Counts:
    if not assembly.copies.size:
        return assembly.copies
    has_copies = np.isin(usable, assembly.originals[assembly.copies])
    if has_copies.all():
        return usable[:0]
    totals = merged.mean.sum(axis=1, dtype=np.float64)[usable]
    is_bare = totals[has_copies] < _DROPPED_SHARE * np.quantile(totals[~has_copies], _SHALLOW_QUANTILE)
    # Where most have lost their reads, what the deep ones have left is no better.
    dropped: Counts = usable[has_copies][is_bare | (2 * is_bare.sum() > is_bare.size)]
    return dropped
