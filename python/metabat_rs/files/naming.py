"""The names of FASTA files, and names that every downstream tool accepts."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

_SUFFIXES = re.compile(r"(\.(fa|fna|fas|fasta|fsa|gfa|contigs?))?(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)
_FASTA_NAME = re.compile(r"\.(fa|fna|fas|fasta|fsa)(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)
NO_FASTA_FILE = "the folder has no FASTA file (.fa, .fna, .fas, .fasta or .fsa)"


def is_fasta_name(name: str) -> bool:
    """Hidden files, such as those that macOS leaves beside real ones, are not."""
    return not name.startswith(".") and _FASTA_NAME.search(name) is not None


def fasta_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_fasta_name(path.name) and not path.is_dir())


def safe_name(text: str) -> str:
    """Letters, digits and underscores, starting with a letter."""
    name = re.sub(r"[^A-Za-z0-9_]+", "_", text).strip("_")[:200] or "assembly"
    return name if name[0].isalpha() else f"S{name}"


def distinct_texts(given: Iterable[str]) -> list[str]:
    """Names as valid text, numbered where they repeat."""
    names: dict[str, None] = {}
    for text in given:
        name = first = text.encode(errors="replace").decode()
        copy = 1
        while name in names:
            copy += 1
            name = f"{first}_{copy}"
        names[name] = None
    return list(names)


def file_stem(path: str) -> str:
    """A FASTA file's name without its folder and its usual suffixes."""
    return _SUFFIXES.sub("", PurePath(path).name, count=1)
