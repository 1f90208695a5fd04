"""Reads a folder of results back, with the assembly and the depths that it was made from."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs.assembly import Assembly, AssemblyInput, read_assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.history import HISTORY_COLUMNS
from metabat_rs.binning.relabelling import without_bins
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.reading import CoverageInput, read_coverage
from metabat_rs.errors import InputError
from metabat_rs.files.rows import read_rows
from metabat_rs.files.sources import Source
from metabat_rs.files.table import Table
from metabat_rs.methods.assignment import Reason
from metabat_rs.results.folder import RECORD, is_depth_table, read_record
from metabat_rs.results.writing import SCHEMA
from metabat_rs.warning_log import carry

log = logging.getLogger(__name__)

_Columns = dict[str, list[str]]


def read_results(
    folder: Path, contigs: AssemblyInput | None, coverage: CoverageInput, threads: int | None
) -> BinSet:
    """Inputs that are None are looked for where the run had them."""
    if (record := read_record(folder)) is None:
        raise InputError(f"{folder}: not the results of a finished run: it has no {RECORD} of ours")
    try:
        if record.get("schema", SCHEMA) > SCHEMA:
            raise InputError(f"{folder}: was written by the later version {record['version']}; upgrade")
        carry(record.get("warnings", ()))
        listed, settings = _read_columns(folder / "contigs.tsv"), record["settings"]
        contigs = _find(record["inputs"]["contigs"], folder, "contigs") if contigs is None else contigs
        features = {"min_length": settings["min_contig"], "tnf": True, "markers": True}
        assembly = _as_listed(read_assembly(contigs, threads=threads, **features), listed, folder)
        if coverage is None:
            depths = _recorded_coverage(record, folder, assembly, threads)
        else:
            depths = read_coverage(coverage, assembly, threads=threads)
        empty = without_bins(record["name"], assembly, depths, settings, threads)
        _compare_depths(empty, listed, folder)
        return _with_bins(empty, listed, folder)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder}: its files are not as the run wrote them ({error}); to take edited bins, "
            "give their table to refine with --as-given"
        ) from None


def _read_columns(path: Path) -> _Columns:
    """Without the apostrophes that keep spreadsheets from running text."""
    header, *rows = (cells for _, cells in read_rows(Source.of(path)))

    def cell(row: list[str], at: int) -> str:
        text = row[at] if at < len(row) else ""
        return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text

    return {heading: [cell(row, at) for row in rows] for at, heading in enumerate(header)}


def _numbers(texts: Sequence[str]) -> NDArray[np.float64]:
    return np.array(["nan" if text == "NA" else text for text in texts], np.float64)


def _find(recorded: str, folder: Path, argument: str) -> Path:
    """A relative path starts where the run did, which is most often here or above the results."""
    for start in (Path(), *folder.absolute().parents):
        if (start / recorded).is_file():
            return start / recorded
    raise InputError(f"{folder}: was made from {recorded}, which is not found; give it as `{argument}`")


def _as_listed(assembly: Assembly, listed: _Columns, folder: Path) -> Assembly:
    is_same = assembly.names == listed["contig"] and np.array_equal(
        assembly.lengths, _numbers(listed["length"])
    )
    if not is_same:
        raise InputError(
            f"{assembly.source.name}: does not have the contigs of {folder / 'contigs.tsv'} in their order; "
            "give the assembly that was binned as `contigs`"
        )
    return replace(assembly, circular=_numbers(listed["circular"]) > 0) if "circular" in listed else assembly


def _recorded_coverage(
    record: dict[str, Any], folder: Path, assembly: Assembly, threads: int | None
) -> Coverage:
    samples = [Sample(**fields) for fields in record["inputs"]["samples"]]
    sources = dict.fromkeys(
        sample.source for sample in samples if sample.source != record["inputs"]["contigs"]
    )
    saved = [folder / name for name in record["files"] if is_depth_table(name)]
    tables = saved or [_find(source, folder, "coverage") for source in sources]
    found = read_coverage(tables, assembly, threads=threads)
    if len(found.samples) != len(samples):
        found = read_coverage(tables, assembly, columns=[sample.name for sample in samples], threads=threads)
    # The tables do not have the counts of reads, nor the names that the user chose.
    pairs = zip(samples, found.samples, strict=True)
    return replace(
        found, samples=[then if saved else replace(then, source=now.source) for then, now in pairs]
    )


def _compare_depths(binning: BinSet, listed: _Columns, folder: Path) -> None:
    now, then = (np.nan_to_num(depths) for depths in (binning.contigs["depth"], _numbers(listed["depth"])))
    if not np.allclose(now, then, rtol=1e-3, atol=1e-3):
        log.warning("%s: the depths are not those that the run had, so the abundances differ", folder)


def _with_bins(empty: BinSet, listed: _Columns, folder: Path) -> BinSet:
    bins, small = (_read_columns(folder / f"{table}.tsv") for table in ("bins", "small_clusters"))
    labels = _positions(listed["bin"], bins["bin"])
    clusters, count = labels.copy(), len(bins["bin"])
    in_small = _positions(small["contig"], listed["contig"])
    clusters[in_small] = count + _positions(small["cluster"], list(dict.fromkeys(small["cluster"])))
    groups = [int(name.rpartition("_")[2] or 0) - 1 for name in listed.get("group", [""] * len(labels))]
    is_numbered = bins["bin"] == list(map(empty.numbered_name, range(count)))
    history = {key: np.array(bins[key], kind) for key, kind in HISTORY_COLUMNS.items() if key in bins}
    return replace(
        empty,
        labels=labels,
        clusters=clusters,
        confidence=_numbers(listed["confidence"]).astype(np.float32),
        reasons=np.array([Reason[reason.upper() or "BINNED"] for reason in listed["reason"]], np.uint8),
        groups=np.array(groups, np.int32),
        given_names=None if is_numbered else tuple(bins["bin"]),
        history=Table(history) or None,
    )


def _positions(names: list[str], among: list[str]) -> NDArray[np.int32]:
    """-1 for an empty name."""
    positions = {name: position for position, name in enumerate(["", *among], -1)}
    return np.array([positions[name] for name in names], np.int32)
