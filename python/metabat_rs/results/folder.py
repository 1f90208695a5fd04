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
from typing import Any

from metabat_rs.errors import OutputError
from metabat_rs.files.links_table import SUFFIX
from metabat_rs.files.sources import StrPath, file_identity
from metabat_rs.files.staging import Staging, locked, staged_file

PROGRAM = "metabat-rs"
RECORD = "run.json"
LEDGER = ".metabat-rs-files"
"""Lists our files. `run.json` does too, but workflows delete that before a rerun."""

_INSIDE = re.compile(r"(bins/)?[A-Za-z][A-Za-z0-9_.]*")
_DEPTH_TABLE = re.compile(rf"depth(\.\d+)?\.tsv({re.escape(SUFFIX)})?")

log = logging.getLogger(__name__)


class ResultsFolder:
    """Hands out the drafts of one run's files. `replacing` makes one."""

    def __init__(self, path: Path, staging: Staging, inputs: Sequence[StrPath]) -> None:
        self.path = path
        self.files: list[str] = []
        self.record: dict[str, Any] = {}
        """What `run.json` will say."""
        found = {name: identity for name in _listed_files(path) if (identity := _plain_file(path / name))}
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
def replacing(out: StrPath, inputs: Sequence[StrPath]) -> Iterator[ResultsFolder]:
    """Yield a folder to fill. Its files take the place of the earlier run's if the block succeeds."""
    if os.fspath(out) in ("", "-"):
        raise OutputError(f"the results need a folder, not {os.fspath(out)!r}")
    path, bins = Path(out), Path(out, "bins")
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
            folder = ResultsFolder(path, staging, inputs)
            yield folder
            record = folder.file(RECORD)
            kept = folder.spared | set(folder.files)
            for name in folder.earlier - kept:
                staging.remove(path / name)
            # While files are swapped the ledger lists both runs', so that a kill orphans none.
            if folder.earlier - kept:
                afterwards.file(path / LEDGER).write_text(_lines(kept))
            record.write_text(
                json.dumps({"program": PROGRAM, **folder.record, "files": sorted(folder.files)}, indent=2)
                + "\n"
            )
            with staged_file(path / LEDGER) as ledger:
                ledger.write_text(_lines(kept | folder.earlier))
            record.touch()


def read_record(path: Path) -> dict[str, Any] | None:
    """The folder's `run.json`, if it has one of ours."""
    with suppress(OSError, ValueError):
        record = json.loads((path / RECORD).read_bytes()) if (path / RECORD).is_file() else None
        if (
            isinstance(record, dict)
            and record.get("program") == PROGRAM
            and isinstance(record.get("files"), list)
        ):
            return record
    return None


def _listed_files(path: Path) -> set[str]:
    names = (read_record(path) or {}).get("files", [])
    with suppress(FileNotFoundError):
        names += (path / LEDGER).read_text(errors="replace").split()
    return set(filter(_INSIDE.fullmatch, map(str, names)))


def _plain_file(path: Path) -> tuple[int, int] | None:
    """A regular file's identity. We write no links, so one is the user's, as is what it points to."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in sorted(names))
