"""Keeps from the methods the samples that lack the community, or that belong to another assembly.

A sample is left out only on evidence against it.
"""

import logging
from dataclasses import replace
from itertools import compress

import numpy as np

from metabat_rs.arrays import Counts
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.columns import listing
from metabat_rs.errors import InputError
from metabat_rs.methods.neighbours import FEWEST_PAIRS, Contrast, Neighbours

log = logging.getLogger(__name__)

_CLEAR_AGREEMENT, _NO_AGREEMENT = 0.5, 0.25
_NO_PURITY = 0.7
_HARDLY_MAPS = 0.01
_SMALL_GENOME = 500_000
_TOTALS = {1: "fractions", 100: "percentages", 1e6: "parts per million"}
_TRACE = "only a trace of reads lies on this assembly"
_UNRELATED = (
    "contigs of like composition have unrelated depths, as if the coverage were of another assembly "
    "or its rows were out of order"
)


def screen(assembly: Assembly, coverage: Coverage, contigs: Counts) -> Coverage:
    """`coverage` without the samples that say nothing about `contigs`, a subset of `assembly.rows`."""
    if not len(contigs) or not coverage.samples:
        return coverage
    neighbours = Neighbours(assembly, coverage.mean, contigs)
    is_kept = neighbours.average > 0
    doubtful = np.flatnonzero(is_kept & (neighbours.agreement < _CLEAR_AGREEMENT)).tolist()
    suspects = {at: found for at in doubtful if not (found := neighbours.contrast(at)).shows_genomes}
    traces = _traces(suspects, assembly, coverage, contigs)
    unrelated = _unrelated({at: found for at, found in suspects.items() if at not in traces}, neighbours)
    for columns, cause in (traces, _TRACE), (unrelated, _UNRELATED):
        if columns:
            is_kept[columns] = False
            names = listing([coverage.samples[column].name for column in columns])
            log.warning("not used for binning, since %s: %s", cause, names)
    if is_kept.all():
        return coverage
    log.info("binning with %d of %d samples", is_kept.sum(), len(is_kept))
    kept = coverage.changed(lambda values: values.compress(is_kept, axis=1))
    return replace(kept, samples=list(compress(coverage.samples, is_kept)))


def _traces(
    suspects: dict[int, Contrast], assembly: Assembly, coverage: Coverage, contigs: Counts
) -> list[int]:
    """The suspects with few reads, which are shallow even where they have some."""
    thin = [at for at, found in suspects.items() if found.is_sparse or _hardly_maps(coverage.samples[at])]
    if not thin:
        return []
    # The table may be in a smaller unit than depth.
    deepest_other = np.delete(coverage.mean.max(axis=0), thin).max(initial=0)
    traces = []
    for at in thin:
        covered = contigs[coverage.mean[contigs, at] > 0]
        depth = np.average(coverage.mean[covered, at], weights=assembly.lengths[covered])
        # A few long contigs may be a genome, which composition cannot show.
        is_few = suspects[at].pairs < FEWEST_PAIRS
        limit = 0.5 if is_few and assembly.lengths[covered].sum() > _SMALL_GENOME else 2
        if depth < limit and not 0 < deepest_other < 10 * depth:
            traces.append(at)
    return traces


def _hardly_maps(sample: Sample) -> bool:
    kept = sample.mapped_reads if sample.kept_reads is None else sample.kept_reads
    return kept is not None and kept < _HARDLY_MAPS * (sample.reads or 0)


def _unrelated(suspects: dict[int, Contrast], neighbours: Neighbours) -> list[int]:
    """The suspects whose depths differ widely, but no less between neighbours than between any contigs."""
    unrelated = [
        at
        for at, found in suspects.items()
        if neighbours.share_genomes
        and neighbours.agreement[at] < _NO_AGREEMENT
        and found.pairs >= FEWEST_PAIRS
        and found.purity < _NO_PURITY
        and found.shallow_share > 0.05
    ]
    # One sample that agrees proves that neighbours share genomes.
    is_in_doubt = len(unrelated) > 1 and neighbours.agreement.max() < _CLEAR_AGREEMENT
    return [] if is_in_doubt and neighbours.depths_predict_composition(unrelated) else unrelated


def require_depth_units(coverage: Coverage) -> None:
    """For the medoid method, whose thresholds are depths."""
    totals = coverage.mean.sum(axis=0, dtype=np.float64)
    units = ["a relative abundance" if sample.is_relative else "" for sample in coverage.samples]
    for total, unit in _TOTALS.items():
        if (is_scaled := abs(totals / total - 1) < 1e-3).any() and (total == 1 or is_scaled.all()):
            for column in np.flatnonzero(is_scaled).tolist():
                is_measured = coverage.samples[column].computed or not (coverage.mean[:, column] % 1).any()
                units[column] = units[column] if is_measured else f"{unit}, which sum to {total:,.0f}"
    for sample, unit in zip(coverage.samples, units, strict=True):
        if unit:
            raise InputError(
                f"{sample.source}: {sample.name} holds {unit}, but the medoid method needs depths; "
                "give those, or use the default method"
            )
