"""Judges bins that come as FASTA files, from any binner."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from metabat_rs.assembly import read_assembly
from metabat_rs.errors import InputError
from metabat_rs.files.naming import NO_FASTA_FILE, fasta_files, file_stem
from metabat_rs.files.sources import StrPath, path_list
from metabat_rs.files.staging import Staging
from metabat_rs.jobs import thread_count
from metabat_rs.labels import n50_by_bin
from metabat_rs.quality import quality_of_bins


@dataclass(frozen=True)
class Assessment:
    """One row of `metabat-rs assess`. Completeness, contamination, GC and duplication are in per cent."""

    bin: str
    completeness: float
    contamination: float
    domain: str
    size: int
    contigs: int
    n50: int
    gc: float
    grade: str
    duplication: float


def assess(
    bins: StrPath | Iterable[StrPath], *, out: StrPath | None = None, threads: int | None = None
) -> list[Assessment]:
    """Judge FASTA files, each one bin, and write the table to `out` if it is given.

    A folder stands for the FASTA files in it, ordered by name with numbers read as numbers.
    """
    files = [file for path in path_list(bins) for file in bin_files(os.fspath(path))]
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


def bin_files(path: str) -> list[str]:
    """A file itself, or the FASTA files of a folder or of its `bins` if it holds our results."""
    if not path or not Path(path).is_dir():
        return [path]
    folder = Path(path)
    if (folder / "run.json").exists() and (folder / "bins").is_dir():
        folder /= "bins"
    files = fasta_files(folder)
    # A run without bins leaves an empty folder, which must not stop a batch.
    if not files and any(folder.iterdir()):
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
        return Assessment(name, 0.0, 0.0, "unknown", 0, 0, 0, 0.0, "no_markers", 0.0)
    assembly = read_assembly(file, markers=True, threads=threads)
    labels = np.zeros(len(assembly), np.int32)
    quality = quality_of_bins(assembly, labels.astype(np.int64), 1, threads)
    size = int(assembly.lengths.sum())
    return Assessment(
        bin=name,
        completeness=float(quality.completeness[0]),
        contamination=float(quality.contamination[0]),
        domain=str(quality.domain[0]),
        size=size,
        contigs=len(assembly),
        n50=int(n50_by_bin(labels, assembly.lengths, np.array([size]))[0]) if size else 0,
        gc=round(100 * int(assembly.gc_bases.sum()) / max(int(assembly.known_bases.sum()), 1), 2),
        grade=str(quality.grade[0]),
        duplication=float(quality.duplication[0]),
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
