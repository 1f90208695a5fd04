"""The data that the page draws. Every part has a cap, and together they keep it under 10 MB."""

from binascii import b2a_base64
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Floats, Labels
from metabat_rs.binning import summary
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.tables import counted_share
from metabat_rs.jobs import Job
from metabat_rs.methods.assignment import Reason
from metabat_rs.quality import (
    GRADES,
    MIXED_CONTAMINATION,
    MIXED_DUPLICATION,
    hits_counted_once,
    marker_families,
)

MAX_BINS = 5_000
MAX_POINTS = 100_000
MAX_SAMPLES = 2_000
MAX_HEAT_CELLS = 400_000
MAX_MARKER_HITS = 500_000
MAX_CONTIG_NAME_BYTES = 2_400_000
MAX_SAMPLE_NAME_BYTES = 120_000
MAX_BIN_NAME_BYTES = 250_000
MAX_WARNINGS = 100
MAX_WARNING_LETTERS = 1_000


def payload(binning: BinSet, warnings: Sequence[str] = ()) -> dict[str, Any]:
    bins = binning.bins
    shown = min(bins.height, MAX_BINS)
    found = summary.counts(binning)
    bases = [{"key": grade, "bases": int(bins["size"][bins["grade"] == grade].sum())} for grade in GRADES]
    for key, lost in found["unbinned"].items():
        what, advice = summary.explain(Reason[key.upper()], binning)
        bases.append({"key": key, "what": what, "advice": advice, **lost})
    return {
        "name": binning.name,
        "version": _core.__version__,
        "assembly": PurePath(binning.assembly.source.name).name,
        "settings": {key: str(value) for key, value in binning.settings.items() if value is not None},
        "counts": found,
        "noBinsReason": summary.no_bins_reason(binning),
        **warnings_part(warnings),
        "bases": bases,
        "mixedOver": {"contamination": MIXED_CONTAMINATION, "duplication": MIXED_DUPLICATION},
        "bins": {key: listed(values[:shown]) for key, values in binning.tables.measures.items()},
        "binNames": binning.given_names and packed_names(binning.bin_names[:shown], MAX_BIN_NAME_BYTES),
        "samples": _samples(binning, shown),
        **_contigs_and_markers(binning, shown),
    }


def warnings_part(warnings: Sequence[str]) -> dict[str, Any]:
    shown = [warning[:MAX_WARNING_LETTERS] for warning in warnings[:MAX_WARNINGS]]
    return {"warnings": shown, "warningCount": len(warnings)}


def composition_plane(binning: BinSet, contigs: Counts) -> Floats | None:
    """Two coordinates for each of `contigs`, all of which are in `assembly.rows`."""
    assembly = binning.assembly
    if binning.composition is not None:
        return np.nan_to_num(binning.composition[contigs])
    if assembly.tnf is None:
        return None
    rows = np.cumsum(assembly.lengths >= assembly.min_length)[contigs] - 1
    with Job(binning.threads) as job:
        return _core.composition_plane(job, assembly.tnf, rows)


def _samples(binning: BinSet, shown: int) -> dict[str, Any]:
    names, tables = binning.tables.samples[:MAX_SAMPLES], binning.tables
    aligned = tables.aligned_bases[:, :MAX_SAMPLES]
    depths = tables.depth_by_sample[: min(shown, MAX_HEAT_CELLS // max(len(names), 1)), :MAX_SAMPLES]
    return {
        "names": packed_names(names, MAX_SAMPLE_NAME_BYTES),
        "aligned": listed(aligned.sum(axis=0)),
        "inBins": listed(aligned[:-1].sum(axis=0)),
        "countedPct": listed(
            100 * np.array([counted_share(s) for s in binning.coverage.samples[:MAX_SAMPLES]])
        ),
        "depth": short_floats(depths),
    }


def _contigs_and_markers(binning: BinSet, shown: int) -> dict[str, Any]:
    assembly, table = binning.assembly, binning.contigs
    hits = assembly.marker_hits
    hits = None if hits is None else hits_counted_once(assembly, hits, binning.labels)
    labels = np.where(binning.labels < shown, binning.labels, np.int32(-1))
    hit_counts = np.bincount([] if hits is None else hits["contig"], minlength=len(assembly))
    unseen = (Reason.TOO_SHORT, Reason.NO_SEQUENCE, Reason.NO_COVERAGE)
    usable = np.flatnonzero(np.array([reason not in unseen for reason in Reason])[binning.reasons])
    points = _thin(usable, labels[usable], hit_counts[usable] > 0)
    plane = composition_plane(binning, points)
    contigs = {
        "usable": len(usable),
        "names": packed_names(table["contig"][points].tolist(), MAX_CONTIG_NAME_BYTES),
        "bin": _packed(labels[points], "<i2"),
        "reason": _packed(binning.reasons[points], "u1"),
        "length": _packed(assembly.lengths[points], "<u4"),
        "gc": _packed(np.nan_to_num(table["gc"][points]) * 100 + 0.5, "<u2"),
        "depth": short_floats(table["depth"][points]),
        "plane": None if plane is None else _packed(_spread(plane), "<u2"),
    }
    markers = None if hits is None else _markers(hits, labels, shown, points)
    return {"contigs": contigs, "markers": markers, "reasons": [reason.name.lower() for reason in Reason]}


def _thin(contigs: Counts, labels: Labels, has_marker: NDArray[np.bool_]) -> Counts:
    """A fixed sample that favours binned contigs, those of bins with few, and those with markers."""
    if len(contigs) <= MAX_POINTS:
        return contigs
    members = np.bincount(labels + 1)
    usual = members[1:].sum() / max(len(members) - 1, 1)
    weights = np.where(
        labels < 0, 1, np.maximum(usual / members[labels + 1], 1) * np.where(has_marker, 12, 3)
    )
    lots = (contigs.astype(np.uint32) * np.uint32(0x9E3779B1)) / weights
    drawn: Counts = contigs[lots <= np.partition(lots, MAX_POINTS - 1)[MAX_POINTS - 1]]
    return drawn[:MAX_POINTS]


def _markers(hits: NDArray[Any], labels: Labels, shown: int, points: Counts) -> dict[str, Any]:
    families = marker_families()
    # The pieces of a gene that contig ends have cut add up to one copy.
    matched = (hits["profile_end"] - hits["profile_start"]) / np.maximum(hits["profile_length"], 1)
    weights = np.where(hits["cut_start"] | hits["cut_end"], matched, 1)
    cells = (labels[hits["contig"]].astype(np.int64) + 1) * len(families) + hits["family"]
    copies = np.bincount(cells, weights, (shown + 1) * len(families))[len(families) :]
    point_of = np.full(len(labels), -1)
    point_of[points] = np.arange(len(points))
    drawn = np.flatnonzero(point_of[hits["contig"]] >= 0)[:MAX_MARKER_HITS]
    return {
        "families": [[one.name, one.bacterial_weight > 0, one.archaeal_weight > 0] for one in families],
        "copies": _packed(np.clip(copies.round(), copies > 0, 255), "u1"),
        "hits": _packed(np.bincount(point_of[hits["contig"][drawn]], minlength=len(points)), "<u2"),
        "family": _packed(hits["family"][drawn], "u1"),
    }


def _spread(plane: Floats) -> Floats:
    """Each column stretched over the range of 16 bits."""
    if not len(plane):
        return plane
    columns = np.ascontiguousarray(plane.T)
    low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    spread: Floats = (columns - low) / np.maximum(high - low, 1e-12) * 65_000
    return spread


def listed(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind != "f":
        return list(values.tolist())
    return [None if value != value else value for value in values.round(2).tolist()]


def packed_names(names: list[str], budget: int) -> str:
    """The names, each ended by a zero byte, and cut to an equal share if they pass the budget."""
    text = "\0".join([*names, ""]).encode()
    if len(text) > budget or text.count(0) != len(names):
        share = budget // len(names) - 1
        whole = (name.replace("\0", " ").encode() for name in names)
        text = b"".join(
            (name if len(name) <= share else name[: share - 3] + b"...") + b"\0" for name in whole
        )
    return _base64(text)


def short_floats(values: ArrayLike) -> str:
    """Non-negative numbers to three digits: 6 bits of a float32's exponent and 10 of its mantissa."""
    bits = np.nan_to_num(np.asarray(values, np.float32)).view(np.int32)
    return _packed(np.clip(((bits >> 12) + 1 >> 1) - (100 << 10), 0, 0xFFFF), "<u2")


def _packed(values: NDArray[Any], dtype: str) -> str:
    return _base64(values.astype(dtype).tobytes())


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()
