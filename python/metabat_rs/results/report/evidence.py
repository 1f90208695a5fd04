"""The facts from which the page explains a bin's grade, and judges it again after an edit.

They are records whose fields `contig` and `other` are rows of the assembly.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.quality import hits_counted_once, marker_families

GENE = np.dtype(
    [
        ("contig", "<u4"),
        ("family", "<u2"),
        ("seen", "<u4"),
        ("own", "<u4"),
        ("strength", "<f4"),
        ("share", "u1"),
        ("repeatsAlignment", "u1"),
    ]
)
COPY = np.dtype([("contig", "<u4"), ("original", "<u4"), ("depth", "<f4")])
_WHOLE_GENE = 100


def marker_model() -> dict[str, Any]:
    names, *weights = map(list, zip(*marker_families(), strict=True))
    return {
        "names": names,
        "weights": weights[:2],
        "repeatWeights": weights[2:],
        **_core.marker_frequencies(),
    }


def genes(hits: NDArray[Any]) -> NDArray[Any]:
    """By family and best first, as the core's estimate orders them."""
    hits = hits[np.lexsort((hits["profile_end"], hits["profile_start"], -hits["bits"], hits["family"]))]
    found = np.zeros(len(hits), GENE)
    found["contig"], found["family"], found["share"] = hits["contig"], hits["family"], _shares(hits)
    found["seen"], found["own"], found["strength"] = _core.marker_genes(hits)
    alignments = hits[["bits", "profile_start", "profile_end"]]
    found["repeatsAlignment"][1:] = alignments[1:] == alignments[:-1]
    return found


def marker_copies(assembly: Assembly, hits: NDArray[Any], labels: Labels, bins: int) -> NDArray[np.uint8]:
    """How often each bin has each family."""
    hits, families = hits_counted_once(assembly, hits, labels), len(marker_families())
    cells = (labels[hits["contig"]].astype(np.int64) + 1) * families + hits["family"]
    copies = np.bincount(cells, _shares(hits), (bins + 1) * families)[families:] / _WHOLE_GENE
    rounded: NDArray[np.uint8] = np.clip(np.floor(copies + 0.5), copies > 0, 255).astype(np.uint8)
    return rounded


def _shares(hits: NDArray[Any]) -> NDArray[Any]:
    """In per cent. The pieces of a gene that contig ends have cut add up to one copy."""
    matched = (hits["profile_end"] - hits["profile_start"]) / np.maximum(hits["profile_length"], 1)
    return np.where(hits["cut_start"] | hits["cut_end"], np.ceil(_WHOLE_GENE * matched), _WHOLE_GENE)


def duplicated_pairs(binning: BinSet, contigs: Counts) -> NDArray[Any]:
    """The contigs that share duplicated stretches, in the bins that lie wholly among `contigs`."""
    bins, pairs = binning.bins, binning.tables.quality.duplicated_pairs
    held = np.bincount(binning.labels[contigs] + 1, minlength=bins.height + 1)[1:]
    is_wanted = (held == bins["contigs"]) & (bins["duplication"] > 0)
    wanted: NDArray[Any] = pairs[is_wanted[binning.labels[pairs["contig"]]]]
    return wanted


def copies_and_gaps(binning: BinSet) -> NDArray[Any]:
    """Contigs that have an exact copy, or no depth: their first copy, and their depth in a bin."""
    assembly, coverage = binning.assembly, binning.merged_coverage or binning.coverage
    rows = np.unique(
        np.r_[assembly.copies, assembly.originals[assembly.copies], np.flatnonzero(coverage.missing)]
    )
    found = np.zeros(len(rows), COPY)
    found["contig"], found["original"] = rows, assembly.originals[rows]
    found["depth"] = np.where(coverage.missing[rows], np.nan, coverage.mean[rows].sum(axis=1))
    return found
