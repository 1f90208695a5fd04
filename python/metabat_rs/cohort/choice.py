"""Gives each assembly of a large group the samples that best tell its genomes apart."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from metabat_rs import _core
from metabat_rs.assembly import read_assembly
from metabat_rs.coverage.reads import Reads
from metabat_rs.files.sources import StrPath
from metabat_rs.files.staging import staged_file
from metabat_rs.jobs import Job

_DEPTHS_AT_ONCE = 100_000_000
_PROBED_CONTIGS = 1000


def write_sketch(reads: Reads, path: Path, threads: int | None) -> None:
    with staged_file(path) as draft, Job(threads) as job:
        keys, counts = _core.sketch_reads(job, reads.lanes)
        np.savez(draft, keys=keys, counts=counts)


def write_probes(contigs: StrPath, path: Path, threads: int | None) -> None:
    assembly = read_assembly(contigs, threads=threads)
    with staged_file(path) as draft, Job(threads) as job:
        probes, sizes = _core.probe_contigs(job, assembly.source)
        np.savez(draft, probes=probes, sizes=sizes)


def choose_samples(
    probes: Sequence[Path],
    sketches: Sequence[Path],
    own: Sequence[Sequence[int]],
    wanted: int,
    threads: int | None,
) -> Iterator[list[int]]:
    """For each assembly's `probes`, the `sketches` that bring its `own` ones up to `wanted`."""
    at_once = max(1, _DEPTHS_AT_ONCE // (_PROBED_CONTIGS * len(sketches)))
    with Job(threads) as job:
        for first in range(0, len(probes), at_once):
            batch = [dict(np.load(path)) for path in probes[first : first + at_once]]
            keys, sizes = (np.concatenate([one[name] for one in batch]) for name in ("probes", "sizes"))
            depths, ends = np.empty((len(sketches), len(sizes)), np.float32), sizes.cumsum()
            for row, path in zip(depths, sketches, strict=True):
                with np.load(path) as sketch:
                    row[:] = _core.probe_depths(job, keys, ends, sketch["keys"], sketch["counts"])
            borders = np.cumsum([len(one["sizes"]) for one in batch])[:-1]
            for part, given in zip(np.hsplit(depths, borders), own[first:], strict=False):
                yield _core.choose_samples(job, np.ascontiguousarray(part), given, wanted)
