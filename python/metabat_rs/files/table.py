"""A table that needs no data-frame library."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core
from metabat_rs.arrays import Counts, Doubles
from metabat_rs.files.sources import StrPath
from metabat_rs.files.staging import staged_file
from metabat_rs.jobs import Job

_SHOWN_ROWS = 10
_SHOWN_COLUMNS = 12
_PER_CENT_COLUMNS = (
    "gc",
    "completeness",
    "contamination",
    "duplication",
    "ani",
    "aligned_pct",
    "representative_aligned_pct",
)


class Table(dict[str, NDArray[Any]]):
    """Named columns of equal length; `pandas.DataFrame(table)` and `polars.DataFrame(table)` take it.

    A missing number is NaN and missing text is empty.
    """

    @property
    def height(self) -> int:
        """The number of rows; `len` counts the columns, as for any dict."""
        return len(next(iter(self.values()), ()))

    def rows(self) -> list[dict[str, Any]]:
        """One dict of plain Python values for each row."""
        return [
            dict(zip(self, row, strict=True))
            for row in zip(*(c.tolist() for c in self.values()), strict=True)
        ]

    def write(self, path: StrPath) -> None:
        """Write tab-separated text with a header; `-` is standard output."""
        with staged_file(path) as draft:
            write_tsv(self, draft)

    def __repr__(self) -> str:
        columns = [[text.rjust(max(map(len, column))) for text in column] for column in self._preview()]
        return "\n".join([*("  ".join(row) for row in zip(*columns, strict=True)), self._shape()])

    def _repr_html_(self) -> str:
        import html

        rows = (
            "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in row)
            for number, row in enumerate(zip(*self._preview(), strict=True))
            for tag in ["td" if number else "th"]
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table><p>{self._shape()}</p>"

    def _preview(self) -> list[list[str]]:
        def cell(value: object) -> str:
            return f"{value:.2f}" if isinstance(value, float) else str(value)

        shown = list(self.items())[:_SHOWN_COLUMNS]
        return [[name, *map(cell, values[:_SHOWN_ROWS].tolist())] for name, values in shown]

    def _shape(self) -> str:
        return f"[{self.height:,} rows, {len(self):,} columns]"


def write_tsv(
    table: Mapping[str, NDArray[Any]], path: Path, preamble: str | None = None, threads: int = 1
) -> None:
    """With a preamble in place of the header, the file is for tools and its text is left as it is."""
    columns = [_for_core(name, values) for name, values in table.items()]
    with Job(threads) as job:
        _core.write_columns(job, path, list(table) if preamble is None else preamble, columns)


def _for_core(name: str, values: NDArray[Any]) -> Counts | tuple[Doubles, int] | str:
    if values.dtype.kind == "f":
        return np.ascontiguousarray(values, np.float64), 2 if name in _PER_CENT_COLUMNS else 4
    if values.dtype.kind in "iub":
        return np.ascontiguousarray(values, np.int64)
    # One string takes far less time and memory to hand over than one for each row.
    cells = [*values.tolist(), ""]
    if (text := "\0".join(cells)).count("\0") == len(values):
        return text
    return "\0".join(cell.replace("\0", " ") for cell in cells)
