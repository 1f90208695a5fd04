"""Deals the contigs of a FASTA file out to other files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core
from metabat_rs.arrays import Labels
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.files.staging import Staging
from metabat_rs.jobs import Job


class ScannedFasta(Protocol):
    """A file that was read before, with what shows whether it has changed since."""

    @property
    def source(self) -> Source: ...

    @property
    def names(self) -> list[str]: ...

    @property
    def checksums(self) -> NDArray[np.uint64]: ...


def write_groups(
    contigs: ScannedFasta,
    targets: Labels,
    paths: Sequence[StrPath],
    style: tuple[int | None, bool, bool, str],
    threads: int | None,
) -> None:
    """`targets` index `paths`.

    `style` is the line width, whether to keep descriptions and to gzip, and what goes before each name.
    """
    inputs = [contigs.source.content] if isinstance(contigs.source.content, Path) else []
    with Staging(inputs=inputs) as staging, Job(threads) as job:
        # Only a file that is there already needs a draft.
        present = {path: staging.file(path, holds="FASTA") for path in set(paths) if Path(path).is_file()}
        drafts = [Path(present.get(path, path)) for path in paths]
        try:
            _core.split_fasta(job, contigs, targets, drafts, style)
        except BaseException:
            for draft in filter(Path.is_file, drafts):
                draft.unlink()
            raise
