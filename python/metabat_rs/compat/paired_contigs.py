"""MetaBAT 1's table of paired contigs: `--pairedContigs` writes it, and `metabat1 -p` reads it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from metabat_rs import Assembly, Binning, Coverage, InputError, Reason, SampleFile, _core
from metabat_rs.coverage.alignments import read_with_mates
from metabat_rs.coverage.names import as_named
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.coverage.sniffing import check_repeats, is_alignment, sniff
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.jobs import Job
from metabat_rs.labels import number_by_size


def read_and_write_pairs(
    files: list[SampleFile], assembly: Assembly | None, rules: DepthRules, table: Path, threads: int
) -> Coverage:
    """Read alignments and write the table, which numbers the contigs as the first file's header does."""
    check_repeats(files)
    sniffed = list(map(sniff, files))
    for file in sniffed:
        if not is_alignment(file):
            raise InputError(f"{file.name}: is not a BAM, SAM or CRAM file, which --pairedContigs needs")
    coverage, mates = read_with_mates(sniffed, assembly, rules, threads)
    assert coverage.lengths is not None
    depths = (mates[:, 2] / coverage.lengths[mates[:, 0]]).astype(np.float32)
    with table.open("w") as lines:
        lines.write("contigIdx\tcontigIdxMate\tAvgCoverage\n")
        lines.writelines(map("{}\t{}\t{:g}\n".format, *mates[:, :2].T.tolist(), depths.tolist()))
    samples = [as_named(file, [sample])[0] for file, sample in zip(files, coverage.samples, strict=True)]
    return replace(coverage, samples=samples)


class PairFile:
    """Read before the binning, so that a bad file fails at once."""

    def __init__(self, path: StrPath) -> None:
        self._source = Source.of(path)
        with Job(1) as job:
            self._pairs, self._contigs = _core.read_mutual_mates(job, self._source)

    def recruit(self, binning: Binning) -> Binning:
        """Add to each bin the free contigs, of any length, that mutually strong links chain to it."""
        assembly = binning.assembly
        if self._contigs > len(assembly):
            raise InputError(
                f"{self._source.name}: it numbers {self._contigs:,} contigs, but {assembly.source.name} has "
                f"{len(assembly):,}; were they made from the same assembly?"
            )
        labels = number_by_size(_core.recruit_mates(binning.labels, self._pairs), assembly.lengths)[0]
        clusters = np.where(labels >= 0, labels, binning.clusters)
        reasons = np.where(labels >= 0, np.uint8(Reason.BINNED), binning.reasons)
        return replace(binning, labels=labels, clusters=clusters, reasons=reasons)
