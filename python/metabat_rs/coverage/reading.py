"""Gathers coverage from any mix of sources, joined by contig name."""

from collections.abc import Sequence
from typing import TypeAlias

from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage
from metabat_rs.sources import StrPath

CoverageInput: TypeAlias = StrPath | Sequence[StrPath] | Coverage | None


def read_coverage(
    sources: CoverageInput, assembly: Assembly | None = None, *, threads: int | None = None
) -> Coverage:
    """With an assembly, the result has its contigs in its order."""
    raise NotImplementedError
