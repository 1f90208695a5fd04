"""How well a binning matches a known truth. Everything is counted in bases."""

import logging
import math
import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, overload

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Doubles
from metabat_rs.assembly import Assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.errors import ParameterError
from metabat_rs.files.sources import StrPath
from metabat_rs.jobs import Job
from metabat_rs.results.groupings import Grouping, name_of, prepare, prepare_lengths

log = logging.getLogger(__name__)

# Completeness and precision in per cent, so that the comparisons are exact.
_NEAR_COMPLETE = (90, 95)
_MEDIUM = (50, 90)


class BinScore(NamedTuple):
    bin: str
    genome: str
    """The genome of which the bin has most bases."""
    size: int
    """Like `contigs`, counts only what the truth labels."""
    contigs: int
    genome_size: int
    completeness: float
    """The share of the genome that is in the bin."""
    precision: float
    """The share of the bin that is from the genome."""


@dataclass(frozen=True)
class Evaluation:
    """Shares run from 0 to 1, and are NaN where nothing counts towards them.

    AMBER's figures, which end in `_bp`, and `per_bin` take in every bin and genome. The others
    leave out those under the minimum size.
    """

    name: str
    genomes: int
    bins: int
    near_complete: int
    """Genomes with a bin of at least 90% completeness and 95% precision."""
    medium: int
    """The same at 50% and 90%; includes the near-complete."""
    mixed: int
    """Bins under 90% precision."""
    completeness: float
    """The median over bins."""
    precision: float
    """The median over bins."""
    community_completeness: float
    """The share of the genomes that reach medium quality."""
    purity: float
    """The share of binned bases that are from their bin's genome."""
    recall: float
    """The share of all bases that are in their genome's best bin."""
    accuracy_bp: float
    adjusted_rand_index_bp: float
    precision_avg_bp: float
    recall_avg_bp: float
    unlabelled_contigs: int
    """Binned contigs to which the truth gives no genome. They count neither for nor against."""
    per_bin: list[BinScore] = field(repr=False)
    """By falling size."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for NaN."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        values["per_bin"] = [score._asdict() for score in self.per_bin]
        return {key: None if isinstance(v, float) and math.isnan(v) else v for key, v in values.items()}


@overload
def evaluate(
    truth: Grouping,
    bins: Grouping,
    *,
    contigs: StrPath | Assembly | None = ...,
    min_size: int = ...,
    threads: int | None = ...,
) -> Evaluation: ...
@overload
def evaluate(
    truth: Grouping,
    bins: list[Any] | tuple[Grouping, ...],
    *,
    contigs: StrPath | Assembly | None = ...,
    min_size: int = ...,
    threads: int | None = ...,
) -> list[Evaluation]: ...
def evaluate(
    truth: Grouping,
    bins: Grouping | Sequence[Grouping],
    *,
    contigs: StrPath | Assembly | None = None,
    min_size: int = presets.MIN_BIN_SIZE,
    threads: int | None = None,
) -> Evaluation | list[Evaluation]:
    """Score one binning, or each of a list of them, against the truth.

    Each is a contig-to-bin table, a CAMI file, a folder of FASTA files, a `Binning` or a mapping.
    `contigs`, the assembly, is needed only if no other input gives the contigs' lengths.
    """
    if isinstance(bins, str | os.PathLike | BinSet | Mapping):
        return evaluate(truth, [bins], contigs=contigs, min_size=min_size, threads=threads)[0]
    if min_size < 0:
        raise ParameterError("the minimum size cannot be negative")
    binnings = [prepare(binning, "bins") for binning in bins]
    lengths = None if contigs is None else prepare_lengths(contigs)
    with Job(threads) as job:
        genomes, sizes, comparisons = _core.compare_groupings(job, prepare(truth, "truth"), binnings, lengths)
    for names in (genomes, *(bin_names for bin_names, _, _ in comparisons)):
        _warn_of_twins(names)
    return [
        _score(name_of(binning), genomes, np.array(sizes, np.int64), *comparison, min_size=min_size)
        for binning, comparison in zip(binnings, comparisons, strict=True)
    ]


def _warn_of_twins(names: list[str]) -> None:
    """Tables that were typed may spell one name in two ways."""
    seen: dict[str, str] = {}
    for name in names:
        twin = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name:
            log.warning("warning: %r and %r are spelt differently, so they are counted apart", twin, name)
            return


def _score(
    name: str,
    genomes: list[str],
    genome_sizes: Counts,
    bin_names: list[str],
    overlaps: Counts,
    unlabelled: int,
    *,
    min_size: int,
) -> Evaluation:
    bin_of, genome_of, bases, contigs = overlaps.T
    sizes, counts = _sums(bin_of, bases, len(bin_names)), _sums(bin_of, contigs, len(bin_names))
    # Each bin's largest overlap, the earliest of equals, with the bins by falling size.
    by_bases = np.argsort(-bases, kind="stable")
    main = by_bases[np.unique(bin_of[by_bases], return_index=True)[1]]
    main = main[np.argsort(-sizes[bin_of[main]], kind="stable")]
    bins, genome, true = bin_of[main], genome_of[main], bases[main]
    size, whole = sizes[bins], genome_sizes[genome]
    completeness, precision = true / np.maximum(whole, 1), true / np.maximum(size, 1)
    large = size >= min_size
    community = int(np.count_nonzero(genome_sizes >= min_size))

    def recovered(least_complete: int, least_precise: int) -> int:
        good = (100 * true >= least_complete * whole) & (100 * true >= least_precise * size)
        return len(set(genome[good & large & (whole >= min_size)].tolist()))

    def in_best_bin(among: Any) -> Counts:
        best = np.zeros(len(genomes), np.int64)
        np.maximum.at(best, genome_of[among], bases[among])
        return best

    names = ([bin_names[i] for i in bins.tolist()], [genomes[i] for i in genome.tolist()])
    columns = (column.tolist() for column in (size, counts[bins], whole, completeness, precision))
    return Evaluation(
        name=name,
        genomes=community,
        bins=int(large.sum()),
        near_complete=recovered(*_NEAR_COMPLETE),
        medium=recovered(*_MEDIUM),
        mixed=int(np.count_nonzero(large & (100 * true < _MEDIUM[1] * size))),
        completeness=_median(completeness[large]),
        precision=_median(precision[large]),
        community_completeness=_share(recovered(*_MEDIUM), community),
        purity=_share(true[large].sum(), size[large].sum()),
        recall=_share(in_best_bin(sizes[bin_of] >= min_size).sum(), genome_sizes.sum()),
        accuracy_bp=_share(true.sum(), genome_sizes.sum()),
        adjusted_rand_index_bp=_adjusted_rand_index(bases, sizes, _sums(genome_of, bases, len(genomes))),
        precision_avg_bp=_share(math.fsum(precision), len(precision)),
        recall_avg_bp=math.fsum(in_best_bin(...) / np.maximum(genome_sizes, 1)) / len(genomes),
        unlabelled_contigs=unlabelled,
        per_bin=list(map(BinScore._make, zip(*names, *columns, strict=True))),
    )


def _sums(groups: Counts, values: Counts, length: int) -> Counts:
    return np.bincount(groups, values, length).astype(np.int64)


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def _median(values: Doubles) -> float:
    return float(np.median(values)) if len(values) else math.nan


def _adjusted_rand_index(overlaps: Counts, bins: Counts, genomes: Counts) -> float:
    """Over pairs of binned bases, in Python's integers since their number passes 64 bits."""
    if not len(overlaps):
        return math.nan
    both, in_bin, in_genome = (sum(n * (n - 1) // 2 for n in x.tolist()) for x in (overlaps, bins, genomes))
    pairs, chance = math.comb(int(overlaps.sum()), 2), in_bin * in_genome
    room = (in_bin + in_genome) * pairs - 2 * chance
    return 2 * (both * pairs - chance) / room if room else 1.0
