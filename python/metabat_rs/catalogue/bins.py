"""Finds the bins that paths stand for, and gives each a name of its own."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from metabat_rs.errors import InputError
from metabat_rs.files.naming import file_stem, is_leftover, safe_name
from metabat_rs.files.rows import read_records
from metabat_rs.files.sources import StrPath, file_identity
from metabat_rs.quality.assessment import bin_files
from metabat_rs.results.folder import read_record, results_folders

log = logging.getLogger(__name__)

_LONGEST_NAME = 150


@dataclass(frozen=True)
class BinFile:
    name: str
    path: Path
    is_listed_as_circular: bool
    """By its results folder, whose FASTA headers do not say."""

    @property
    def stem(self) -> str:
        """What other tools call it."""
        return file_stem(self.path.name)


def find_bins(given: Iterable[StrPath]) -> list[BinFile]:
    """In the order given. A file that is given twice counts once."""
    files: dict[object, tuple[Path, bool]] = {}
    for path in (path for one in given for path in results_folders(one)):
        circles = _circles(path)
        for file in _files(path):
            files.setdefault(file_identity(file), (file, file_stem(file.name) in circles))
    names = _names([path for path, _ in files.values()])
    return [BinFile(name, *file) for name, file in zip(names, files.values(), strict=True)]


def _files(path: Path) -> Iterator[Path]:
    files = list(map(Path, bin_files(os.fspath(path))))
    if not files and (read_record(path) or {}).get("counts", {}).get("bins"):
        raise InputError(f"{path}: its bins have no FASTA files; was it run with --labels-only?")
    for file in files:
        if not file.is_file():
            cause = "must be a regular file" if file.exists() else "No such file or directory"
            raise InputError(f"{file}: {cause}")
        if not file.stat().st_size:
            log.warning("%s: is empty, and is left out", file)
        elif is_leftover(file_stem(file.name)):
            log.warning("%s: is left out, since its name says that it is no bin", file)
        else:
            yield Path(os.path.abspath(file))  # noqa: PTH100 (a link keeps its own name)


def _circles(folder: Path) -> set[str]:
    rows = (
        read_records(folder / "bins.tsv") if read_record(folder) and (folder / "bins.tsv").is_file() else []
    )
    return {row["bin"] for row in rows if row.get("circular", "") == row.get("contigs")}


def _names(paths: list[Path]) -> list[str]:
    """Each file's stem. If any repeat, every bin of their folders gets the folder that tells them apart."""
    stems = [file_stem(path.name) for path in paths]
    folders = {paths[at].parent for group in _repeats(map(_clean, stems)) for at in group}
    labels = _labels(folders)
    names = [_clean(f"{labels.get(path.parent, '')}_{stem}") for path, stem in zip(paths, stems, strict=True)]
    for first, second, *_ in _repeats(names):
        raise InputError(f"{paths[first]} and {paths[second]} would both be named {names[first]}; rename one")
    return names


def _labels(folders: set[Path]) -> dict[Path, str]:
    """Each folder's path, without the parts that all of them have."""
    shared = set.intersection(*(set(folder.parts) for folder in folders)) if folders else set()
    return {folder: "_".join(part for part in folder.parts if part not in shared) for folder in folders}


def _repeats(names: Iterable[str]) -> list[list[int]]:
    """Names that differ only in case are one file on some file systems."""
    users = defaultdict(list)
    for at, name in enumerate(names):
        users[name.lower()].append(at)
    return [group for group in users.values() if len(group) > 1]


def _clean(text: str) -> str:
    """Without a double underscore, which is kept for the border between a genome's name and a contig's."""
    return re.sub("_+", "_", safe_name(text[-_LONGEST_NAME:]))
