"""The forms that a binning or a truth can take, made ready for the core."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np

from metabat_rs.assembly import Assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.errors import InputError
from metabat_rs.files.naming import NO_FASTA_FILE, fasta_files, file_stem, is_fasta_name, is_leftover
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.results.folder import RECORD

Grouping: TypeAlias = StrPath | BinSet | Mapping[str, str] | Mapping[str, int]
"""A table, a CAMI file, a folder, the result of `bin_contigs`, or each contig's bin by name."""

Prepared: TypeAlias = (
    Source | tuple[str, list[tuple[str, Source]]] | tuple[str, list[str], list[str | None], list[int]]
)
"""A table; a name with FASTA files by group; or a name with contigs, their groups and any lengths."""


def prepare(grouping: Grouping, role: str) -> Prepared:
    """`role` names a mapping in messages."""
    if isinstance(grouping, BinSet):
        bins = np.array([*grouping.bin_names, None], object)[grouping.labels].tolist()
        return grouping.name, grouping.assembly.names, bins, grouping.assembly.lengths.tolist()
    if isinstance(grouping, Mapping):
        groups = [None if group in (None, -1) else str(group) for group in grouping.values()]
        return role, list(grouping), groups, []
    source = Source.of(grouping)
    if os.fspath(grouping) and Path(grouping).is_dir():
        return _prepare_folder(Path(grouping), source.name)
    if is_fasta_name(Path(grouping).name):
        raise InputError(f"{source.name}: this is one FASTA file; give the folder that holds them all")
    return source


def prepare_lengths(contigs: StrPath | Assembly) -> Prepared:
    if isinstance(contigs, Assembly):
        return contigs.source.name, contigs.names, [None] * len(contigs), contigs.lengths.tolist()
    source = Source.of(contigs)
    return source.name, [("", source)]


def name_of(prepared: Prepared) -> str:
    return prepared.name if isinstance(prepared, Source) else prepared[0]


def _prepare_folder(folder: Path, name: str) -> Prepared:
    if (folder / RECORD).is_file() and (folder / "contig2bin.tsv").is_file():
        return Source.of(folder / "contig2bin.tsv")
    files = fasta_files(folder)
    if not files and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{name}: {NO_FASTA_FILE}")
    groups: dict[str, Source] = {}
    for path in files:
        source = Source.of(path)
        stem = file_stem(source.name)
        if stem in groups:
            raise InputError(f"{name}: {groups[stem].name} and {source.name} would both be {stem}")
        if not is_leftover(stem) and path.stat().st_size:
            groups[stem] = source
    return name, list(groups.items())
