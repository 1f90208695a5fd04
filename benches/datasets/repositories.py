"""Read files from git copies of public repositories. A copy is a folder named OWNER+NAME, bare or not."""

import gzip
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from datasets.tsv import Row

GZIP_MAGIC = b"\x1f\x8b"


def copy_of(repository: str, mirrors: Path) -> Path:
    return mirrors / repository.replace("/", "+")


def git_folder(repository: str, mirrors: Path) -> Path | None:
    heads = copy_of(repository, mirrors).glob("**/HEAD")
    return next((head.parent for head in heads if (head.parent / "objects").is_dir()), None)


@dataclass(frozen=True)
class Commit:
    folder: Path
    name: str

    @classmethod
    def find(cls, repository: str, name: str, mirrors: Path) -> Self:
        if folder := git_folder(repository, mirrors):
            return cls(folder, name)
        raise SystemExit(f"{copy_of(repository, mirrors)} must be a git copy of {repository}")

    def matching(self, pattern: str) -> dict[str, str]:
        """The paths that match, in git's order, each with what the pattern's group caught."""
        paths = self._git("ls-tree", "-rz", "--name-only", self.name).decode(errors="replace").split("\0")
        return {path: match[1] for path in paths if (match := re.fullmatch(pattern, path))}

    def size(self, path: str) -> int | None:
        """In bytes, or None if the copy lacks the file."""
        answer = self._git("cat-file", "--batch-check=%(objectsize)", stdin=f"{self.name}:{path}\n".encode())
        return int(answer) if answer.strip().isdigit() else None

    def read(self, path: str) -> bytes:
        content = self._git("cat-file", "blob", f"{self.name}:{path}")
        return gzip.decompress(content) if content.startswith(GZIP_MAGIC) else content

    def _git(self, *words: str, stdin: bytes = b"") -> bytes:
        done = subprocess.run(["git", f"--git-dir={self.folder}", *words], input=stdin, capture_output=True)
        if done.returncode:
            raise SystemExit(f"{self.folder}: git {' '.join(words)}: {done.stderr.decode().strip()}")
        return done.stdout


def read_source(row: Row, mirrors: Path) -> bytes:
    """The file that a row of a list of sources names."""
    return Commit.find(row["source_repo"], row["source_commit"], mirrors).read(row["source_path"])
