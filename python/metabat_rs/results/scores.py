"""Reads bins' quality from `bins.tsv` and from CheckM2's reports."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from metabat_rs.errors import InputError
from metabat_rs.files.naming import file_stem
from metabat_rs.files.rows import by_heading, read_rows
from metabat_rs.files.sources import Source, StrPath, path_list

# Thousands separators, and the ".0" of a data frame.
_NOT_DIGITS = re.compile(r"[,.'\s](?=\d{3}\b)|[.,]00?$")
_MEASURES = ("completeness", "contamination")
# CheckM2's --general, --specific and --allmodels put the model's name in the heading.
_MODELS = ("", "_general", "_specific")


@dataclass(frozen=True)
class Score:
    file: Path
    line: int
    completeness: float
    contamination: float
    size: int | None

    @property
    def place(self) -> str:
        return f"{self.file}: line {self.line}"


def checkm2_files(given: StrPath | Iterable[StrPath]) -> list[Path]:
    """A folder stands for the report in it."""
    return [path / "quality_report.tsv" if path.is_dir() else path for path in map(Path, path_list(given))]


def read_checkm2(reports: Iterable[Path]) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    for report in reports:
        for name, score in read_scores(report, "name", "genome_size").items():
            other = scores.setdefault(name, score)
            if replace(score, file=other.file, line=other.line) != other:
                raise InputError(f"{score.place}: {name} has other figures in {other.place}")
    return scores


def require_size(score: Score, name: str, size: int | None) -> None:
    if score.size not in (None, size):
        sizes = f"{score.size:,} bases there and {size:,} now"
        raise InputError(f"{score.place}: the report is of other bins: {name} has {sizes}")


def read_scores(path: Path, name_column: str, size_column: str) -> dict[str, Score]:
    rows = iter(read_rows(Source.of(path)))
    for _, headings in rows:
        header = [heading.lower() for heading in headings]
        if name_column in header and all(any(m + model in header for model in _MODELS) for m in _MEASURES):
            break
    else:
        raise InputError(f"{path}: expected the columns {name_column}, completeness and contamination")
    scores: dict[str, Score] = {}
    for line, cells in rows:
        row = by_heading(header, cells)
        place, name = f"{path}: line {line}", file_stem(row[name_column])
        if not name or cells == headings or name.startswith("#"):
            continue
        if name in scores:
            raise InputError(f"{place}: {name} is listed twice")
        digits = _NOT_DIGITS.sub("", row.get(size_column, ""))
        size = int(digits[:30]) if digits.isdecimal() else None
        completeness, contamination = (_per_cent(row, measure, place) for measure in _MEASURES)
        scores[name] = Score(path, line, completeness, contamination, size)
    return scores


def _per_cent(row: dict[str, str], measure: str, place: str) -> float:
    columns = [measure + model for model in _MODELS if measure + model in row]
    if measure not in row and len(columns) > 1:
        used = row.get("completeness_model_used", row.get("model_used", "")).lower()
        columns = [column for column in columns if column.partition("_")[2] in used]
        if not columns:
            raise InputError(f"{place}: Completeness_Model_Used does not say which model's {measure} counts")
    text = row[columns[0]]
    try:
        # Figures this small have no thousands separator, so a comma is a decimal one.
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        value = -1
    if not 0 <= value <= (100 if measure == "completeness" else 1e6):
        raise InputError(f"{place}: the {measure} {text!r} is not a percentage")
    return value
