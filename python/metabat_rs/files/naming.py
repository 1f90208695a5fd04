"""The names of FASTA files, and names that every downstream tool accepts."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

_SUFFIXES = re.compile(r"(\.(fa|fna|fas|fasta|fsa|gfa|contigs?))?(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)
_FASTA_NAME = re.compile(r"\.(fa|fna|fas|fasta|fsa)(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)
_LEFTOVERS = re.compile(r"(^|[._-])(unbinned|tooshort|lowdepth|noclass)$", re.IGNORECASE)
# Rows of the abundance table, and words that a table's readers take for no bin.
_RESERVED = ("unmapped", "na", "nan", "none")
_LONGEST_BIN_NAME = 220
BIN_NAME = "[A-Za-z0-9_][A-Za-z0-9_.-]*"
NO_FASTA_FILE = "the folder has no FASTA file (.fa, .fna, .fas, .fasta or .fsa)"


def is_fasta_name(name: str) -> bool:
    """Hidden files, such as those that macOS leaves beside real ones, are not."""
    return not name.startswith(".") and _FASTA_NAME.search(name) is not None


def fasta_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_fasta_name(path.name) and not path.is_dir())


def is_leftover(name: str) -> bool:
    """Whether it names what MetaBAT and MaxBin leave beside their bins."""
    return _LEFTOVERS.search(name) is not None


def safe_bin_names(given: Sequence[str]) -> list[str]:
    """Each name as near to itself as files, spreadsheets and other tools allow. Safe names stay."""
    cleaned = [_safe_bin_name(text) for text in given]
    # Names that differ only in case are one file on some file systems.
    taken = set(_RESERVED)
    for at in sorted(range(len(given)), key=lambda at: cleaned[at] != given[at]):
        first, copy = cleaned[at], 1
        while cleaned[at].lower() in taken or is_leftover(cleaned[at]):
            copy += 1
            cleaned[at] = f"{first}_{copy}"
        taken.add(cleaned[at].lower())
    return cleaned


def _safe_bin_name(text: str) -> str:
    name = text[:_LONGEST_BIN_NAME]
    if not re.fullmatch(BIN_NAME, name):
        name = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_.-") or "bin"
    while (stem := file_stem(name)) != name:
        name = stem
    return name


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
