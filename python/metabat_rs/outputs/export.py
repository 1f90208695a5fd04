"""Turns folders of results into the files that GTDB-Tk and dRep take."""

import csv
import io
import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from metabat_rs.errors import InputError
from metabat_rs.naming import file_stem
from metabat_rs.outputs.folder import RECORD, read_record
from metabat_rs.outputs.staging import Staging
from metabat_rs.sources import StrPath, path_list

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Row:
    place: str
    completeness: float
    contamination: float
    size: float | None


def export(
    results: StrPath | Iterable[StrPath], out: StrPath, *, checkm2: StrPath | Iterable[StrPath] = ()
) -> int:
    """Write `gtdbtk_batch.tsv`, `drep_genomes.txt` and `drep_genome_info.csv` into the folder `out`.

    `results` are folders that `Binning.write` filled. dRep's numbers come from the `checkm2`
    reports if there are any, and otherwise from our own estimates. Returns the number of bins.
    """
    reports = [Path(report) for report in path_list(checkm2)]
    bins = _gather([Path(folder) for folder in path_list(results)])
    scores = _checkm2_scores(reports, bins) if reports else {name: row for name, (_, row) in bins.items()}
    source = "CheckM2" if reports else "metabat-rs estimate"
    with Staging(inputs=reports) as staging:
        batch = "".join(f"{path}\t{name}\n" for name, (path, _) in bins.items())
        staging.file(Path(out, "gtdbtk_batch.tsv")).write_bytes(os.fsencode(batch))
        staging.file(Path(out, "drep_genomes.txt")).write_bytes(
            os.fsencode("".join(f"{path}\n" for path, _ in bins.values()))
        )
        lines = (
            f"{path.name},{scores[name].completeness},{scores[name].contamination},{source}\n"
            for name, (path, _) in bins.items()
        )
        staging.file(Path(out, "drep_genome_info.csv")).write_text(
            "genome,completeness,contamination,source\n" + "".join(lines)
        )
    if bins and not reports:
        log.warning(
            "dRep will filter on metabat-rs's own estimates; give a CheckM2 report for independent ones"
        )
    return len(bins)


def _gather(folders: Sequence[Path]) -> dict[str, tuple[Path, _Row]]:
    bins: dict[str, tuple[Path, _Row]] = {}
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        record = read_record(folder)
        if record is None:
            raise InputError(f"{folder}: not the results of a finished run: it has no {RECORD} of ours")
        if any(letter in str(folder) for letter in "\t\r\n"):
            raise InputError(f"{str(folder)!r}: GTDB-Tk and dRep cannot take a tab or line break in a path")
        files = {file_stem(name): folder / name for name in record["files"] if name.startswith("bins/")}
        for name, row in _read_scores(folder / "bins.tsv", "bin", "size").items():
            if name not in files or not files[name].is_file():
                raise InputError(f"{folder}: {name} has no FASTA file; was it run with --labels-only?")
            if name in bins:
                both = f"{bins[name][0]} and {files[name]}"
                raise InputError(f"{both} have the same name; bin again with different --name values")
            bins[name] = files[name], row
    return bins


def _checkm2_scores(reports: Sequence[Path], bins: dict[str, tuple[Path, _Row]]) -> dict[str, _Row]:
    scores: dict[str, _Row] = {}
    for report in reports:
        for name, row in _read_scores(
            report / "quality_report.tsv" if report.is_dir() else report, "name", "genome_size"
        ).items():
            if name in scores and replace(row, place=scores[name].place) != scores[name]:
                raise InputError(f"{row.place}: {name} has other figures in {scores[name].place}")
            scores[name] = row
    if missing := [name for name in bins if name not in scores]:
        shown = ", ".join(map(str, reports))
        raise InputError(
            f"{shown}: no row for {missing[0]} ({len(missing):,} of {len(bins):,} bins lack one)"
        )
    for name, (_, ours) in bins.items():
        if scores[name].size not in (None, ours.size):
            sizes = f"{scores[name].size:,.0f} bases there and {ours.size:,.0f} now"
            raise InputError(f"{scores[name].place}: the report is of other bins: {name} has {sizes}")
    return scores


def _read_scores(path: Path, name_column: str, size_column: str) -> dict[str, _Row]:
    """Read `bins.tsv` or a CheckM2 report, also as a spreadsheet saves it."""
    try:
        lines = io.StringIO(path.read_text("utf-8-sig", "replace"), newline=None).readlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    needed = (name_column, "completeness", "contamination")
    start = next((at for at, line in enumerate(lines) if all(word in line.lower() for word in needed)), 0)
    separator = max("\t,;", key="".join(lines[start : start + 1]).count)
    table = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    scores: dict[str, _Row] = {}
    try:
        header = [cell.strip().lower() for cell in next(table, [])]
        if not set(needed) <= set(header):
            raise InputError(f"{path}: expected the columns {', '.join(needed)}, as plain UTF-8 text")
        for cells in table:
            row = dict(zip(header, map(str.strip, cells), strict=False))
            place, name = f"{path}: line {start + table.line_num}", file_stem(row.get(name_column, ""))
            if not name or [cell.strip().lower() for cell in cells] == header:
                continue
            if name in scores:
                raise InputError(f"{place}: {name} is listed twice")
            size = float(row[size_column]) if row.get(size_column, "").isdecimal() else None
            scores[name] = _Row(
                place, _per_cent(row, "completeness", place), _per_cent(row, "contamination", place), size
            )
    except csv.Error as error:
        raise InputError(f"{path}: line {start + table.line_num}: {error}") from None
    return scores


def _per_cent(row: dict[str, str], column: str, place: str) -> float:
    text = row.get(column, "")
    try:
        # Figures this small have no thousands separator, so a comma is a decimal one.
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        value = -1
    if not 0 <= value <= (100 if column == "completeness" else 1e6):
        raise InputError(f"{place}: the {column} {text!r} is not a percentage")
    return value
