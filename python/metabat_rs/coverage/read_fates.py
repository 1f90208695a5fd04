"""What became of a sample's reads, and the warnings that this calls for."""

import logging
from dataclasses import dataclass

import numpy as np

from metabat_rs.coverage import Sample
from metabat_rs.coverage.columns import listing

log = logging.getLogger(__name__)

_FEW_MAPPED = 0.05
_FEW_KEPT = 0.5
# Short reads of relatives map readily, so more of them are expected to fail.
_FEW_LONG_KEPT = 0.75
_SUGGESTED_SHARE = 0.9


@dataclass(frozen=True)
class ReadCounts:
    """A read counts once, by its primary alignment."""

    reads: int
    mapped: int
    kept: int
    rejected: list[int]
    """The reads that failed on identity, by their identity in per cent."""
    untagged: int
    """Records with neither NM nor MD."""
    placed_pairs: int
    proper_pairs: int
    long_reads: int
    own_floor: float | None
    """The identity, in per cent, that the sample's own identities set for its long reads."""
    samples: list[str]
    """Those that the file's read groups name."""

    def report(self, name: str) -> None:
        log.info(
            "%s: %s reads, %s mapped, %s kept (%.1f%% of all)",
            *(name, f"{self.reads:,}", f"{self.mapped:,}", f"{self.kept:,}"),
            100 * self.kept / max(self.reads, 1),
        )
        if self.own_floor is not None:
            log.info(
                "%s: going by the identities of its long reads, they count from %.1f%%", name, self.own_floor
            )
        if not self.mapped:
            cause = "no read matches the assembly" if self.reads else "holds no reads"
            log.warning("WARNING: %s: %s, so every depth is 0", name, cause)
        elif self.kept < self.mapped * (_FEW_LONG_KEPT if 2 * self.long_reads > self.mapped else _FEW_KEPT):
            log.warning(
                "WARNING: %s: only %.1f%% of the mapped reads were kept, so its depths are far too low. %s",
                *(name, 100 * self.kept / self.mapped, self._advice()),
            )
        elif self.kept < _FEW_MAPPED * self.reads:
            log.warning(
                "WARNING: %s: only %.2g%% of the reads match the assembly; are they from another sample?",
                *(name, 100 * self.kept / self.reads),
            )
        if len(self.samples) > 1:
            log.warning(
                "WARNING: %s: its read groups name %d samples (%s), which count here as one; "
                "to keep them apart, divide the file with samtools split",
                *(name, len(self.samples), listing(self.samples)),
            )

    def _advice(self) -> str:
        if 2 * sum(self.rejected) < self.mapped - self.kept:
            return "The others are duplicates, failed quality checks or fall under the minimum MAPQ."
        passing = self.kept + np.cumsum(self.rejected[::-1])
        threshold = 100 - int(np.searchsorted(passing, _SUGGESTED_SHARE * passing[-1]))
        return (
            f"{sum(self.rejected):,} fall under the identity threshold; "
            f"a minimum identity of {threshold} would keep {passing[100 - threshold] / self.mapped:.0%}."
        )


def kept_few_reads(sample: Sample) -> bool:
    """Whether so few of its reads counted that its depths are not to be trusted."""
    if sample.kept_reads is None:
        return False
    return sample.kept_reads < max(
        1, _FEW_MAPPED * (sample.reads or 0), _FEW_KEPT * (sample.mapped_reads or 0)
    )
