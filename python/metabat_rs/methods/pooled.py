"""The default method."""

import logging
from collections.abc import Mapping

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Flags
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage
from metabat_rs.jobs import Job, peak_memory_mb
from metabat_rs.links import Links
from metabat_rs.methods.assignment import Assignment, Reason

log = logging.getLogger(__name__)

# Two sets of 96 axes, the search's vectors and the pools of the first round, with a margin.
_BYTES_PER_CONTIG = 1500


def assign(
    assembly: Assembly,
    coverage: Coverage,
    contigs: Counts,
    *,
    preset: str,
    min_seed_contig: int,
    min_bin_size: int,
    circular: Flags,
    threads: int | None,
    links: Links | None = None,
    parameters: Mapping[str, float] | None = None,
) -> Assignment:
    """Cluster `contigs`, a subset of `assembly.rows`. `parameters` overrides those of `params.rs`.

    `links` are on the assembly's contigs, and have been followed through those that are not binned.
    """
    depths = np.ascontiguousarray(coverage.mean)
    expected = peak_memory_mb() + len(contigs) * (_BYTES_PER_CONTIG + 4 * depths.shape[1]) / 1e6
    log.info("clustering %s contigs, in about %s MB of memory", f"{len(contigs):,}", f"{expected:,.0f}")
    options = {
        "min_seed_length": min_seed_contig,
        "min_bin_size": min_bin_size,
        "circular": circular,
        "links": links.among(contigs) if links else Links.of(assembly.names),
        "parameters": dict(parameters or {}),
    }
    with Job(threads) as job:
        clusters, confidence, places = _core.cluster_pooled(job, assembly, depths, contigs, options)
    reasons = np.where(clusters < 0, Reason.NO_MATCH, Reason.AMBIGUOUS).astype(np.uint8)
    clusters[confidence < presets.MIN_CONFIDENCE[preset]] = -1
    return Assignment(clusters, confidence, reasons, places)
