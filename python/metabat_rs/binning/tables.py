"""The tables of a binning, each worked out once and only when it is asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core
from metabat_rs.arrays import Codes, Counts, Doubles, Floats, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.files.naming import distinct_texts
from metabat_rs.files.table import Table
from metabat_rs.jobs import Job
from metabat_rs.labels import n50_by_bin
from metabat_rs.methods.assignment import Reason
from metabat_rs.quality import Quality, estimate_quality

# Just above the largest known genomes.
LARGEST_BACTERIUM = 17_000_000
LARGEST_ARCHAEON = 6_500_000


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """Holds a `BinSet`'s parts, and not the set that holds it, so that a result is freed at once."""

    _name: str
    _bin_names: list[str]
    _assembly: Assembly
    _coverage: Coverage
    _merged: Coverage
    _labels: Labels
    _clusters: Labels
    _confidence: Floats
    _reasons: Codes
    _groups: Labels | None
    _history: Table | None
    _threads: int | None

    @cached_property
    def bins(self) -> Table:
        return Table(bin=_texts(self._bin_names), **self.measures, **(self._history or {}))

    @cached_property
    def measures(self) -> Table:
        """The columns of `bins` that describe the bins as they are."""
        assembly, sizes = self._assembly, self._sum_by_bin(self._assembly.lengths)[:-1]
        contigs = self._sum_by_bin(None)[:-1]
        quality = self.quality
        largest = np.where(
            np.isin(quality.domain, ("Archaea", "Eukaryota")), LARGEST_ARCHAEON, LARGEST_BACTERIUM
        )
        return Table(
            size=sizes,
            contigs=contigs,
            n50=n50_by_bin(self._labels, assembly.lengths, sizes),
            gc=100 * _ratio(self._sum_by_bin(assembly.gc_bases), self._sum_by_bin(assembly.known_bases))[:-1],
            depth=self.depth_by_sample[:-1].sum(axis=1) if self.samples else np.full(len(sizes), np.nan),
            completeness=quality.completeness,
            contamination=quality.contamination,
            domain=quality.domain.astype(object),
            grade=quality.grade.astype(object),
            oversized=sizes > largest,
            circular=self._sum_by_bin(assembly.circular.astype(np.int64))[:-1],
            duplication=quality.duplication,
        )

    @cached_property
    def contigs(self) -> Table:
        reasons = _texts([reason.name.lower() if reason else "" for reason in Reason])
        copies, duplicate_of = self._assembly.copies, np.full(len(self._assembly), "", object)
        duplicate_of[copies] = self._contig_names[self._assembly.originals[copies]]
        groups = np.full(len(self._assembly), -1) if self._groups is None else self._groups
        group_names = [f"{self._name}_group_{number + 1:03}" for number in range(groups.max(initial=-1) + 1)]
        return Table(
            contig=self._contig_names,
            bin=_texts([*self._bin_names, ""])[self._labels],
            confidence=np.where(self._labels >= 0, self._confidence, np.float32("nan")),
            reason=reasons[self._reasons],
            length=self._assembly.lengths,
            gc=100 * _ratio(self._assembly.gc_bases, self._assembly.known_bases),
            depth=np.where(self._coverage.missing | (not self.samples), np.nan, self._contig_depths),
            circular=self._assembly.circular,
            duplicate_of=duplicate_of,
            group=_texts([*group_names, ""])[groups],
        )

    @cached_property
    def contig2bin(self) -> Table:
        binned = np.flatnonzero(self._labels >= 0)
        return Table(contig=self._contig_names[binned], bin=_texts(self._bin_names)[self._labels[binned]])

    @cached_property
    def small_clusters(self) -> Table:
        rows = np.flatnonzero((self._labels < 0) & (self._clusters >= 0))
        rows = rows[np.argsort(self._clusters[rows], kind="stable")]
        numbers, lengths = self._clusters[rows] - len(self._bin_names), self._assembly.lengths[rows]
        sizes = np.bincount(numbers, lengths).astype(np.int64)
        names = _texts([f"{self._name}_cluster_{number + 1:03}" for number in range(len(sizes))])
        return Table(
            contig=self._contig_names[rows],
            cluster=names[numbers],
            length=lengths,
            cluster_size=sizes[numbers],
        )

    @cached_property
    def abundance(self) -> Table:
        aligned = self.aligned_bases
        share = 100 * _ratio(aligned, aligned.sum(axis=0))
        counted = np.array([counted_share(sample) for sample in self._coverage.samples])
        none = np.full(len(counted), np.nan)
        measures = {
            "depth": np.vstack([self.depth_by_sample, none]),
            "abundance_pct": np.vstack([share, none]),
            "reads_pct": np.vstack([np.nan_to_num(share) * counted, 100 * (1 - counted)]),
        }
        table = Table(bin=_texts([*self._bin_names, "unbinned", "unmapped"]))
        for measure, values in measures.items():
            table.update(
                zip((f"{measure}_{sample}" for sample in self.samples), values.T.copy(), strict=True)
            )
        return table

    @property
    def aligned_bases(self) -> Doubles:
        """Depth times length in each sample: a row for each bin and a last one for the unbinned."""
        return self._depth_totals[0]

    @cached_property
    def depth_by_sample(self) -> Doubles:
        """`aligned_bases` over the length of the contigs whose depth is known."""
        listed = self._sum_by_bin(np.where(self._merged.missing, 0, self._assembly.lengths))
        return _ratio(self.aligned_bases, listed[:, None])

    @cached_property
    def samples(self) -> list[str]:
        return distinct_texts(sample.name for sample in self._coverage.samples)

    @cached_property
    def _contig_names(self) -> NDArray[np.object_]:
        return _texts(self._assembly.names)

    @property
    def _contig_depths(self) -> Doubles:
        """As they were given, also for the copies of a contig."""
        return (self._depth_totals if self._merged is self._coverage else self._add_up(self._coverage))[1]

    @cached_property
    def _depth_totals(self) -> tuple[Doubles, Doubles]:
        return self._add_up(self._merged)

    def _add_up(self, coverage: Coverage) -> tuple[Doubles, Doubles]:
        bins, depths = len(self._bin_names), np.ascontiguousarray(coverage.mean, np.float32)
        with Job(1) as job:
            aligned, by_contig = _core.depth_totals(job, depths, self._assembly.lengths, self._labels, bins)
        return np.resize(aligned, (bins + 1, len(self.samples))), by_contig

    def _sum_by_bin(self, values: Counts | None) -> Counts:
        """The unbinned come last."""
        return np.roll(np.bincount(self._labels + 1, values, len(self._bin_names) + 1), -1).astype(np.int64)

    @cached_property
    def quality(self) -> Quality:
        if self._assembly.marker_hits is not None:
            return estimate_quality(self._assembly, self._labels, threads=self._threads)
        unknown = np.full(len(self._bin_names), np.nan)
        return Quality(unknown, unknown, np.full(len(unknown), "unknown"))


def counted_share(sample: Sample) -> float:
    """The share of a sample's reads that counted towards depth; NaN if its source does not tell."""
    counted = sample.mapped_reads if sample.kept_reads is None else sample.kept_reads
    return counted / sample.reads if sample.reads and counted is not None else np.nan


def _texts(values: list[str] | tuple[str, ...]) -> NDArray[np.object_]:
    return np.fromiter(values, object, len(values))


def _ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Doubles:
    ratio: Doubles = top / np.where(bottom > 0, bottom, np.nan)
    return ratio
