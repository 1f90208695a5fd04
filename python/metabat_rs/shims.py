"""Executables that bear MetaBAT's names and start our stand-ins."""

import shlex
import sys
from pathlib import Path

from metabat_rs.drop_ins import DROP_INS
from metabat_rs.errors import OutputError
from metabat_rs.files.sources import StrPath
from metabat_rs.files.staging import Staging

_OPENING = b"#!/bin/sh\n# Written by `metabat-rs shims`.\n"


def write_shims(folder: StrPath) -> list[Path]:
    """Write them into `folder`, tied to this Python. A program that is no shim is never replaced."""
    commands = {name: name for name in DROP_INS} | {"metabat": "metabat2"}
    paths = [Path(folder) / name for name in commands]
    with Staging() as staging:
        for path, command in zip(paths, commands.values(), strict=True):
            if (path.exists() or path.is_symlink()) and not _is_shim(path):
                raise OutputError(f"cannot write {path}: another program is there; choose an empty folder")
            draft = staging.file(path)
            # -P keeps a pipeline's working folder off the import path.
            call = shlex.join([sys.executable, "-P", "-m", "metabat_rs", command])
            draft.write_bytes(_OPENING + f'exec {call} "$@"\n'.encode(errors="surrogateescape"))
            draft.chmod(draft.stat().st_mode | 0o111)
    return paths


def _is_shim(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING
