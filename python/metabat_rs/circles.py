"""Which contigs the assembler closed into circles."""

import csv
import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from metabat_rs.arrays import Flags
from metabat_rs.assembly import Assembly
from metabat_rs.errors import InputError
from metabat_rs.sources import Source, StrPath

_CIRCULAR_HEADING = re.compile(r"\b(is.)?circ(ular)?\b", re.IGNORECASE)
_NAME_HEADING = re.compile(r"(name|contig|contig.id)$", re.IGNORECASE)
_ANSWERS = dict.fromkeys(("y", "yes", "true", "+"), True) | dict.fromkeys(("n", "no", "false", "-"), False)
_HEADER_WITHIN_LINES = 20


def circular_names(circular: StrPath | Iterable[str]) -> list[str]:
    """The names given, or those in a file: one a line, or Flye's `assembly_info.txt`."""
    if not isinstance(circular, str | os.PathLike):
        return list(circular)
    source = Source.of(circular)
    assert isinstance(source.content, Path)
    try:
        lines = source.content.read_text(encoding="utf-8-sig").splitlines()
        return _in_table(lines, source.name)
    except OSError as error:
        raise InputError(f"{source.name}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{source.name}: not plain UTF-8 text") from None


def _in_table(lines: list[str], origin: str) -> list[str]:
    numbered = enumerate(lines, 1)
    for _, line in islice(numbered, _HEADER_WITHIN_LINES):
        separator = next((mark for mark in "\t;,|" if mark in line), " ")
        headings = _cells(line, separator)
        name, flag = (_column(headings, pattern) for pattern in (_NAME_HEADING, _CIRCULAR_HEADING))
        if name is not None and flag is not None and name != flag and not line.startswith("# "):
            break
    else:
        return _in_list(lines)
    names = []
    for number, line in numbered:
        cells = _cells(line, separator)
        if sum(map(bool, cells)) < 2 or cells == headings or line.startswith("#"):
            continue
        if len(cells) <= max(name, flag) or cells[flag].lower() not in _ANSWERS:
            raise InputError(f"{origin}: line {number}: expected Y or N under {headings[flag]}")
        if _ANSWERS[cells[flag].lower()]:
            names.append(cells[name])
    return names


def _in_list(lines: list[str]) -> list[str]:
    """In rows of Flye's table that have lost their header, the first Y or N is still `circ.`."""
    rows = (re.findall(r'[^\s,;">]+', line) for line in lines if not line.startswith("#"))
    return [row[0] for row in rows if row and _first_answer(row[1:]) is not False]


def _cells(line: str, separator: str) -> list[str]:
    # A path through the graph can be longer than the fields that csv takes, and it comes last.
    [cells] = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _column(headings: list[str], pattern: re.Pattern[str]) -> int | None:
    return next((at for at, heading in enumerate(headings) if pattern.search(heading)), None)


def _first_answer(cells: list[str]) -> bool | None:
    return next((_ANSWERS[cell.lower()] for cell in cells if cell.lower() in _ANSWERS), None)


def circular_flags(names: list[str], assembly: Assembly) -> Flags:
    flags = np.zeros(len(assembly), np.bool_)
    if wanted := set(names):
        flags[:] = [name in wanted for name in assembly.names]
        if unknown := wanted.difference(assembly.names):
            raise InputError(
                f"{assembly.source.name}: no contig is named {min(unknown)}, which is listed as circular"
            )
    return flags
