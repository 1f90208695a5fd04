"""Tells an earlier run's files under a prefix from the user's own.

A list of our files cannot lie beside them, since pipelines take every file in that folder for a bin.
"""

import logging
import os
import re
import sys
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from metabat_rs import Assembly, InputError, OutputError, read_assembly
from metabat_rs.files.formats import first_bytes, sequence_format

log = logging.getLogger(__name__)

REJECTS = {1: ["unbinned"], 2: ["unbinned", "tooShort", "lowDepth"]}
LINE_WIDTH = 60
_ATTRIBUTE = "user.metabat-rs"
# MetaBAT 2.18 puts depths after the name.
_LAYOUT = re.compile(rb">\S+(\s+total_depth=.*)?\n(\S{%d}\n|\S{0,%d}\n(>|\Z))" % (LINE_WIDTH, LINE_WIDTH))


def sign(draft: Path, name: str) -> None:
    """Mark a file as ours, where the file system has extended attributes."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(draft, _ATTRIBUTE, _signature(draft, name))


def _is_signed(path: Path) -> bool:
    if sys.platform == "linux":
        with suppress(OSError):
            return os.getxattr(path, _ATTRIBUTE) == _signature(path, path.name)
    return False


def _signature(path: Path, name: str) -> bytes:
    """A copy under another name, or an edit, does not fit it."""
    return os.fsencode(f"{name} {path.stat().st_size}")


class Earlier:
    """A file is a binner's if it bears our mark, or holds this assembly's contigs in MetaBAT's layout."""

    def __init__(self, folder: Path, stem: str, assembly: Assembly) -> None:
        self._folder, self._stem, self._assembly = folder, stem, assembly

    def require_replaceable(self, name: str) -> None:
        path = self._folder / name
        if sequence_format(path) == "FASTA" and not (_is_signed(path) or self._holds_contigs(path)):
            raise OutputError(
                f"cannot write {path}: it holds sequences, and is not known to be a binner's file; "
                "move it or choose another prefix"
            )

    def stale(self, written: set[str]) -> list[Path]:
        """An earlier run's further files, which would hold contigs a second time."""
        kinds = "|".join(["([1-9][0-9]*)", *REJECTS[2]])
        pattern = re.compile(rf"{re.escape(self._stem)}(?:\.(?:{kinds})(\.fa)?)?")
        names = {path.name for path in self._folder.iterdir()}
        # Bins are numbered from 1 without a gap.
        gaps = {
            suffix: next(number for number in count(1) if f"{self._stem}.{number}{suffix}" not in names)
            for suffix in ("", ".fa")
        }
        stale = []
        for name in sorted(names - written):
            path = self._folder / name
            if not (match := pattern.fullmatch(name)) or not path.is_file():
                continue
            in_series = not path.is_symlink() and int(match[1] or 0) < gaps[match[2] or ""]
            holds = self._holds_contigs if match[2] else self._lists_contigs
            if _is_signed(path) or (in_series and holds(path)):
                stale.append(path)
            elif match[2]:
                log.warning("%s is left as it is, but it is not from this run", path)
        return stale

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._assembly.names)}

    def _holds_contigs(self, path: Path) -> bool:
        if not _LAYOUT.match(first_bytes(path)):
            return path.stat().st_size == 0
        try:
            found = read_assembly(path, min_length=sys.maxsize, threads=1)
            rows = [self._rows[name] for name in found.names]
        except (InputError, KeyError):
            return False
        ours = self._assembly
        return bool(((found.lengths == ours.lengths[rows]) & (found.gc_bases == ours.gc_bases[rows])).all())

    def _lists_contigs(self, path: Path) -> bool:
        is_table = path.name == self._stem
        pattern = re.compile(r"(\S+)\t\d+\n" if is_table else r"(\S+)\n")
        with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
            matches = map(pattern.fullmatch, iter(lambda: file.readline(1 << 16), ""))
            is_known = all(match and match[1] in self._rows for match in matches)
            return is_known and (path.stat().st_size > 0 or not is_table)
        return False
