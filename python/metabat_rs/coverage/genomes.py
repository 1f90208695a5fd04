"""Each genome's depth in a sample, with all genomes competing for its reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Doubles
from metabat_rs.assembly import read_assembly
from metabat_rs.coverage.alignments import AlignmentInput, as_inputs
from metabat_rs.coverage.reads import Reads
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.coverage.sniffing import sniff
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.jobs import Job


class ContigLengths(NamedTuple):
    """As much of an `Assembly` as placing reads needs."""

    source: Source
    lengths: Counts


@dataclass(frozen=True)
class Profile:
    """One sample. The arrays have a value for each genome."""

    sample: str
    all_reads: int
    """0 for a sample that was not measured."""
    depth: Doubles
    """0 for a genome that is absent."""
    covered: Doubles
    reads: Counts
    """Those that were placed on the genome, even if it is absent."""
    lacks_unmapped: bool = False
    """The reads came from an alignment file that seems to have been filtered."""

    @classmethod
    def unmeasured(cls, sample: str) -> Self:
        return cls(sample, 0, np.empty(0), np.empty(0), np.empty(0, np.int64))


@dataclass(frozen=True, kw_only=True)
class _CloseReads(DepthRules):
    identity: float

    @property
    def short_read_identity(self) -> float:
        return self.identity


def quantify(
    genomes: Sequence[Path], samples: Sequence[Reads], ani: float, threads: int | None
) -> list[Profile]:
    """A read is a relative's if its identity is under `ani`, less the usual errors of long reads."""
    return _quantify(genomes, [(sample.sample, sample.lanes) for sample in samples], ani, threads)


def quantify_alignments(
    genomes: Sequence[Path], sample: str, file: StrPath, contigs: StrPath, ani: float, threads: int | None
) -> Profile:
    """Places anew the reads of a file of alignments to `contigs`."""
    with as_inputs([sniff(file)], read_assembly(contigs, threads=threads), threads) as ([reads], _):
        return _quantify(genomes, [(sample, reads)], ani, threads)[0]


def _quantify(
    genomes: Sequence[Path],
    samples: Sequence[tuple[str, list[tuple[Source, Source | None]] | AlignmentInput]],
    ani: float,
    threads: int | None,
) -> list[Profile]:
    assemblies = (read_assembly(path, threads=threads) for path in genomes)
    contigs = [ContigLengths(assembly.source, assembly.lengths) for assembly in assemblies]
    rules = _CloseReads(identity=min(ani, presets.HIGHEST_READ_IDENTITY))
    with Job(threads) as job:
        found = _core.quantify(job, contigs, [reads for _, reads in samples], rules)
    return [
        Profile(name, reads, rows[:, 0], rows[:, 1], rows[:, 2].astype(np.int64), lacks_unmapped)
        for (name, _), (reads, lacks_unmapped, rows) in zip(samples, found, strict=True)
    ]
