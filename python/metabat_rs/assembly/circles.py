"""Which contigs the assembler closed into circles."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from metabat_rs import _core
from metabat_rs.assembly import Assembly
from metabat_rs.errors import InputError
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.jobs import Job

log = logging.getLogger(__name__)


def read_circles(circular: StrPath | Iterable[str]) -> dict[str, bool]:
    """Whether each contig that is named, here or in a list or a table such as Flye's, is a circle."""
    if not isinstance(circular, str | os.PathLike):
        return dict.fromkeys(circular, True)
    with Job(1) as job:
        return dict(_core.read_circles(job, Source.of(circular)))


def with_circles(assembly: Assembly, listed: dict[str, bool]) -> Assembly:
    """Add to the circles that the headers state. The list may be of the assembly before it was filtered."""
    if not any(listed.values()):
        return assembly
    unknown = listed.keys() - assembly.names
    if absent := sorted(name for name in unknown if listed[name]):
        cause = f"{assembly.source.name}: no contig is named {absent[0]}, which is listed as circular"
        if len(unknown) == len(listed):
            raise InputError(cause)
        log.warning("%s (%s such names are passed over)", cause, f"{len(absent):,}")
    flags = np.fromiter((listed.get(name, False) for name in assembly.names), np.bool_, len(assembly))
    return replace(assembly, circular=assembly.circular | flags)
