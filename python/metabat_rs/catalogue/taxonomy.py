"""Reads GTDB-Tk's summaries."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from metabat_rs.errors import InputError
from metabat_rs.files.naming import file_stem
from metabat_rs.files.rows import by_heading, read_rows
from metabat_rs.files.sources import Source

RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")


def summary_files(given: Iterable[Path]) -> list[Path]:
    """A folder stands for the summaries in it, which are one for bacteria and one for archaea."""
    files = []
    for path in given:
        if not (found := sorted(path.glob("*.summary.tsv")) if path.is_dir() else [path]):
            raise InputError(f"{path}: the folder has no summary of GTDB-Tk (*.summary.tsv)")
        files += found
    return files


def read_classifications(files: Sequence[Path]) -> dict[str, str] | None:
    """None without files."""
    found: dict[str, str] = {}
    for path in files:
        rows = iter(read_rows(Source.of(path)))
        for _, headings in rows:
            header = [re.sub("[^a-z]", "", heading.lower()) for heading in headings]
            if {"usergenome", "classification"} <= set(header):
                break
        else:
            raise InputError(
                f"{path}: expected GTDB-Tk's columns user_genome and classification, between tabs"
            )
        for line, cells in rows:
            row = by_heading(header, cells)
            name, lineage = file_stem(row["usergenome"]), row["classification"]
            if not (name and lineage) or cells == headings or name.startswith("#"):
                continue
            if not re.fullmatch(r"(?i)unclassified.*|d__[^;]*(; *[pcofgs]__[^;]*){6}", lineage):
                cause = f"{lineage[:80]!r} is not a classification of seven ranks, d__...;p__...; and so on"
                raise InputError(f"{path}: line {line}: {cause}")
            if found.setdefault(name, lineage) != lineage:
                raise InputError(f"{path}: line {line}: {name} was given another classification before")
    return found if files else None


def ranks(classification: str) -> list[str]:
    """A name for each of `RANKS`; empty where GTDB-Tk gave none."""
    names = [part.partition("__")[2].strip() for part in classification.split(";")]
    return names if len(names) == len(RANKS) else [""] * len(RANKS)
