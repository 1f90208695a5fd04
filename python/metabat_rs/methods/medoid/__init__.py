"""The paper's method: clusters around medoids, by the composite of TDP and ADP."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage
from metabat_rs.errors import ParameterError
from metabat_rs.files.sources import StrPath
from metabat_rs.jobs import Job
from metabat_rs.labels import number_by_size
from metabat_rs.methods.assignment import Assignment, Reason
from metabat_rs.methods.medoid.distances import Features, check_ranges
from metabat_rs.methods.medoid.tdp_model import TdpModel, load_tdp_model


@dataclass(frozen=True, kw_only=True)
class MedoidRules:
    """The method's parameters. The cut-offs are similarities from 0 to 1; None leaves one to the preset."""

    p1: float | None = None
    """Between a medoid and its neighbours."""
    p2: float | None = None
    """Between those neighbours and theirs."""
    p3: float | None = None
    """Between a free contig and the member of a bin that recruits it."""
    m: float = presets.M
    """The number of samples at which ADP's weight would reach 1."""
    alpha: float = presets.ALPHA
    """ADP's greatest weight."""
    min_depth: float = presets.MIN_DEPTH
    """A sample counts for a pair of contigs if either is deeper there."""
    min_total_depth: float = presets.MIN_TOTAL_DEPTH
    """Contigs with less depth in all samples together are left out."""
    tdp_model: TdpModel | StrPath | None = None
    """What `fit_tdp` returned or `metabat-rs fit` wrote; None for the built-in model."""

    def __post_init__(self) -> None:
        check_ranges(**self._numbers())

    def _numbers(self) -> dict[str, float]:
        values = {name: getattr(self, name) for name in presets.MEDOID_PARAMETERS}
        return {name: float(value) for name, value in values.items() if value is not None}

    def loaded(self) -> "MedoidRules":
        """With the model read, so that a bad file fails before the work and a pipe is read once."""
        return replace(self, tdp_model=load_tdp_model(self.tdp_model))

    def in_force(self, preset: str) -> dict[str, Any]:
        """Every parameter's value under a preset, as plain data."""
        if preset not in presets.MEDOID_CUTOFFS:
            raise ParameterError(f"unknown preset {preset!r}; choose from {', '.join(presets.PRESETS)}")
        model = load_tdp_model(self.tdp_model).source
        return {**presets.MEDOID_CUTOFFS[preset], **self._numbers(), "tdp_model": model}


def cluster_medoids(
    tnf: ArrayLike,
    lengths: ArrayLike,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    *,
    preset: str = presets.DEFAULT_PRESET,
    rules: MedoidRules | None = None,
    min_seed_contig: int = presets.MIN_CONTIG["medoid"],
    min_bin_size: int = presets.MIN_BIN_SIZE,
    threads: int | None = None,
) -> Labels:
    """Each contig's bin, numbered from 0 by falling size, or -1.

    The arrays are as for `composite_distance`. Contigs under `min_seed_contig` are only recruited.
    """
    rules = (rules or MedoidRules()).loaded()
    features = _features(tnf, lengths, mean, variance, rules)
    found = _cluster(features, rules.in_force(preset), min_seed_contig, min_bin_size, threads)
    clusters, sizes = number_by_size(found.clusters, features.lengths)
    return np.where(clusters < np.count_nonzero(sizes >= min_bin_size), clusters, np.int32(-1))


def assign(
    assembly: Assembly,
    coverage: Coverage,
    contigs: Counts,
    *,
    preset: str,
    min_seed_contig: int,
    min_bin_size: int,
    threads: int | None,
    rules: MedoidRules | None = None,
) -> Assignment:
    """Cluster `contigs`, a subset of `assembly.rows`."""
    assert assembly.tnf is not None
    rules = (rules or MedoidRules()).loaded()
    tnf = _take(assembly.tnf, np.searchsorted(assembly.rows, contigs))
    depths = _take(coverage.mean, contigs), _take(coverage.variance, contigs)
    features = _features(tnf, assembly.lengths[contigs], *depths, rules)
    return _cluster(features, rules.in_force(preset), min_seed_contig, min_bin_size, threads)


def _take(table: np.ndarray, rows: Counts) -> np.ndarray:
    """`rows` rise, so as many as the table has are all of them, and need no copy."""
    return table if len(rows) == len(table) else table[rows]


def _features(
    tnf: ArrayLike, lengths: ArrayLike, mean: ArrayLike | None, variance: ArrayLike | None, rules: MedoidRules
) -> Features:
    options = {name: getattr(rules, name) for name in ("m", "alpha", "min_depth", "tdp_model")}
    return Features.of(tnf, lengths, mean, variance, **options)


def _cluster(
    features: Features, values: dict[str, Any], min_seed_contig: int, min_bin_size: int, threads: int | None
) -> Assignment:
    reasons = np.full(len(features.lengths), Reason.NO_MATCH, np.uint8)
    if features.mean.shape[1]:
        reasons[features.mean.sum(axis=1, dtype=np.float64) < values["min_total_depth"]] = Reason.LOW_DEPTH
    reasons[~features.tnf.any(axis=1)] = Reason.NO_SEQUENCE
    sizes = {"min_seed_length": min(min_seed_contig, 2**62), "min_bin_size": min(min_bin_size, 2**62)}
    usable = reasons == Reason.NO_MATCH
    with Job(threads) as job:
        clusters, similarity = _core.cluster_medoids(job, features, usable, values | sizes)
    return Assignment(clusters, similarity, reasons)
