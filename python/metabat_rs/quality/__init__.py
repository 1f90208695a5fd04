"""What a bin is worth, judged by its single-copy marker genes and by the stretches that it has twice."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Doubles
from metabat_rs.assembly import Assembly, AssemblyInput, read_assembly
from metabat_rs.errors import ParameterError
from metabat_rs.jobs import Job
from metabat_rs.labels import require_bin_numbers

GRADES = ("near_complete", "medium", "partial", "mixed", "no_markers", "eukaryote")
MIXED_CONTAMINATION = 10
MIXED_DUPLICATION = 5
"""In per cent. Hardly any genome has so much of its own, and a tenth of a relative adds about this."""
PAIR = np.dtype([("contig", "<u4"), ("other", "<u4"), ("bases", "<u4")])


class MarkerFamily(NamedTuple):
    name: str
    bacterial_weight: float
    """The family's share of a whole bacterial genome; 0 if it does not count there."""
    archaeal_weight: float
    bacterial_repeat_weight: float
    """What a second copy adds to a bacterial bin's contamination, as a share."""
    archaeal_repeat_weight: float


class MarkerHit(NamedTuple):
    """One marker gene, or the part of it that lies on a contig."""

    family: str
    start: int
    """The first matched base, counted from 0."""
    end: int
    """One past the last."""
    strand: str
    bits: float
    profile_start: int
    profile_end: int
    profile_length: int
    cut: bool
    """Whether the gene runs off the contig."""


class _MarkerEstimates(NamedTuple):
    completeness: Doubles
    contamination: Doubles
    domain: NDArray[np.str_]


class Quality(_MarkerEstimates):
    """One value for each bin, with figures in per cent. It unpacks into the markers' three estimates."""

    duplication: Doubles = np.array(np.nan)
    """The bases in stretches that another contig of the bin has too; NaN if that was not measured."""
    duplicated_pairs: NDArray[Any] = np.zeros(0, PAIR)
    """Each `contig` and `other` of a bin that share such stretches, and the `bases` of one copy."""

    def __new__(
        cls,
        completeness: Doubles,
        contamination: Doubles,
        domain: NDArray[np.str_],
        duplication: Doubles | None = None,
    ) -> Self:
        quality = super().__new__(cls, completeness, contamination, domain)
        quality.duplication = np.full(np.shape(completeness), np.nan) if duplication is None else duplication
        return quality

    @property
    def grade(self) -> NDArray[np.str_]:
        """One of `GRADES` for each bin."""
        return grade_bins(self)


def grade_bins(quality: Quality) -> NDArray[np.str_]:
    """The grading rule of every table and report. The first case that holds decides."""
    is_impure = (quality.contamination > 5) | (quality.duplication > 3)
    cases = {
        "eukaryote": quality.domain == "Eukaryota",
        "no_markers": ~(quality.completeness > 0),
        "mixed": (quality.contamination > MIXED_CONTAMINATION) | (quality.duplication > MIXED_DUPLICATION),
        "near_complete": (quality.completeness >= 90) & ~is_impure,
        "medium": quality.completeness >= 50,
    }
    return np.select(list(cases.values()), list(cases), "partial")


def marker_families() -> list[MarkerFamily]:
    """The families, in the order in which `Assembly.marker_hits["family"]` numbers them."""
    return [MarkerFamily._make((name, *once, *again)) for name, once, again in _core.marker_families()]


def find_markers(contigs: AssemblyInput, *, threads: int | None = None) -> dict[str, list[MarkerHit]]:
    """Every contig's hits, in their order along it."""
    assembly = (
        contigs if isinstance(contigs, Assembly) else read_assembly(contigs, markers=True, threads=threads)
    )
    families = marker_families()
    found: dict[str, list[MarkerHit]] = {name: [] for name in assembly.names}
    for contig, family, start, end, reverse, *match, cut_start, cut_end in _hits(assembly).tolist():
        values = (families[family].name, start, end, "-" if reverse else "+", *match, cut_start or cut_end)
        found[assembly.names[contig]].append(MarkerHit._make(values))
    return found


def estimate_quality(assembly: Assembly, labels: ArrayLike, *, threads: int | None = None) -> Quality:
    """Judge the bins 0, 1, ... that `labels` gives the contigs. A negative label is no bin."""
    bins = np.asarray(labels)
    if bins.shape != (len(assembly),) or (bins.size and bins.dtype.kind not in "iu"):
        raise ParameterError("labels must hold one whole number for each contig")
    require_bin_numbers(bins)
    bins = bins.astype(np.int64)
    return quality_of_bins(assembly, bins, int(bins.max(initial=-1)) + 1, threads)


def _hits(assembly: Assembly) -> NDArray[Any]:
    if assembly.marker_hits is None:
        raise ParameterError("the assembly was read without markers=True")
    return assembly.marker_hits


def quality_of_bins(assembly: Assembly, labels: Counts, bins: int, threads: int | None) -> Quality:
    hits = hits_counted_once(assembly, _hits(assembly), labels)
    binned = labels >= 0
    sizes = np.bincount(labels[binned], assembly.lengths[binned], bins).astype(np.int64)
    rows = _core.marker_quality(hits, labels[hits["contig"]], sizes)
    completeness, contamination = np.array([row[:2] for row in rows]).reshape(bins, 2).T.round(2)
    domain = np.array([row[2] for row in rows], np.str_)
    duplication, pairs = _duplication(assembly, labels, bins, threads)
    quality = Quality(completeness, contamination, domain, duplication)
    quality.duplicated_pairs = pairs
    return quality


def _duplication(
    assembly: Assembly, labels: Counts, bins: int, threads: int | None
) -> tuple[Doubles, NDArray[Any]]:
    seeds, ends, rows = assembly.homology_seeds, assembly.homology_ends, assembly.rows
    assert seeds is not None and ends is not None, "seeds are taken with the markers"
    with Job(threads) as job:
        shares, listed = _core.duplication(job, seeds, ends, labels[rows], bins)
    pairs = np.array(listed, PAIR)
    pairs["contig"], pairs["other"] = rows[pairs["contig"]], rows[pairs["other"]]
    return np.array([round(100 * share, 2) for share in shares], np.float64), pairs


def hits_counted_once(assembly: Assembly, hits: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """Without the marker hits of contigs that repeat an earlier one of the same bin."""
    if not (copies := assembly.copies).size:
        return hits
    rows = np.union1d(copies, assembly.originals[copies])
    _, firsts = np.unique([assembly.originals[rows], labels[rows]], axis=1, return_index=True)
    return hits[~np.isin(hits["contig"], np.delete(rows, firsts))]
