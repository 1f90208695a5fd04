"""Writes files so that a failure, a full disk or a kill leaves earlier results whole.

Each file is written in a hidden scratch folder beside its destination and renamed when all are done:

    with staged_file(out) as path:  # enter before the work, and a bad `out` fails early
        write_table(path)

    with Staging() as staging:
        write_table(staging.file(folder / "a.tsv"))
        staging.remove(folder / "stale.tsv")
"""

import errno
import fcntl
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

from metabat_rs import _core
from metabat_rs.errors import OutputError
from metabat_rs.files.formats import SequenceFormat, protected_kind
from metabat_rs.files.sources import StrPath, file_identity

_SCRATCH_SUFFIX = ".partial"
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")


@dataclass(frozen=True)
class _Staged:
    name: str
    """What messages call the destination."""
    draft: Path
    target: Path | int
    is_stream: bool
    """A descriptor, pipe or device, which gets a copy since it cannot be renamed over."""


class Staging:
    """A set of files that appear together when the `with` block ends without an error.

    The file staged last marks the set as finished: its old version goes first and its new one
    comes last. A destination that is one of `inputs` is refused. `scratch_in` keeps the drafts in
    that one folder, on the destinations' file system, and not beside each destination.
    """

    def __init__(self, *, inputs: Iterable[StrPath] = (), scratch_in: StrPath | None = None) -> None:
        self._inputs = {file_identity(path) for path in inputs} - {None}
        self._scratch_in = None if scratch_in is None else Path(os.path.realpath(scratch_in))
        self._files: list[_Staged] = []
        self._formats: dict[str, SequenceFormat | None] = {}
        self._stale: list[Path] = []
        self._scratch: dict[Path, Path] = {}
        self._new_folders: list[Path] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def file(self, destination: StrPath, *, holds: SequenceFormat | None = None) -> Path:
        """Return the path of a regular file to write in place of `destination`; `-` is standard output.

        Sequences and alignments are replaced only by a file that `holds` the same format.
        """
        name = "standard output" if os.fspath(destination) == "-" else os.fspath(destination)
        with _blaming(name):
            if not name or name.endswith(os.sep) or Path(destination).is_dir():
                raise OutputError(f"cannot write {name or repr(name)}: it is a folder, not a file")
            stream = _as_stream(destination)
            if stream is None:
                target = self._claim(destination)
                require_same_format(destination, holds)
                self._formats[name] = holds
                self.folder(target.parent)
                scratch = self._scratch_folder(self._scratch_in or target.parent, target.name)
            else:
                scratch = self._scratch_folder(Path(tempfile.gettempdir()), "metabat-rs")
        draft = self._draft(scratch, Path(destination))
        self._files.append(_Staged(name, draft, target if stream is None else stream, stream is not None))
        return draft

    def checked_file(self, destination: Path) -> Path:
        """A much quicker `file`, for one known to be absent or replaceable, in a folder that exists."""
        with _blaming(str(destination)):
            scratch = self._scratch_folder(self._scratch_in or destination.parent, destination.name)
        self._files.append(_Staged(str(destination), self._draft(scratch, destination), destination, False))
        return self._files[-1].draft

    def folder(self, path: StrPath) -> None:
        """Create a folder and its parents. If the set fails, the new ones go again."""
        folder = Path(os.path.realpath(path))
        with _blaming(os.fspath(path)):
            if not folder.is_dir():
                self._new_folders += reversed(
                    [part for part in (folder, *folder.parents) if not part.exists()]
                )
                folder.mkdir(parents=True, exist_ok=True)

    def remove(self, path: StrPath) -> bool:
        """Delete an earlier file, if it is there and is no input, when the new ones appear. True if so."""
        stale = Path(path)
        if is_due := (stale.is_file() or stale.is_symlink()) and file_identity(stale) not in self._inputs:
            self._stale.append(Path(os.path.realpath(stale.parent)) / stale.name)
        return is_due

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        published = False
        try:
            if error is None:
                self._publish()
                published = True
            elif (clearer := self._in_users_terms(error)) is not None:
                raise clearer from None
        finally:
            self._cleanup.close()
            for folder in () if published else reversed(self._new_folders):
                with suppress(OSError):
                    folder.rmdir()

    def _draft(self, scratch: Path, destination: Path) -> Path:
        """It ends as the destination does, for writers that choose a format by suffix."""
        return scratch / f"{len(self._files)}-{destination.name[-60:]}"

    def _claim(self, destination: StrPath) -> Path:
        target = Path(os.path.realpath(destination))
        if file_identity(target) in self._inputs:
            raise OutputError(f"cannot write {destination}: it is one of the inputs")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return target

    def _scratch_folder(self, parent: Path, first_file: str) -> Path:
        if parent not in self._scratch:
            prefix = f".{first_file[:50]}."
            _sweep(parent, prefix)
            # Its removal is booked before it exists, so that a signal cannot come between the two.
            scratch = parent / f"{prefix}{os.urandom(4).hex()}{_SCRATCH_SUFFIX}"
            self._cleanup.callback(_remove_scratch, scratch)
            scratch.mkdir(0o700)
            _core.note_scratch(scratch)
            with suppress(OSError):  # Some cluster file systems have no locks; there nothing is swept.
                self._cleanup.enter_context(locked(scratch))
                (scratch / "locked").touch()
            self._scratch[parent] = scratch
        return self._scratch[parent]

    def _publish(self) -> None:
        for name, holds in self._formats.items():  # Another job may have written there since.
            require_same_format(name, holds)
        arriving, replaced = [], []
        for file in self._files:
            with _blaming(file.name):
                if not file.draft.exists():
                    file.draft.touch()
                if file.is_stream or isinstance(file.target, int):
                    _pour(file.draft, file.target)
                    continue
                arriving.append((file.draft, file.target))
                with suppress(FileNotFoundError, PermissionError):
                    mode = stat.S_IMODE(file.target.stat().st_mode)
                    replaced.append(file.target)
                    file.draft.chmod(mode)
        # One rename is atomic by itself. A set first moves the old files aside, to be able to go back.
        leaving = dict.fromkeys((replaced[::-1] if len(arriving) > 1 else []) + self._stale)
        aside = [(path, self._place_aside(path, number)) for number, path in enumerate(leaving)]
        _rename_all(aside + arriving)

    def _place_aside(self, path: Path, number: int) -> Path:
        with _blaming(str(path)):
            return self._scratch_folder(self._scratch_in or path.parent, path.name) / f"old-{number}"

    def _in_users_terms(self, error: BaseException) -> OutputError | None:
        """The same failure, naming the destination and not its draft."""
        if isinstance(error, OutputError):
            named = (file for file in self._files if str(file.draft) in str(error))
            return next((OutputError(str(error).replace(str(f.draft), f.name)) for f in named), None)
        if not isinstance(error, OSError):
            return None
        suspects = [file for file in self._files if str(file.draft) == str(error.filename)]
        if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            suspects = [file for file in self._files if file.draft.exists()]
        return OutputError(f"cannot write {suspects[-1].name}: {error.strerror}") if suspects else None


@contextmanager
def staged_file(destination: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """`Staging` for one file."""
    with Staging(inputs=inputs) as staging:
        yield staging.file(destination)


def require_same_format(destination: StrPath, holds: SequenceFormat | None) -> None:
    if (found := protected_kind(destination)) not in (None, holds):
        raise OutputError(
            f"cannot write {destination}: it is a {found} file, which would be lost; "
            "move it or name another output"
        )


@contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold a folder until the block or the process ends. If another has it, wait or raise OSError."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (FileExistsError, NotADirectoryError):
        raise OutputError(f"cannot write {name}: a file stands where a folder is needed") from None
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror}") from None


def is_stream(destination: StrPath) -> bool:
    """Whether it is standard output, a pipe or a device, beside which no other file belongs."""
    return _as_stream(destination) is not None


def _as_stream(destination: StrPath) -> Path | int | None:
    if os.fspath(destination) == "-":
        return 1
    if match := _DESCRIPTOR.fullmatch(os.fspath(destination)):
        os.fstat(int(match[1]))
        return int(match[1])
    if not Path(destination).exists():
        return None
    status = Path(destination).stat()
    # Opening /dev/stdout anew would truncate a file that the shell appends to.
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None if stat.S_ISREG(status.st_mode) else Path(destination)


def _pour(draft: Path, stream: Path | int) -> None:
    if sys.stdout:
        sys.stdout.flush()
    with draft.open("rb") as source, open(stream, "wb", closefd=isinstance(stream, Path)) as sink:
        shutil.copyfileobj(source, sink, 1 << 20)


def _remove_scratch(folder: Path) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    except (KeyboardInterrupt, SystemExit):
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _sweep(parent: Path, prefix: str) -> None:
    """Delete what killed runs left of the same file. A living run holds its folder's lock."""
    pattern = re.compile(re.escape(prefix) + r"\w{8}" + re.escape(_SCRATCH_SUFFIX))
    with suppress(OSError):
        for path in [path for path in parent.iterdir() if pattern.fullmatch(path.name)]:
            with suppress(OSError):
                if (path / "locked").exists():
                    with locked(path):
                        shutil.rmtree(path)


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or none."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            try:
                source.replace(target)
            except OSError as error:
                known = source if target.parent.suffix == _SCRATCH_SUFFIX else target
                raise OutputError(f"cannot write {known}: {error.strerror}") from None
    except BaseException:
        for source, target in reversed(begun if len(moves) > 1 else []):
            with suppress(OSError):
                if not os.path.lexists(source):
                    target.replace(source)
        raise
