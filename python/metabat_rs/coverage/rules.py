"""Which alignments count towards depth."""

from dataclasses import dataclass
from typing import ClassVar

from metabat_rs import presets
from metabat_rs.errors import ParameterError


@dataclass(frozen=True, kw_only=True)
class DepthRules:
    """The defaults are MetaBAT's, with an allowance for long reads."""

    min_identity: float | None = None
    """In per cent, for every read. None is 97, less the errors that are usual for a long read."""
    whole_read: bool = False
    """Take identity over the whole read, so that clipped bases count as errors."""
    min_mapq: int = 0
    trim: int = presets.EDGE_TRIM
    """Bases left out at each end of a contig."""
    matches_only: bool = False
    """Give substituted bases no depth and compute no variance, like MetaBAT's `--noIntraDepthVariance`."""

    paired_contigs: ClassVar[bool] = False
    _fewest_long_reads: ClassVar[int] = presets.FEWEST_LONG_READS

    def __post_init__(self) -> None:
        identity = self.min_identity
        if identity is not None and not (identity == 0 or 1 < identity <= 100):
            raise ParameterError(
                f"the minimum identity is in per cent, such as 97, or 0 for no filter; not {identity:g}"
            )
        for what, value, most in ("minimum MAPQ", self.min_mapq, 255), ("edge trim", self.trim, 2**31 - 1):
            if not 0 <= value <= most:
                raise ParameterError(f"the {what} must be from 0 to {most}, not {value}")

    @property
    def short_read_identity(self) -> float:
        return presets.MIN_IDENTITY if self.min_identity is None else self.min_identity

    @property
    def long_reads(self) -> tuple[int, float, int] | None:
        """The length past which a read gets the allowance, its preset floor, and how many long reads give
        a sample a floor of its own; None if no read gets the allowance."""
        if self.min_identity is not None:
            return None
        return presets.LONG_READ_BASES, presets.LONG_READ_FLOOR, self._fewest_long_reads


class DropInRules(DepthRules):
    """For MetaBAT's commands, where a read's fate never depends on the other reads."""

    _fewest_long_reads = 2**64 - 1


class PairedContigRules(DropInRules):
    """Also adds up the bases of each contig's reads by the contig of their mates."""

    paired_contigs = True
