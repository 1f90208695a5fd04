"""Completeness and contamination, estimated from single-copy marker genes."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Doubles
from metabat_rs.assembly import Assembly, Contigs, read_assembly
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.jobs import thread_count
from metabat_rs.naming import NO_FASTA_FILE, fasta_files, file_stem
from metabat_rs.outputs.staging import Staging
from metabat_rs.sources import StrPath, path_list

_DOMAINS = {0: "Bacteria", 1: "Archaea", None: "unknown"}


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


class Quality(NamedTuple):
    """One value for each bin; completeness and contamination are in per cent."""

    completeness: Doubles
    contamination: Doubles
    domain: NDArray[np.str_]


@dataclass(frozen=True)
class Assessment:
    """One row of `metabat-rs assess`. Completeness, contamination and GC are in per cent."""

    bin: str
    completeness: float
    contamination: float
    domain: str
    size: int
    contigs: int
    n50: int
    gc: float


def marker_families() -> list[MarkerFamily]:
    """The families, in the order in which `Assembly.marker_hits["family"]` numbers them."""
    return [MarkerFamily._make((name, *once, *again)) for name, once, again in _core.marker_families()]


def find_markers(contigs: Assembly | Contigs, *, threads: int | None = None) -> dict[str, list[MarkerHit]]:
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


def estimate_quality(assembly: Assembly, labels: ArrayLike) -> Quality:
    """Judge the bins 0, 1, ... that `labels` gives the contigs. A negative label is no bin."""
    bins = np.asarray(labels)
    if bins.shape != (len(assembly),) or (bins.size and bins.dtype.kind not in "iu"):
        raise ParameterError("labels must hold one whole number for each contig")
    bins = bins.astype(np.int64)
    return _quality(assembly, bins, int(bins.max(initial=-1)) + 1)


def assess(
    bins: StrPath | Iterable[StrPath], *, out: StrPath | None = None, threads: int | None = None
) -> list[Assessment]:
    """Judge FASTA files, each one bin, and write the table to `out` if it is given.

    A folder stands for the FASTA files in it, ordered by name with numbers read as numbers.
    """
    files = [file for path in path_list(bins) for file in _bin_files(os.fspath(path))]
    budget = thread_count(threads)
    workers = max(1, min(budget, len(files)))
    with Staging(inputs=files) as staging, ThreadPoolExecutor(workers) as pool:
        draft = None if out is None else staging.file(out)
        spread: Any = map if workers == 1 else pool.map
        rows = list(
            spread(lambda file, name: _assess_one(file, name, budget // workers), files, _names(files))
        )
        if draft is not None:
            _write(rows, draft)
    return rows


def _hits(assembly: Assembly) -> NDArray[Any]:
    if assembly.marker_hits is None:
        raise ParameterError("the assembly was read without markers=True")
    return assembly.marker_hits


def _quality(assembly: Assembly, labels: Counts, bins: int) -> Quality:
    hits = _hits(assembly)
    rows = _core.marker_quality(hits, labels[hits["contig"]], bins)
    completeness, contamination = np.array([row[:2] for row in rows]).reshape(bins, 2).T.round(2)
    return Quality(completeness, contamination, np.array([_DOMAINS[row[2]] for row in rows], np.str_))


def _bin_files(path: str) -> list[str]:
    if not path or not Path(path).is_dir():
        return [path]
    files = fasta_files(Path(path))
    if not files:
        raise InputError(f"{path}: {NO_FASTA_FILE}")

    def numbers_by_value(file: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(30), file.name), file.name

    return [str(file) for file in sorted(files, key=numbers_by_value)]


def _names(files: list[str]) -> list[str]:
    """Each file's stem, or its whole path where stems would not tell files apart."""
    uses = Counter(file_stem(file) for file in set(files))
    return [file_stem(file) if uses[file_stem(file)] == 1 else file for file in files]


def _assess_one(file: str, name: str, threads: int) -> Assessment:
    # Some binners leave empty files among their bins.
    if Path(file).is_file() and Path(file).stat().st_size == 0:
        return Assessment(name, 0.0, 0.0, _DOMAINS[None], 0, 0, 0, 0.0)
    assembly = read_assembly(file, markers=True, threads=threads)
    quality = _quality(assembly, np.zeros(len(assembly), np.int64), 1)
    lengths = np.sort(assembly.lengths)[::-1]
    size = int(lengths.sum())
    return Assessment(
        bin=name,
        completeness=float(quality.completeness[0]),
        contamination=float(quality.contamination[0]),
        domain=str(quality.domain[0]),
        size=size,
        contigs=len(assembly),
        n50=int(lengths[np.searchsorted(2 * lengths.cumsum(), size)]) if size else 0,
        gc=round(100 * int(assembly.gc_bases.sum()) / max(int(assembly.known_bases.sum()), 1), 2),
    )


def _write(rows: list[Assessment], path: Path) -> None:
    columns = [field.name for field in fields(Assessment)]
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(columns)
        for row in rows:
            # A spreadsheet would run a name that starts as a formula does.
            name = f"'{row.bin}" if re.match(r"[=+@\t\r]|-.", row.bin) else row.bin
            values = (getattr(row, column) for column in columns[1:])
            table.writerow(
                [name, *(f"{value:.2f}" if isinstance(value, float) else value for value in values)]
            )
