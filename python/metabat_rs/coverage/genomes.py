"""Each genome's depth in a sample, with all genomes competing for its reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Doubles
from metabat_rs.assembly import read_assembly
from metabat_rs.coverage.reads import Reads
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.files.sources import Source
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
    depth: Doubles
    """0 for a genome that is absent."""
    covered: Doubles
    reads: Counts
    """Those that were placed on the genome, even if it is absent."""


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
    assemblies = (read_assembly(path, threads=threads) for path in genomes)
    contigs = [ContigLengths(assembly.source, assembly.lengths) for assembly in assemblies]
    rules = _CloseReads(identity=min(ani, presets.HIGHEST_READ_IDENTITY))
    with Job(threads) as job:
        found = _core.quantify(job, contigs, [sample.lanes for sample in samples], rules)
    return [
        Profile(sample.sample, reads, rows[:, 0], rows[:, 1], rows[:, 2].astype(np.int64))
        for sample, (reads, rows) in zip(samples, found, strict=True)
    ]
