"""Ranks bins, and clusters them by ANI around the best."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TypeVar

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts
from metabat_rs.assembly import read_assembly
from metabat_rs.catalogue.bins import BinFile
from metabat_rs.catalogue.rules import CatalogueRules
from metabat_rs.errors import InputError
from metabat_rs.files.sources import Source
from metabat_rs.files.table import Table
from metabat_rs.jobs import Job
from metabat_rs.quality import Quality
from metabat_rs.quality.assessment import Assessment, assess
from metabat_rs.results.scores import read_checkm2, require_size

log = logging.getLogger(__name__)

_Value = TypeVar("_Value")
_TIERS = {"near_complete": 0, "medium": 1, "partial": 2, "mixed": 2, "eukaryote": 3, "no_markers": 4}
_MOST_REPLICONS = 20
"""The headers of a bin with more contigs are not read for circles."""


@dataclass(frozen=True, eq=False)
class Clusters:
    rules: CatalogueRules
    bins: Sequence[BinFile]
    members: Table
    representatives: Counts
    """Rows of `members`, best first."""

    @property
    def is_from_checkm2(self) -> bool:
        return bool(self.rules.checkm2)

    @property
    def bases(self) -> int:
        return int(self.members["size"][self.representatives].sum())

    @property
    def genomes(self) -> list[BinFile]:
        return [self.bins[at] for at in self.representatives]


def cluster(bins: Sequence[BinFile], rules: CatalogueRules, threads: int | None) -> Clusters:
    table = _judge(bins, rules.checkm2_files, threads)
    is_eligible = (table["completeness"] >= rules.min_completeness) & (table["size"] > 0)
    if rules.max_contamination is not None:
        is_eligible &= table["contamination"] <= rules.max_contamination
    tiers = np.array([_TIERS[grade] for grade in table["grade"]], np.int64)
    scores = np.where(tiers < _TIERS["eukaryote"], _scores(table), 0)
    order = np.lexsort((table["bin"].astype(np.str_), -table["size"], -scores, tiers, ~is_eligible))
    with Job(threads) as job:
        sources = [Source.of(bins[at].path) for at in order]
        # The ANI counts as it is shown, with two decimals. Two copies of a genome may score just under 100.
        least_ani = (rules.ani - 0.005) / 100
        found = _core.dereplicate(job, sources, int(is_eligible.sum()), least_ani, rules.min_aligned / 100)
    leaders, likeness = np.full(len(bins), -1), np.full((3, len(bins)), np.nan)
    for at, membership in zip(order, found, strict=True):
        if membership:
            leaders[at], likeness[:, at] = order[membership[0]], membership[1:]
    ani, aligned, representative_aligned = (100 * likeness).round(2)
    members = Table(
        bin=table["bin"],
        representative=np.where(leaders >= 0, table["bin"][leaders], ""),
        ani=ani,
        aligned_pct=aligned,
        representative_aligned_pct=representative_aligned,
    )
    members.update(table, file=np.array([Source.of(one.path).name for one in bins], object))
    return Clusters(rules, bins, members, order[leaders[order] == order])


def _scores(table: Table) -> np.ndarray:
    """dRep's weights, and a bonus for a closed genome."""
    contiguity = presets.N50_WEIGHT * np.log10(np.maximum(table["n50"], 1)).round(6)
    purity = table["completeness"] - presets.CONTAMINATION_WEIGHT * table["contamination"]
    scores: np.ndarray = purity + contiguity + presets.CIRCLE_BONUS * table["circular"]
    return scores


def _judge(bins: Sequence[BinFile], checkm2: Sequence[Path], threads: int | None) -> Table:
    reported = by_bin(read_checkm2(checkm2), bins)
    if checkm2 and (missing := [one for one in bins if one.name not in reported]):
        also = f" or {missing[0].name}" * (missing[0].name != missing[0].stem)
        lacking = f"{len(missing):,} of {len(bins):,} bins lack one"
        raise InputError(f"{', '.join(map(str, checkm2))}: no row for {missing[0].stem}{also} ({lacking})")
    log.info("judging %s bins", f"{len(bins):,}")
    rows = list(map(asdict, assess([one.path for one in bins], threads=threads)))
    for one, row in zip(bins, rows, strict=True):
        row["bin"] = one.name
        if score := reported.get(one.name):
            require_size(score, one.name, row["size"])
            row.update(completeness=score.completeness, contamination=score.contamination)
    table = Table(
        (field.name, np.array([row[field.name] for row in rows], object if field.type is str else field.type))
        for field in fields(Assessment)
    )
    if checkm2:
        quality = Quality(
            table["completeness"],
            table["contamination"],
            table["domain"].astype(np.str_),
            table["duplication"],
        )
        table["grade"] = quality.grade.astype(object)
    table["circular"] = np.array(list(map(_is_circular, bins, table["contigs"])), np.bool_)
    return table


def _is_circular(one: BinFile, contigs: int) -> bool:
    """Whether every contig is a circle."""
    if one.is_listed_as_circular or not 0 < contigs <= _MOST_REPLICONS:
        return one.is_listed_as_circular
    return bool(read_assembly(one.path, threads=1).circular.all())


def by_bin(rows: Mapping[str, _Value], bins: Sequence[BinFile]) -> dict[str, _Value]:
    """Another tool's rows by our names. It may know a bin by ours, or by a stem that no other file has."""
    stems = Counter(one.stem for one in bins)
    found = {one.name: rows[one.stem] for one in bins if stems[one.stem] == 1 and one.stem in rows}
    return found | {one.name: rows[one.name] for one in bins if one.name in rows}
