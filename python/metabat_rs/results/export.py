"""Turns folders of results into the files that GTDB-Tk and dRep take."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from metabat_rs.assembly import read_assembly
from metabat_rs.errors import InputError, OutputError
from metabat_rs.files.naming import fasta_files, file_stem
from metabat_rs.files.rows import read_records
from metabat_rs.files.sources import StrPath, path_list
from metabat_rs.files.staging import Staging
from metabat_rs.quality.assessment import assess
from metabat_rs.results.folder import RECORD, read_record, results_folders
from metabat_rs.results.scores import Score, checkm2_files, read_checkm2, read_scores, require_size

log = logging.getLogger(__name__)

_LINKS = "gtdbtk_genomes"
_GC_ROUNDING = 0.0051


@dataclass(frozen=True)
class _Bin:
    path: Path
    score: Score
    """Our estimate from the run, with the size that the file has now."""
    is_edited: bool


def export(
    results: StrPath | Iterable[StrPath], out: StrPath, *, checkm2: StrPath | Iterable[StrPath] = ()
) -> int:
    """Write `gtdbtk_batch.tsv`, `drep_genomes.txt` and `drep_genome_info.csv` into the folder `out`.

    `results` are folders that `Binning.write` or `bin_cohort` filled. dRep's numbers come from the
    `checkm2` reports if there are any, and otherwise from our own estimates. Returns the number of bins.
    """
    reports = checkm2_files(checkm2)
    source = "CheckM2" if reports else "metabat-rs estimate"
    with Staging(inputs=reports) as staging:
        names = ("gtdbtk_batch.tsv", "drep_genomes.txt", "drep_genome_info.csv")
        batch, genomes, info = (staging.file(Path(out, name)) for name in names)
        bins = _gather([folder for given in path_list(results) for folder in results_folders(given)])
        scores = _checkm2_scores(reports, bins) if reports else _own_scores(bins)
        paths = _without_spaces({name: one.path for name, one in bins.items()}, Path(out), staging)
        batch.write_bytes(os.fsencode("".join(f"{path}\t{name}\n" for name, path in paths.items())))
        genomes.write_bytes(os.fsencode("".join(f"{one.path}\n" for one in bins.values())))
        lines = (
            f"{one.path.name},{scores[name].completeness},{scores[name].contamination},{source}\n"
            for name, one in bins.items()
        )
        info.write_text("genome,completeness,contamination,source\n" + "".join(lines))
    if bins and not reports:
        log.warning(
            "dRep will filter on metabat-rs's own estimates; give a CheckM2 report for independent ones"
        )
    return len(bins)


def _gather(folders: Sequence[Path]) -> dict[str, _Bin]:
    bins: dict[str, _Bin] = {}
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        record = read_record(folder)
        if record is None:
            raise InputError(f"{folder}: not the results of a finished run: it has no {RECORD} of ours")
        if any(letter in str(folder) for letter in "\t\r\n"):
            raise InputError(f"{str(folder)!r}: GTDB-Tk and dRep cannot take a tab or line break in a path")
        files = {file_stem(name): folder / name for name in record["files"] if name.startswith("bins/")}
        digests = record.get("bin_digests")
        listed = _listed_contigs(folder) if digests is None else {}
        for name, score in read_scores(folder / "bins.tsv", "bin", "size").items():
            if name not in files:
                raise InputError(f"{folder}: {name} has no FASTA file; was it run with --labels-only?")
            if not files[name].is_file():
                raise InputError(f"{files[name]} is gone; to leave it out, delete its row in bins.tsv too")
            if name in bins:
                both = f"{bins[name].path} and {files[name]}"
                raise InputError(f"{both} have the same name; bin again with different --name values")
            bins[name] = _as_it_is_now(files[name], score, (digests or {}).get(name), listed.get(name))
        if files and (added := sorted(set(fasta_files(folder / "bins")) - set(files.values()))):
            log.warning("%d files that the run did not write are left out, such as %s", len(added), added[0])
    return bins


def _listed_contigs(folder: Path) -> dict[str, dict[str, float]]:
    """The GC content of each bin's contigs. Version 0.1 recorded no digests, so these must show an edit."""
    listed: dict[str, dict[str, float]] = {}
    with suppress(InputError, KeyError, ValueError):
        for row in read_records(folder / "contigs.tsv"):
            if row["bin"]:
                listed.setdefault(row["bin"], {})[row["contig"]] = float(row["gc"])
        return listed
    return {}


def _as_it_is_now(path: Path, score: Score, digest: str | None, listed: dict[str, float] | None) -> _Bin:
    contigs = read_assembly(path)
    size = int(contigs.lengths.sum())
    [found] = contigs.bin_digests(np.zeros(len(contigs), np.int32), 1)
    is_edited = size != score.size or digest not in (None, found)
    if listed:
        listed_gc = [listed.get(name, np.nan) for name in contigs.names]
        is_edited |= not np.allclose(100 * contigs.gc, listed_gc, rtol=0, atol=_GC_ROUNDING)
    return _Bin(path, replace(score, size=size), is_edited)


def _own_scores(bins: dict[str, _Bin]) -> dict[str, Score]:
    scores = {name: one.score for name, one in bins.items()}
    edited = [name for name, one in bins.items() if one.is_edited]
    for name, now in zip(edited, assess(bins[name].path for name in edited), strict=True):
        log.info("%s has been edited, so its quality is estimated again", bins[name].path)
        scores[name] = replace(scores[name], completeness=now.completeness, contamination=now.contamination)
    return scores


def _checkm2_scores(reports: Sequence[Path], bins: dict[str, _Bin]) -> dict[str, Score]:
    scores = read_checkm2(reports)
    if missing := [name for name in bins if name not in scores]:
        shown = ", ".join(map(str, reports))
        raise InputError(
            f"{shown}: no row for {missing[0]} ({len(missing):,} of {len(bins):,} bins lack one)"
        )
    for name, one in bins.items():
        score = scores[name]
        require_size(score, name, one.score.size)
        if one.is_edited and score.file.is_file() and score.file.stat().st_mtime < one.path.stat().st_mtime:
            raise InputError(f"{score.place}: {one.path} was edited after this report; run CheckM2 again")
    return scores


def _without_spaces(paths: dict[str, Path], out: Path, staging: Staging) -> dict[str, Path]:
    """GTDB-Tk stops at a space in a path, so it gets a link to each such file."""
    folder = out.resolve() / _LINKS
    spaced = {name: path for name, path in paths.items() if " " in str(path)}
    for link in folder.glob("*"):
        if link.is_symlink() and file_stem(link.name) not in spaced:
            staging.remove(link)
    if not spaced:
        return paths
    staging.folder(folder)
    for path in spaced.values():
        link = folder / path.name
        if link.exists() and not link.is_symlink():
            raise OutputError(f"cannot write {link}: a file that is no link is there")
        staging.checked_file(link).symlink_to(path)
    if " " in str(folder):
        log.warning("run GTDB-Tk in %s: it takes no space in a path, so its paths start there", folder.parent)
        folder = Path(_LINKS)
    return paths | {name: folder / path.name for name, path in spaced.items()}
