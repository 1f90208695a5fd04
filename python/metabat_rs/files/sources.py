"""Inputs as the core takes them: a file or bytes, with the name that messages use."""

import errno
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeAlias

from metabat_rs import _core
from metabat_rs.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]


def path_list(given: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """For the arguments that take one path or several."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


@dataclass(frozen=True)
class Source:
    name: str
    content: Path | bytes = field(repr=False)

    @classmethod
    def of(cls, path: StrPath) -> Self:
        """A file to be read once; `-` is standard input."""
        if os.fspath(path) == "-":
            return cls("standard input", Path("/dev/stdin"))
        return cls(os.fsencode(path).decode(errors="replace"), Path(path).absolute())

    @classmethod
    def rereadable(cls, path: StrPath) -> "Source":
        """A file to be read twice. A pipe is spooled to a file that lasts as long as the result."""
        source = cls.of(path)
        assert isinstance(source.content, Path)
        if os.path.isfile(source.content):  # noqa: PTH113 (Path raises on a name that is too long)
            return source
        try:
            with source.content.open("rb") as pipe:
                spooled, path = new_spool(source.name)
                with path.open("wb") as spool:
                    shutil.copyfileobj(pipe, spool, 1 << 20)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                folder = tempfile.gettempdir()
                raise InputError(f"{source.name}: no room for a copy in {folder}; set TMPDIR") from None
            raise InputError(f"{source.name}: {error.strerror}") from None
        return spooled


class _Spool(Source):
    def __reduce__(self) -> tuple[type[Source], tuple[str, bytes]]:
        """The file goes with this object, so a pickle holds its content."""
        assert isinstance(self.content, Path)
        return Source, (self.name, self.content.read_bytes())


def new_spool(name: str) -> tuple[Source, Path]:
    """An empty temporary file that lasts as long as the source does, and its path."""
    with tempfile.NamedTemporaryFile(delete=False) as file:
        path = Path(file.name)
        spool = _Spool(name, path)
        weakref.finalize(spool, _remove_spool, path, os.getpid())
        _core.note_scratch(path)
    return spool, path


def _remove_spool(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # Not in a forked child.
        path.unlink(missing_ok=True)


def file_identity(path: StrPath) -> tuple[int, int] | None:
    """Equal for all the names of one file; None if there is no such file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
