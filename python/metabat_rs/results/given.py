"""Reads bins from anywhere, and joins them to the assembly by name."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from metabat_rs import _core
from metabat_rs.arrays import Counts, Labels, name_lines
from metabat_rs.assembly import Assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.naming import fasta_files, file_stem, is_leftover
from metabat_rs.files.sources import StrPath
from metabat_rs.jobs import Job
from metabat_rs.methods.given import GivenBins
from metabat_rs.results.folder import read_record, results_folders
from metabat_rs.results.groupings import Grouping, name_of, prepare

log = logging.getLogger(__name__)

_OF_THIS_ASSEMBLY = "were the bins made from this assembly?"


@dataclass(frozen=True, eq=False)
class Listing:
    """What one source says, with a value for each contig that it puts in a bin."""

    source: str
    names: list[str]
    contigs: str
    """As `name_lines` gives them."""
    bins: Labels
    lengths: Counts
    """-1 where the source does not tell."""
    witnesses: tuple["Listing", ...] = ()
    """The other files of a results folder, which must say the same."""


def read_listings(bins: Grouping | Iterable[Grouping], threads: int | None) -> list[Listing]:
    """Needs no assembly, so that a bad file fails at once."""
    groupings = [bins] if isinstance(bins, str | os.PathLike | Mapping | BinSet) else list(bins)
    if not groupings:
        raise ParameterError("there are no bins to refine; give at least one binning")
    return [_read_whole(grouping, threads) for grouping in groupings]


def files_of(path: StrPath) -> list[StrPath]:
    """The path itself or, of a folder, its contig2bin.tsv and the FASTA files directly in it."""
    if not Path(path).is_dir():
        return [path]
    return [Path(path, "contig2bin.tsv"), *fasta_files(Path(path))]


def _read_whole(grouping: Grouping, threads: int | None) -> Listing:
    if isinstance(grouping, Mapping | BinSet) or not (os.fspath(grouping) and Path(grouping).is_dir()):
        return _read(grouping, threads)
    folder = Path(grouping)
    if results_folders(folder) != [folder]:
        raise InputError(f"{folder}: is a cohort's folder; give that of one assembly in {folder}/assemblies")
    listing = _read(folder, threads)
    if (record := read_record(folder)) is None:
        return listing
    has_fasta = (folder / "bins").is_dir() and any(str(name).startswith("bins/") for name in record["files"])
    others = [folder / "contigs.tsv", *[folder / "bins"] * has_fasta]
    witnesses = tuple(_read(other, threads) for other in others if other.exists())
    return replace(listing, source=os.fsencode(folder).decode(errors="replace"), witnesses=witnesses)


def _read(grouping: Grouping, threads: int | None) -> Listing:
    prepared = prepare(grouping, "the mapping")
    with Job(threads) as job:
        return Listing(name_of(prepared), *_core.read_grouping(job, prepared))


def one_binning(listing: Listing, assembly: Assembly, threads: int | None) -> GivenBins:
    """Refuses bins that overlap."""
    first, *others = binnings(listing, assembly, threads)
    for other in others:
        contig = int(((first.labels >= 0) & (other.labels >= 0)).argmax())
        both = f"{first.names[first.labels[contig]]} and {other.names[other.labels[contig]]}"
        raise InputError(
            f"{listing.source}: contig {assembly.names[contig]} is in both {both}; "
            "take it out of one, or leave out --as-given to let the evidence decide"
        )
    return first


def binnings(listing: Listing, assembly: Assembly, threads: int | None) -> list[GivenBins]:
    """One binning, or several if bins overlap, as they do in a folder with the bins of several binners."""
    rows = _locate(listing, assembly, threads)
    for witness in listing.witnesses:
        _require_agreement((listing, rows), (witness, _locate(witness, assembly, threads)), assembly)
    layers = [GivenBins(listing.source, [], np.full(len(assembly), -1, np.int32))]
    order = np.argsort(listing.bins, kind="stable")
    members = np.split(rows[order], np.bincount(listing.bins).cumsum())
    for name, contigs in zip(listing.names, members[:-1], strict=True):
        if is_leftover(file_stem(name)):
            continue
        if (layer := next((one for one in layers if (one.labels[contigs] < 0).all()), None)) is None:
            layers.append(layer := GivenBins(listing.source, [], np.full(len(assembly), -1, np.int32)))
        layer.labels[contigs] = len(layer.names)
        layer.names.append(name)
    if not layers[0].names:
        log.warning("%s: holds no bins", listing.source)
    return layers


def _locate(listing: Listing, assembly: Assembly, threads: int | None) -> Labels:
    """Each listed contig's row in the assembly."""
    known = name_lines(assembly.names)
    with Job(threads) as job:
        rows = _core.locate_names(job, listing.contigs, known)
        if (rows < 0).any():
            # Our tables for spreadsheets put an apostrophe before a name that looks like a formula.
            bare = f"\n{listing.contigs}".replace("\n'", "\n")[1:]
            rows = np.where(rows < 0, _core.locate_names(job, bare, known), rows)
    if (rows < 0).any():
        raise InputError(f"{listing.source}: {_why_unknown(listing, rows, assembly)}")
    if (wrong := np.flatnonzero((listing.lengths >= 0) & (listing.lengths != assembly.lengths[rows]))).size:
        row = rows[wrong[0]]
        raise InputError(
            f"{listing.source}: contig {assembly.names[row]} has {listing.lengths[wrong[0]]:,} bases here "
            f"but {assembly.lengths[row]:,} in {assembly.source.name}; {_OF_THIS_ASSEMBLY}"
        )
    return rows


def _why_unknown(listing: Listing, rows: Labels, assembly: Assembly) -> str:
    unknown = np.flatnonzero(rows < 0)
    example, other = listing.contigs.split("\n")[unknown[0]][:200], assembly.source.name
    if len(unknown) < len(rows):
        return (
            f"{other} lacks {len(unknown):,} of its {len(rows):,} contigs, such as {example!r}; "
            f"{_OF_THIS_ASSEMBLY} If it was filtered since, give it whole"
        )
    if set(listing.names) <= set(assembly.names) and len(listing.names) > len(set(listing.contigs.split())):
        return (
            "it has the bins in the first column; put the contigs first, or add a header with bin and contig"
        )
    theirs = f", and the assembly such as {assembly.names[0]!r}" if len(assembly) else ""
    return f"none of its contigs is in {other}: it has names such as {example!r}{theirs}; {_OF_THIS_ASSEMBLY}"


def _require_agreement(
    ours: tuple[Listing, Labels], theirs: tuple[Listing, Labels], assembly: Assembly
) -> None:
    first, second = (
        set(zip(rows.tolist(), (listing.names[label] for label in listing.bins.tolist()), strict=True))
        for listing, rows in (ours, theirs)
    )
    if differing := first ^ second:
        raise InputError(
            f"{ours[0].source}: its contig2bin.tsv and {theirs[0].source} differ at contig "
            f"{assembly.names[min(differing)[0]]}; give the one that you have edited in place of the folder"
        )
