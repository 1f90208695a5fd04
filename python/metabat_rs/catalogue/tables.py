"""A catalogue as tables."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs.binning.summary import plural
from metabat_rs.catalogue.clusters import Clusters, by_bin
from metabat_rs.catalogue.taxonomy import RANKS, ranks
from metabat_rs.coverage.columns import listing
from metabat_rs.coverage.genomes import Profile
from metabat_rs.files.naming import distinct_texts
from metabat_rs.files.table import Table

log = logging.getLogger(__name__)

MEASURES = ("abundance", "depth", "covered", "reads")
_OF_MEMBERS_ONLY = ("bin", "representative", "ani", "aligned_pct", "representative_aligned_pct", "file")
_HARDLY_EXPLAINED = 5


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue:
    """What `build_catalogue` wrote. Each table has the columns of the file of its name."""

    members: Table
    genomes: Table
    taxonomy: Table | None = None
    samples: Table | None = None
    """Those that were measured. None if none was, as are the four tables of genomes by samples."""
    abundance: Table | None = None
    depth: Table | None = None
    covered: Table | None = None
    reads: Table | None = None
    methods: str = ""
    """A paragraph for a paper."""
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Catalogue: {self.summary()}>"

    def summary(self) -> str:
        grades = Counter(self.genomes["grade"])
        good = f"{grades['near_complete']:,} near-complete, {grades['medium']:,} medium"
        text = f"{plural(self.genomes.height, 'genome')} ({good}) from {plural(self.members.height, 'bin')}"
        if self.samples is None:
            return text
        explained, samples = np.median(self.samples["explained_pct"]), plural(self.samples.height, "sample")
        return f"{text}; they explain {explained:.1f}% of the reads (median of {samples})"


def tabulate(
    clusters: Clusters, profiles: Sequence[Profile], lineages: Mapping[str, str] | None
) -> Catalogue:
    members, rows = Table(clusters.members), clusters.representatives
    names, sizes = members["bin"][rows], Counter(members["representative"])
    genomes = Table(genome=names, members=np.array([sizes[name] for name in names], np.int64))
    genomes.update((key, values[rows]) for key, values in members.items() if key not in _OF_MEMBERS_ONLY)
    tables: dict[str, Any] = {}
    _warn_of_lacking_reads(profiles)
    if measured := [profile for profile in profiles if profile.all_reads]:
        tables |= _by_sample(names, profiles)
        genomes["samples"] = np.sum([profile.depth > 0 for profile in measured], axis=0)
    if lineages is not None:
        known = _classify(clusters, lineages)
        for table, column in (genomes, "genome"), (members, "representative"):
            table["classification"] = np.array([known.get(name, "") for name in table[column]], object)
        by_rank = np.array(list(map(ranks, genomes["classification"])), object).reshape(-1, len(RANKS))
        tables["taxonomy"] = Table({"genome": names} | dict(zip(RANKS, by_rank.T, strict=True)))
    return Catalogue(members, genomes, **tables)


def _warn_of_lacking_reads(profiles: Sequence[Profile]) -> None:
    if unread := [profile.sample for profile in profiles if not profile.all_reads]:
        log.warning("abundances are not measured (NA) where no reads could be read: %s", listing(unread))
    if filtered := [one.sample for one in profiles if one.all_reads and one.lacks_unmapped]:
        log.warning(
            "the alignments of %s hold no unmapped reads; if those were removed, the unmapped share and the"
            " genomes that the assembly lacks are too low",
            listing(filtered),
        )


def _by_sample(genomes: NDArray[Any], profiles: Sequence[Profile]) -> dict[str, Table]:
    columns = distinct_texts(["genome", *(profile.sample for profile in profiles)])[1:]
    samples = [name for name, profile in zip(columns, profiles, strict=True) if profile.all_reads]
    profiles = [profile for profile in profiles if profile.all_reads]
    depth = np.array([profile.depth for profile in profiles])
    reads = np.array([profile.reads for profile in profiles]) * (depth > 0)
    all_reads = np.array([profile.all_reads for profile in profiles], np.int64)
    explained = 100 * reads.sum(axis=1) / all_reads
    shares = depth / np.maximum(depth.sum(axis=1, keepdims=True), 1e-300) * explained[:, None]
    if poor := [name for name, share in zip(samples, explained, strict=True) if share < _HARDLY_EXPLAINED]:
        log.warning("the genomes explain under %d%% of the reads of %s", _HARDLY_EXPLAINED, listing(poor))

    def table(names: NDArray[Any], values: NDArray[Any]) -> Table:
        unmeasured = {name: np.full(len(names), np.nan) for name in columns}
        return Table({"genome": names} | unmeasured | dict(zip(samples, values, strict=True)))

    return {
        "abundance": table(np.append(genomes, "unmapped"), np.column_stack([shares, 100 - explained])),
        "depth": table(genomes, depth),
        "covered": table(genomes, 100 * np.array([profile.covered for profile in profiles])),
        "reads": table(genomes, reads),
        "samples": Table(
            sample=np.array(samples, object),
            reads=all_reads,
            explained_reads=reads.sum(axis=1),
            explained_pct=explained,
            genomes=(depth > 0).sum(axis=1),
        ),
    }


def _classify(clusters: Clusters, lineages: Mapping[str, str]) -> dict[str, str]:
    known, genomes = by_bin(lineages, clusters.bins), clusters.genomes
    if lacking := [one.name for one in genomes if one.name not in known]:
        log.warning(
            "GTDB-Tk's summary has no row for %d of %d genomes: %s",
            len(lacking),
            len(genomes),
            listing(lacking),
        )
    return known
