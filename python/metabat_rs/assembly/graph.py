"""The links and circles that an assembly graph in GFA gives its contigs."""

import logging
from dataclasses import replace

import numpy as np

from metabat_rs import _core
from metabat_rs.assembly import Assembly
from metabat_rs.errors import InputError
from metabat_rs.files.sources import Source
from metabat_rs.jobs import Job
from metabat_rs.links import Links

log = logging.getLogger(__name__)

_ADVICE = "do they come from one run of the assembler, and have the contigs kept their names?"


def read_graph(graph: Source, assembly: Assembly, threads: int | None) -> tuple[Assembly, Links]:
    """The assembly with the graph's circles, and the links. Contigs are paths or segments of their name."""
    with Job(threads) as job:
        found = _core.read_graph(job, graph, assembly.names, assembly.lengths)
    fasta, matched = assembly.source.name, found["matched"]
    if len(assembly) and not matched.any():
        raise InputError(
            f"{graph.name}: no path or segment is named as a contig of {fasta}, "
            f"such as {assembly.names[0]}; {_ADVICE}"
        )
    if found["lengths_differ"]:
        raise InputError(
            f"{graph.name}: its segments have other lengths than the contigs of {fasta}; {_ADVICE}"
        )
    if (absent := np.flatnonzero(~matched & (assembly.lengths >= assembly.min_length))).size:
        log.warning(
            "%s: has no path or segment for %s of %s contigs, such as %s, so it gives those no links",
            *(graph.name, f"{absent.size:,}", f"{assembly.rows.size:,}", assembly.names[absent[0]]),
        )
    if graph is assembly.graph and found["has_paths"]:
        log.warning(
            "%s: its segments are binned, but the assembler joined them into longer contigs; "
            "for those, give its FASTA file, and this file with --graph",
            graph.name,
        )
    circular = assembly.circular | found["circular"]
    return replace(assembly, circular=circular), Links(assembly.names, **found["links"])
