"""The paper's method."""

from metabat_rs.arrays import Counts
from metabat_rs.assembly import Assembly
from metabat_rs.assignment import Assignment
from metabat_rs.coverage import Coverage


def assign(
    assembly: Assembly,
    coverage: Coverage,
    contigs: Counts,
    *,
    preset: str,
    min_seed_contig: int,
    min_bin_size: int,
    threads: int | None,
) -> Assignment:
    """Cluster `contigs`, a subset of `assembly.rows`."""
    raise NotImplementedError
