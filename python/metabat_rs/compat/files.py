"""Writes a binning under MetaBAT's file names and layouts."""

import logging
import os
from argparse import Namespace
from pathlib import Path

import numpy as np

from metabat_rs import Binning, Reason, Staging
from metabat_rs.arrays import Counts, Labels
from metabat_rs.compat.earlier import LINE_WIDTH, REJECTS, Earlier, sign
from metabat_rs.files.formats import SequenceFormat
from metabat_rs.files.staging import require_same_format

log = logging.getLogger(__name__)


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
        self._holds: SequenceFormat | None = None if args.onlyLabel else "FASTA"
        for kind in ([] if args.noBinOut else ["1"]) + (REJECTS[series] if args.unbinned else []):
            require_same_format(self._folder / self._name(kind), self._holds)

    def _name(self, kind: str) -> str:
        return f"{self._stem}.{kind}{'' if self._args.onlyLabel else '.fa'}"

    def write(self, binning: Binning, threads: int) -> None:
        args, assembly = self._args, binning.assembly
        rejects = self._rejects(binning)
        kinds = [] if args.noBinOut else [str(number + 1) for number in range(len(binning.bin_names))]
        groups = np.where(args.noBinOut, np.int32(-1), binning.labels)
        if args.unbinned:
            groups = np.where(binning.labels < 0, len(kinds) + rejects, groups)
            kinds += REJECTS[self._series]
        names, earlier = list(map(self._name, kinds)), Earlier(self._folder, self._stem, assembly)
        drafts = [self._staging.file(self._folder / name, holds=self._holds) for name in names]
        for name in names:
            earlier.require_replaceable(name)
        if args.onlyLabel:
            order = np.argsort(groups, kind="stable")
            members = np.split(order, np.searchsorted(groups[order], np.arange(len(drafts))))[1:]
            for draft, rows in zip(drafts, members, strict=True):
                draft.write_text("".join(f"{assembly.names[row]}\n" for row in rows.tolist()), "utf-8")
        elif drafts:
            assembly.write_fasta(groups, drafts, width=LINE_WIDTH, descriptions=False, threads=threads)
        if self._table:
            rows, numbers = self._membership(binning, rejects)
            lines = zip(rows.tolist(), numbers[rows].tolist(), strict=True)
            self._table.write_text(
                "".join(f"{assembly.names[row]}\t{number}\n" for row, number in lines), "utf-8"
            )
        written = dict(zip(names, drafts, strict=True)) | ({self._stem: self._table} if self._table else {})
        for name, draft in written.items():
            sign(draft, name)
        for path in [] if args.noBinOut else earlier.stale(set(written)):
            if self._staging.remove(path):
                log.info("removing %s, which an earlier run wrote", path)

    def _rejects(self, binning: Binning) -> Labels:
        """For each contig, were it in no bin, its file among `REJECTS`."""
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
