"""The default method."""

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts
from metabat_rs.assembly import Assembly
from metabat_rs.assignment import Assignment, Reason
from metabat_rs.coverage import Coverage
from metabat_rs.jobs import Job


def assign(
    assembly: Assembly,
    coverage: Coverage,
    contigs: Counts,
    *,
    preset: str,
    min_seed_contig: int,
    threads: int | None,
) -> Assignment:
    """Cluster `contigs`, a subset of `assembly.rows`."""
    depths = np.ascontiguousarray(coverage.mean)
    with Job(threads) as job:
        clusters, confidence, places = _core.cluster_pooled(job, assembly, depths, contigs, min_seed_contig)
    reasons = np.where(clusters < 0, Reason.NO_MATCH, Reason.AMBIGUOUS).astype(np.uint8)
    clusters[confidence < presets.MIN_CONFIDENCE[preset]] = -1
    return Assignment(clusters, confidence, reasons, places)
