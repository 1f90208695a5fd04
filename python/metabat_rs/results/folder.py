"""The rules of a results folder: a run replaces what earlier runs wrote there, and nothing else."""

import errno
import json
import logging
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from metabat_rs.errors import InputError, OutputError
from metabat_rs.files.links_table import SUFFIX
from metabat_rs.files.naming import BIN_NAME
from metabat_rs.files.rows import read_records
from metabat_rs.files.sources import StrPath, file_identity
from metabat_rs.files.staging import Staging, locked, staged_file

PROGRAM = "metabat-rs"
RECORD = "run.json"
ASSEMBLIES = "assemblies"
"""In a cohort's folder: the folder of the assemblies' results, and the stem of their table."""

_PLAIN_NAME = "[A-Za-z][A-Za-z0-9_.]*"
_DEPTH_TABLE = re.compile(rf"depth(\.\d+)?\.tsv({re.escape(SUFFIX)})?")

log = logging.getLogger(__name__)


class Layout(NamedTuple):
    """A kind of results folder. One kind never replaces the files of another."""

    record: str
    ledger: str
    """Lists our files. The record does too, but workflows delete that before a rerun."""
    sequences: str
    """The folder of FASTA files."""


_BINNING = Layout(RECORD, ".metabat-rs-files", "bins")


class ResultsFolder:
    """Hands out the drafts of one run's files. `replacing` makes one."""

    def __init__(self, path: Path, staging: Staging, inputs: Sequence[StrPath], layout: Layout) -> None:
        self.path = path
        self.files: list[str] = []
        self.record: dict[str, Any] = {}
        """What the record will say."""
        listed = _listed_files(path, layout)
        found = {name: identity for name in listed if (identity := _plain_file(path / name))}
        identities = set(map(file_identity, inputs))
        self.earlier = set(found)
        self.spared = {name for name, identity in found.items() if identity in identities}
        """The earlier files that stay."""
        self.spared |= {name + SUFFIX for name in self.spared} & self.earlier
        self._staging = staging
        if used := sorted(name for name in self.spared if not _DEPTH_TABLE.fullmatch(name)):
            raise OutputError(
                f"{path / used[0]} is an input, but a run into {path} replaces it; choose another folder"
            )

    def file(self, name: str) -> Path:
        """The path to write in place of `name`."""
        self.require_free(name)
        self.files.append(name)
        return self._staging.checked_file(self.path / name)

    def require_free(self, name: str) -> None:
        if not self._is_free(name):
            raise OutputError(
                f"{self.path / name} was not written by {PROGRAM}; move it or choose another folder"
            )

    def spare_depth_tables(self) -> None:
        self.spared |= set(filter(_DEPTH_TABLE.fullmatch, self.earlier))

    def depth_table_name(self) -> str:
        """`depth.tsv`, or `depth.2.tsv` and so on if that or its file of links is an input or the user's."""
        names = ("depth.tsv" if number == 1 else f"depth.{number}.tsv" for number in count(1))
        name = next(name for name in names if self._is_free(name) and self._is_free(name + SUFFIX))
        if name != "depth.tsv":
            log.warning("%s is left as it is; this run's depths go to %s", self.path / "depth.tsv", name)
        return name

    def _is_free(self, name: str) -> bool:
        return name not in self.spared if name in self.earlier else not os.path.lexists(self.path / name)


@contextmanager
def replacing(out: StrPath, inputs: Sequence[StrPath], layout: Layout = _BINNING) -> Iterator[ResultsFolder]:
    """Yield a folder to fill. Its files take the place of the earlier run's if the block succeeds."""
    if os.fspath(out) in ("", "-"):
        raise OutputError(f"the results need a folder, not {os.fspath(out)!r}")
    path, bins = Path(out), Path(out, layout.sequences)
    with Staging() as parents:  # These stay in any case, since other jobs may be about to use them.
        parents.folder(path.parent)
    with ExitStack() as held, Staging() as afterwards:
        afterwards.folder(path)
        with suppress(OSError):  # Some cluster file systems have no locks.
            held.enter_context(locked(path, wait=True))
        # Drafts stay out of bins/, where other tools would find them, unless it may be another disk.
        scratch_in = None if bins.is_symlink() or os.path.ismount(bins) else path
        with Staging(inputs=inputs, scratch_in=scratch_in) as staging:
            staging.folder(bins)
            if not os.access(bins, os.W_OK):
                raise OutputError(f"cannot write {bins}: {os.strerror(errno.EACCES)}")
            folder = ResultsFolder(path, staging, inputs, layout)
            yield folder
            record = folder.file(layout.record)
            kept = folder.spared | set(folder.files)
            for name in folder.earlier - kept:
                staging.remove(path / name)
            # While files are swapped the ledger lists both runs', so that a kill orphans none.
            if folder.earlier - kept:
                afterwards.file(path / layout.ledger).write_text(_lines(kept))
            record.write_text(
                json.dumps({"program": PROGRAM, **folder.record, "files": sorted(folder.files)}, indent=2)
                + "\n"
            )
            with staged_file(path / layout.ledger) as ledger:
                ledger.write_text(_lines(kept | folder.earlier))
            record.touch()


def read_record(path: Path, layout: Layout = _BINNING) -> dict[str, Any] | None:
    """The folder's record, such as `run.json`, if it has one of ours."""
    with suppress(OSError, ValueError):
        file = path / layout.record
        record = json.loads(file.read_bytes()) if file.is_file() else None
        if (
            isinstance(record, dict)
            and record.get("program") == PROGRAM
            and isinstance(record.get("files"), list)
        ):
            return record
    return None


def is_depth_table(name: str) -> bool:
    """Whether a file of a results folder holds the depths that its run computed."""
    return _DEPTH_TABLE.fullmatch(name) is not None and not name.endswith(SUFFIX)


def results_folders(given: StrPath) -> list[Path]:
    """A cohort's folder stands for those of its assemblies that are binned, and any other path for itself."""
    path, table = Path(given), Path(given, f"{ASSEMBLIES}.tsv")
    if not (table.is_file() and (path / ASSEMBLIES).is_dir()):
        return [path]
    statuses = {row.get("assembly", ""): row.get("status") for row in read_records(table)}
    if not all(re.fullmatch(_PLAIN_NAME, name) for name in statuses):
        raise InputError(
            f"{table}: is not as `cohort` wrote it; run that again, or give {path / ASSEMBLIES}/*"
        )
    if failed := [name for name, status in statuses.items() if status == "failed"]:
        log.warning(
            "%s: %d assemblies are not binned and are left out, such as %s", path, len(failed), failed[0]
        )
    return [path / ASSEMBLIES / name for name, status in statuses.items() if status != "failed"]


def _listed_files(path: Path, layout: Layout) -> set[str]:
    names = (read_record(path, layout) or {}).get("files", [])
    with suppress(FileNotFoundError):
        names += (path / layout.ledger).read_text(errors="replace").split()
    return set(filter(re.compile(f"{layout.sequences}/{BIN_NAME}|{_PLAIN_NAME}").fullmatch, map(str, names)))


def _plain_file(path: Path) -> tuple[int, int] | None:
    """A regular file's identity. We write no links, so one is the user's, as is what it points to."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in sorted(names))
