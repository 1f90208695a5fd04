"""Writes a binning under MetaBAT's file names and layouts."""

import logging
import os
import re
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import numpy as np

from metabat_rs import Binning, Reason, Staging
from metabat_rs.arrays import Counts, Labels

log = logging.getLogger(__name__)

_LINE_WIDTH = 60
_REJECTS = {1: ["unbinned"], 2: ["unbinned", "tooShort", "lowDepth"]}


class Files:
    """Made before the binning, so that a prefix that cannot be written fails at once."""

    def __init__(self, staging: Staging, args: Namespace, series: int) -> None:
        self._staging, self._args, self._series = staging, args, series
        folder, self._stem = os.path.split(args.outFile)
        self._folder = Path(folder)
        if not self._stem:
            log.warning("the prefix %r has no file name, so the bins will be hidden files", args.outFile)
        staging.folder(self._folder)
        self._table = staging.file(args.outFile) if args.saveCls else None

    def write(self, binning: Binning, threads: int) -> None:
        args, assembly = self._args, binning.assembly
        rejects = self._rejects(binning)
        kinds = [] if args.noBinOut else [str(number + 1) for number in range(len(binning.bin_names))]
        groups = np.where(args.noBinOut, np.int32(-1), binning.labels)
        if args.unbinned:
            groups = np.where(binning.labels < 0, len(kinds) + rejects, groups)
            kinds += _REJECTS[self._series]
        names = [f"{self._stem}.{kind}{'' if args.onlyLabel else '.fa'}" for kind in kinds]
        drafts = [self._staging.file(self._folder / name) for name in names]
        if args.onlyLabel:
            order = np.argsort(groups, kind="stable")
            members = np.split(order, np.searchsorted(groups[order], np.arange(len(drafts))))[1:]
            for draft, rows in zip(drafts, members, strict=True):
                draft.write_text("".join(f"{assembly.names[row]}\n" for row in rows.tolist()), "utf-8")
        elif drafts:
            assembly.write_fasta(groups, drafts, width=_LINE_WIDTH, descriptions=False, threads=threads)
        if self._table:
            rows, numbers = self._membership(binning, rejects)
            lines = zip(rows.tolist(), numbers[rows].tolist(), strict=True)
            self._table.write_text(
                "".join(f"{assembly.names[row]}\t{number}\n" for row, number in lines), "utf-8"
            )
        if not args.noBinOut:
            self._remove_earlier({*names, *([self._stem] if self._table else [])}, assembly.names)

    def _rejects(self, binning: Binning) -> Labels:
        """For each contig, were it in no bin, its file among `_REJECTS`."""
        rejects = np.zeros(len(binning.labels), np.int32)
        if self._series == 2:
            rejects[binning.reasons == Reason.LOW_DEPTH] = 2
            rejects[binning.assembly.lengths < min(self._args.minContig, self._args.minSmallContig)] = 1
        return rejects

    def _membership(self, binning: Binning, rejects: Labels) -> tuple[Counts, Labels]:
        """The contigs that `--saveCls` lists, and every contig's number."""
        if self._series == 1:
            return np.arange(len(rejects)), binning.clusters + 1
        rows = np.flatnonzero(rejects == 0)
        is_small = binning.assembly.lengths[rows] < self._args.minContig
        return rows[np.argsort(is_small, kind="stable")], binning.labels + 1

    def _remove_earlier(self, written: set[str], contigs: list[str]) -> None:
        """An earlier run's further bins would hold contigs a second time."""
        kinds = "|".join(["[1-9][0-9]*", *_REJECTS[2]])
        pattern = re.compile(rf"{re.escape(self._stem)}(?:\.(?:{kinds})(\.fa)?)?")
        known: set[str] = set()
        for path in self._folder.iterdir():
            if path.name in written or not (match := pattern.fullmatch(path.name)) or not path.is_file():
                continue
            known = known or set(contigs)
            # A name without a suffix says little, so there the content must be ours too.
            if match[1] or _lists_contigs(path, known, numbered=path.name == self._stem):
                self._staging.remove(path)


def _lists_contigs(path: Path, contigs: set[str], *, numbered: bool) -> bool:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        line = file.readline(1 << 16)
        match = re.fullmatch(r"(\S+)\t\d+\n" if numbered else r"(\S+)\n", line)
        return match[1] in contigs if match else not (line or numbered)
    return False
