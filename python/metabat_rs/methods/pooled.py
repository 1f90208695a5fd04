"""The default method."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Flags, Floats, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage
from metabat_rs.jobs import Job, peak_memory_mb
from metabat_rs.links import Links
from metabat_rs.methods.assignment import Assignment, Reason
from metabat_rs.quality import estimate_quality

log = logging.getLogger(__name__)

# Two sets of 96 axes, the search's vectors and the clusters of the first round, with a margin.
_BYTES_PER_CONTIG = 1600


class Clustering(NamedTuple):
    """What the method found, before a preset leaves contigs out. One row for each of `contigs`."""

    contigs: Counts
    clusters: Labels
    confidence: Floats
    """The chance that the contig is of its cluster's main genome."""
    impurity: Floats
    """The expected share of foreign bases in this contig and the surer ones of its cluster."""
    trust: Floats
    """The chance that its cluster's confident contigs are at least 90% pure."""
    groups: Labels
    """The group of relatives that its cluster could not be separated from, or -1."""
    composition: Floats
    traits: Floats
    """What confidence and trust are fitted to, if the parameter `report_traits` is 1."""
    standings: Sequence[tuple[float, float]] = ()
    """For each given binning, the share of its bins with a plain fault, and its authority over the search."""


def cluster(
    assembly: Assembly,
    coverage: Coverage,
    contigs: Counts,
    *,
    min_seed_contig: int = 0,
    min_bin_size: int = presets.MIN_BIN_SIZE,
    circular: Flags | None = None,
    threads: int | None = None,
    links: Links | None = None,
    given: Sequence[Labels] = (),
    parameters: Mapping[str, float] | None = None,
) -> Clustering:
    """Cluster `contigs`, a subset of `assembly.rows`. `parameters` overrides those of `params.rs`.

    `links` are on the assembly's contigs, and have been followed through those that are not binned.
    `given` are binnings of the assembly, which are refined together with what the search finds.
    """
    depths = np.ascontiguousarray(coverage.mean)
    expected = peak_memory_mb() + len(contigs) * (_BYTES_PER_CONTIG + 4 * depths.shape[1]) / 1e6
    log.info("clustering %s contigs, in about %s MB of memory", f"{len(contigs):,}", f"{expected:,.0f}")
    options = {
        "min_seed_length": min_seed_contig,
        "min_bin_size": min_bin_size,
        "circular": assembly.circular if circular is None else circular,
        "links": links.among(contigs) if links else Links.of(assembly.names),
        "given": [np.ascontiguousarray(labels[contigs], np.int32) for labels in given],
        "parameters": dict(parameters or {}),
    }
    with Job(threads) as job:
        return Clustering(contigs, **_core.cluster_pooled(job, assembly, depths, contigs, options))


def select(found: Clustering, assembly: Assembly, preset: str, threads: int | None = None) -> Assignment:
    """The contigs that are sure enough for the preset, in the clusters that are trusted enough."""
    least = presets.POOLED_CUTOFFS[preset]
    is_affordable = (found.impurity <= least.impurity) & (found.confidence >= presets.LEAST_CONFIDENCE)
    is_kept = (found.confidence >= least.confidence) | is_affordable
    is_kept &= (found.trust >= least.trust) & (found.groups < 0)
    clusters = np.where(is_kept, found.clusters, np.int32(-1))
    if least.keeps_groups:
        clusters = np.where(_in_plain_mixtures(found, assembly, threads), found.groups, clusters)
    reasons = np.where(found.clusters < 0, Reason.NO_MATCH, Reason.AMBIGUOUS).astype(np.uint8)
    return Assignment(clusters, found.confidence, reasons, found.composition, found.groups)


def _in_plain_mixtures(found: Clustering, assembly: Assembly, threads: int | None) -> Flags:
    """The contigs of the groups that would not pass for a genome as bins."""
    labels = np.full(len(assembly), -1, np.int32)
    labels[found.contigs] = found.groups
    grades = estimate_quality(assembly, labels, threads=threads).grade
    is_plain: Flags = np.append(~np.isin(grades, ("near_complete", "medium")), False)[found.groups]
    return is_plain
