"""Which contigs the assembler closed into circles."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from metabat_rs.arrays import Flags
from metabat_rs.assembly import Assembly
from metabat_rs.errors import InputError
from metabat_rs.sources import StrPath

_FLYE_COLUMN = "circ."


def circular_names(circular: StrPath | Iterable[str]) -> list[str]:
    """The names given, or those in a file: one a line, or Flye's `assembly_info.txt`."""
    if not isinstance(circular, str | os.PathLike):
        return list(circular)
    try:
        lines = Path(circular).read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{circular}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{circular}: not plain UTF-8 text") from None
    rows = [row for line in lines if (row := re.findall(r'[^\s,;">]+', line))]
    if rows and _FLYE_COLUMN in rows[0]:
        column = rows[0].index(_FLYE_COLUMN)
        return [row[0] for row in rows[1:] if row[column : column + 1] in (["Y"], ["+"])]
    return [row[0] for row in rows]


def circular_flags(names: list[str], assembly: Assembly) -> Flags:
    flags = np.zeros(len(assembly), np.bool_)
    if wanted := set(names):
        flags[:] = [name in wanted for name in assembly.names]
        if unknown := wanted.difference(assembly.names):
            raise InputError(
                f"{assembly.source.name}: no contig is named {min(unknown)}, which is listed as circular"
            )
    return flags
