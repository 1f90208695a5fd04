"""The data that the page draws. Every part has a cap, and the contigs get what is left of 10 MB."""

import json
from binascii import b2a_base64
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Floats, Labels, name_lines
from metabat_rs.binning import summary
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.tables import LARGEST_ARCHAEON, LARGEST_BACTERIUM, counted_share
from metabat_rs.jobs import Job
from metabat_rs.methods.assignment import Reason
from metabat_rs.quality import GRADES, MIXED_CONTAMINATION, MIXED_DUPLICATION
from metabat_rs.results.report import drawn, evidence

MAX_BYTES = 9_500_000
MAX_BINS = 5_000
MAX_BIN_NAME_LETTERS = 300_000
MAX_SAMPLES = 2_000
MAX_HEAT_CELLS = 400_000
MAX_SAMPLE_NAME_BYTES = 120_000
MAX_WARNINGS = 100
MAX_WARNING_LETTERS = 1_000
_POINT_BYTES = 15
"""What `_contigs` packs for a contig, beside its name."""


def payload(binning: BinSet, warnings: Sequence[str] = ()) -> dict[str, Any]:
    bins = binning.bins
    names = binning.bin_names[:MAX_BINS]
    shown = int((np.cumsum([len(name) for name in names]) <= MAX_BIN_NAME_LETTERS).sum())
    labels = np.where(binning.labels < shown, binning.labels, np.int32(-1))
    found = summary.counts(binning)
    bases = [{"key": grade, "bases": int(bins["size"][bins["grade"] == grade].sum())} for grade in GRADES]
    for key, lost in found["unbinned"].items():
        what, advice = summary.explain(Reason[key.upper()], binning)
        bases.append({"key": key, "what": what, "advice": advice, **lost})
    data = {
        "name": binning.name,
        "version": _core.__version__,
        "assembly": PurePath(binning.assembly.source.name).name,
        "settings": {key: str(value) for key, value in binning.settings.items() if value is not None},
        "counts": found,
        "noBinsReason": summary.no_bins_reason(binning),
        **warnings_part(warnings),
        "bases": bases,
        "mixedOver": {"contamination": MIXED_CONTAMINATION, "duplication": MIXED_DUPLICATION},
        "oversizedOver": {"bacterium": LARGEST_BACTERIUM, "other": LARGEST_ARCHAEON},
        "bins": {"name": names[:shown]}
        | {key: listed(values[:shown]) for key, values in binning.tables.measures.items()},
        "samples": _samples(binning, shown),
        "markers": _markers(binning, labels, shown),
        "reasons": [reason.name.lower() for reason in Reason],
    }
    # Base64 takes four letters for three bytes.
    return data | _contigs_and_evidence(binning, labels, room=(MAX_BYTES - len(as_json(data))) * 3 // 4)


def as_json(data: dict[str, Any]) -> str:
    """With no "<" in it, no name can end the script element or open a comment."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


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


def _markers(binning: BinSet, labels: Labels, shown: int) -> dict[str, Any] | None:
    if (hits := binning.assembly.marker_hits) is None:
        return None
    copies = evidence.marker_copies(binning.assembly, hits, labels, shown)
    return {**evidence.marker_model(), "copies": _packed(copies, "u1")}


def _contigs_and_evidence(binning: BinSet, labels: Labels, room: int) -> dict[str, Any]:
    """As many contigs as fit in `room` bytes, each with its whole name and all its evidence."""
    assembly, hits = binning.assembly, binning.assembly.marker_hits
    hit_counts = np.bincount([] if hits is None else hits["contig"], minlength=len(assembly))
    unseen = (Reason.TOO_SHORT, Reason.NO_SEQUENCE, Reason.NO_COVERAGE)
    usable = np.array([reason not in unseen for reason in Reason])[binning.reasons]
    wanted = drawn.in_order_of_need(usable, labels, hit_counts > 0, binning.bins)
    pairs, copies = evidence.duplicated_pairs(binning, wanted), evidence.copies_and_gaps(binning)

    costs = _POINT_BYTES + hit_counts * evidence.GENE.itemsize
    for records in (pairs, copies):
        np.add.at(costs, records["contig"], records.itemsize)
    names = np.frombuffer(name_lines(binning.contigs["contig"][wanted].tolist()).encode(), np.uint8)
    points = np.sort(wanted[costs[wanted].cumsum() + np.flatnonzero(names == ord("\n")) < room])

    point_of = np.full(len(assembly), -1)
    point_of[points] = np.arange(len(points))
    genes = (
        np.zeros(0, evidence.GENE) if hits is None else evidence.genes(hits[point_of[hits["contig"]] >= 0])
    )
    parts = {"genes": genes, "pairs": pairs, "copies": copies}
    return {
        "contigs": {"usable": int(usable.sum()), **_contigs(binning, labels, points)},
        **{key: _on_points(records, point_of) for key, records in parts.items()},
    }


def _contigs(binning: BinSet, labels: Labels, points: Counts) -> dict[str, Any]:
    table, plane = binning.contigs, composition_plane(binning, points)
    return {
        "names": _base64(name_lines(table["contig"][points].tolist()).encode()),
        "bin": _packed(labels[points], "<i2"),
        "reason": _packed(binning.reasons[points], "u1"),
        "length": _packed(table["length"][points], "<u4"),
        "gc": _packed(np.nan_to_num(table["gc"][points]) * 100 + 0.5, "<u2"),
        "depth": short_floats(table["depth"][points]),
        "plane": None if plane is None else _packed(_spread(plane), "<u2"),
    }


def _on_points(records: NDArray[Any], point_of: Counts) -> dict[str, str]:
    """The columns of the records whose contigs are all drawn, with these numbered as the page does."""
    columns = {field: records[field] for field in records.dtype.names or ()}
    points = {field: point_of[columns[field]] for field in ("contig", "other") if field in columns}
    kept = np.min(list(points.values()), axis=0) >= 0
    return {
        field: _packed(values[kept], records.dtype[field].str) for field, values in (columns | points).items()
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
