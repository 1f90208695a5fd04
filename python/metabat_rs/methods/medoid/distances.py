"""The paper's distances, on NumPy arrays that have a row for each contig.

Each function returns the square matrix of all pairs or, given `pairs=(first, second)`, one value
for each pair of row numbers in those two arrays, which broadcast against each other.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from metabat_rs import _core, presets
from metabat_rs.arrays import Counts, Floats
from metabat_rs.errors import ParameterError
from metabat_rs.files.sources import StrPath
from metabat_rs.jobs import Job
from metabat_rs.methods.medoid.tdp_model import TdpModel, load_tdp_model

Pairs: TypeAlias = tuple[ArrayLike, ArrayLike] | None

_TETRAMERS = 136
_MAX_PAIRS = 400_000_000


def tdp(
    tnf: ArrayLike,
    lengths: ArrayLike,
    *,
    pairs: Pairs = None,
    tdp_model: TdpModel | StrPath | None = None,
    threads: int | None = None,
) -> Floats:
    """The probability that two contigs come from different genomes, from `tnf_matrix` and their lengths."""
    return Features.of(tnf, lengths, tdp_model=tdp_model).distances("tdp", pairs, threads)


def adp(
    mean: ArrayLike,
    variance: ArrayLike | None = None,
    *,
    pairs: Pairs = None,
    min_depth: float = presets.MIN_DEPTH,
    threads: int | None = None,
) -> Floats:
    """The area that two contigs' normal depth distributions do not share.

    It is the geometric mean over the samples (columns) in which either mean is above `min_depth`,
    and 1 if there are none. Variances default to the means and count as at least 1, and a sample's
    area counts as at least 0.001.
    """
    lengths = np.ones(len(np.atleast_1d(np.asarray(mean))), np.int64)
    tnf = np.zeros((len(lengths), _TETRAMERS), np.float32)
    return Features.of(tnf, lengths, mean, variance, min_depth=min_depth).distances("adp", pairs, threads)


def composite_distance(
    tnf: ArrayLike,
    lengths: ArrayLike,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    *,
    pairs: Pairs = None,
    m: float = presets.M,
    alpha: float = presets.ALPHA,
    min_depth: float = presets.MIN_DEPTH,
    tdp_model: TdpModel | StrPath | None = None,
    threads: int | None = None,
) -> Floats:
    """`w * ADP + (1 - w) * TDP` where TDP is at most 0.05, and `max(TDP, 0.9 * ADP)` elsewhere.

    `w` is `min(log(n + 1) / log(m + 1), alpha)` for n informative samples. Without depths, it is TDP.
    """
    features = Features.of(
        tnf, lengths, mean, variance, m=m, alpha=alpha, min_depth=min_depth, tdp_model=tdp_model
    )
    return features.distances("composite", pairs, threads)


def check_ranges(**parameters: float) -> None:
    for name, value in parameters.items():
        low, high = presets.MEDOID_PARAMETERS[name].limits
        if not low <= value <= high:
            raise ParameterError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


@dataclass(frozen=True, eq=False)
class Features:
    """Checked arrays and parameters, as the core takes them."""

    tnf: Floats
    lengths: Counts
    mean: Floats
    variance: Floats
    model: TdpModel
    min_depth: float
    m: float
    alpha: float

    @classmethod
    def of(
        cls,
        tnf: ArrayLike,
        lengths: ArrayLike,
        mean: ArrayLike | None = None,
        variance: ArrayLike | None = None,
        *,
        m: float = presets.M,
        alpha: float = presets.ALPHA,
        min_depth: float = presets.MIN_DEPTH,
        tdp_model: TdpModel | StrPath | None = None,
    ) -> Self:
        check_ranges(m=m, alpha=alpha, min_depth=min_depth)
        sizes = np.asarray(lengths)
        if sizes.ndim != 1 or sizes.dtype.kind not in "iuf" or not ((sizes >= 0) & (sizes < 2**40)).all():
            raise ParameterError("lengths must hold one length in bases for each contig")
        words = _table("tnf", tnf, len(sizes))
        if words.shape[1] != _TETRAMERS:
            raise ParameterError(f"tnf must have {_TETRAMERS} columns, not {words.shape[1]}")
        norms = np.einsum("ij,ij->i", words, words)
        if ((norms > 0) & (np.abs(norms - 1) > 0.01)).any():
            raise ParameterError("the rows of tnf must have unit Euclidean length, as tnf_matrix gives them")
        means = _table("mean", np.zeros((len(sizes), 0)) if mean is None else mean, len(sizes))
        variances = means if variance is None else _table("variance", variance, len(sizes))
        if variances.shape != means.shape:
            raise ParameterError(f"mean has the shape {means.shape} but variance {variances.shape}")
        model = load_tdp_model(tdp_model)
        return cls(words, sizes.astype(np.int64), means, variances, model, min_depth, m, alpha)

    def distances(self, kind: str, pairs: Pairs, threads: int | None) -> Floats:
        contigs = len(self.lengths)
        ends = [np.asarray(rows) for rows in (np.ogrid[:contigs, :contigs] if pairs is None else pairs)]
        if len(ends) != 2 or any(
            rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= contigs)
            for rows in ends
        ):
            raise ParameterError(f"pairs must be two arrays of row numbers from 0 to {contigs - 1}")
        try:
            first, second = np.broadcast_arrays(*(rows.astype(np.uint32) for rows in ends))
        except ValueError as error:
            raise ParameterError(f"pairs: {error}") from None
        if first.size > _MAX_PAIRS:
            raise ParameterError(
                f"{first.size:,} pairs are over the limit of {_MAX_PAIRS:,}; ask for fewer with pairs="
            )
        with Job(threads) as job:
            return _core.pair_distances(job, self, kind, first.ravel(), second.ravel()).reshape(first.shape)


def _table(name: str, values: ArrayLike, contigs: int) -> Floats:
    """A flat array is one column."""
    table = np.ascontiguousarray(values, np.float32)
    if table.ndim > 2 or len(table) != contigs:
        raise ParameterError(f"{name} must have a row for each of {contigs} contigs, not shape {table.shape}")
    if not (table.min(initial=0) >= 0 and np.isfinite(table.max(initial=0))):
        raise ParameterError(f"{name} must hold finite numbers that are not negative")
    return table[:, None] if table.ndim == 1 else table
