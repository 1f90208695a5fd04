"""Fits TDP to a set of genomes, and checks a fit against others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from metabat_rs import _core, presets
from metabat_rs.arrays import Doubles, Flags
from metabat_rs.errors import ParameterError
from metabat_rs.files.sources import Source, StrPath, file_identity, path_list
from metabat_rs.jobs import Job
from metabat_rs.methods.medoid.tdp_model import TdpModel, load_tdp_model

PRIOR_ODDS = 10
"""That two contigs come from different genomes."""
LENGTHS = (1000, 1500, 2500, 4000, 6500, 10_000, 16_000, 25_000, 40_000, 65_000, 100_000, 200_000, 500_000)
_BANDS = (0, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.95, 1)
_PAIRS = range(1000, 100_000_001)
_MAX_GENOMES = 20_000
_NEWTON_STEPS = 200
_REFIT_BELOW = 0.7
_LEAST_OVERLAP = 1e-3
_DOUBT = 1e-4
"""The share of each kind of pair that is counted as the other, so that a clean split has a finite slope."""


@dataclass(frozen=True)
class CalibrationBand:
    """The pairs of fragments whose TDP is from `low` to `high`, weighted to the prior odds."""

    low: float
    high: float
    predicted: float
    """Their mean TDP."""
    observed: float
    """The share of them that do come from different genomes."""
    pairs: float
    """Their share of all pairs."""


@dataclass(frozen=True)
class _Cell:
    """Pairs of fragments of two lengths, by TNF distance, weighted to the prior odds."""

    long: int
    short: int
    distances: Doubles
    same: Doubles
    different: Doubles


def fit_tdp(
    genomes: Iterable[StrPath],
    *,
    pairs: int = presets.FIT_PAIRS,
    seed: int = presets.FIT_SEED,
    threads: int | None = None,
) -> TdpModel:
    """Fit b and c by logistic regression. Each FASTA file is one genome; give one for each species.

    `pairs` random pairs of fragments are drawn within genomes, and as many between them, for each
    two lengths. The grid ends at a third of the second longest genome, or at 500 kb.
    """
    cells = list(_draw(genomes, pairs, seed, threads))
    size = cells[-1].long + 1
    curves = np.empty((size, size, 2))
    for cell in cells:
        curves[cell.long, cell.short] = curves[cell.short, cell.long] = _fit_curve(cell)
    b, c = np.moveaxis(curves.round(3).astype(np.float32), 2, 0)
    if c.min() <= 0:
        raise ParameterError("these genomes are too alike to tell apart; give genomes of several species")
    return TdpModel(np.array(LENGTHS[:size]), b, c)


def calibrate_tdp(
    genomes: Iterable[StrPath],
    model: TdpModel | StrPath | None = None,
    *,
    lengths: tuple[int, int] = (presets.MIN_CONTIG["medoid"], LENGTHS[-1]),
    pairs: int = presets.FIT_PAIRS,
    seed: int = presets.FIT_SEED,
    threads: int | None = None,
) -> list[CalibrationBand]:
    """Compare TDP with the truth on fragments of `genomes` whose lengths are in the range `lengths`."""
    model = load_tdp_model(model)
    sums = np.zeros((3, len(_BANDS) - 1))
    for cell in _draw(genomes, pairs, seed, threads):
        if lengths[0] <= LENGTHS[cell.short] and LENGTHS[cell.long] <= lengths[1]:
            b, c = (_interpolate(model, table, cell) for table in (model.b, model.c))
            predicted = _logistic(b + c * cell.distances)
            band = np.digitize(predicted, _BANDS[1:-1])
            weights = (cell.same, cell.different, predicted * (cell.same + cell.different))
            sums += [np.bincount(band, weight, sums.shape[1]) for weight in weights]
    if not sums.any():
        raise ParameterError(f"these genomes give no fragments of {lengths[0]} to {lengths[1]} bases")
    return [
        CalibrationBand(low, high, expected / total, different / total, total / float(sums[:2].sum()))
        for low, high, (same, different, expected) in zip(_BANDS, _BANDS[1:], sums.T.tolist(), strict=False)
        if (total := same + different)
    ]


def _draw(genomes: Iterable[StrPath], pairs: int, seed: int, threads: int | None) -> Iterator[_Cell]:
    paths = path_list(genomes)
    if pairs not in _PAIRS:
        raise ParameterError(f"pairs must be from {_PAIRS[0]:,} to {_PAIRS[-1]:,}, not {pairs}")
    if len(paths) > _MAX_GENOMES:
        raise ParameterError(f"{len(paths):,} genomes are more than the limit of {_MAX_GENOMES:,}")
    _refuse_repeats(paths)
    with Job(threads) as job:
        sources = [Source.of(path) for path in paths]
        counts, width = _core.fragment_histograms(job, sources, LENGTHS, pairs, seed % 2**64)
    shares = counts.reshape(-1, 2, counts.shape[1]) / pairs
    for (same, different), long, short in zip(shares, *np.tril_indices(len(LENGTHS)), strict=False):
        seen = np.flatnonzero(same + different)
        yield _Cell(int(long), int(short), (seen + 0.5) * width, same[seen], PRIOR_ODDS * different[seen])


def _refuse_repeats(paths: Sequence[StrPath]) -> None:
    seen = set()
    for path in paths:
        identity = file_identity(path)
        if identity is not None and identity in seen:
            raise ParameterError(f"{path} is given twice, and would count as two genomes")
        seen.add(identity)


def _fit_curve(cell: _Cell) -> Doubles:
    """The log odds flatten at great distances, which would bend the line where the cut-offs lie."""
    rough = _regress(cell, np.ones(len(cell.distances), bool))
    near = _logistic(rough[0] + rough[1] * cell.distances) < _REFIT_BELOW
    overlap = min(cell.same[near].sum(), cell.different[near].sum() / PRIOR_ODDS)
    closer = _regress(cell, near) if overlap > _LEAST_OVERLAP else rough
    return closer if closer[1] > rough[1] else rough


def _regress(cell: _Cell, among: Flags) -> Doubles:
    """Maximum likelihood by Newton's method, with each step halved until it is a gain."""
    same = (cell.same + _DOUBT * cell.different / PRIOR_ODDS)[among]
    different = (cell.different + _DOUBT * cell.same)[among]
    design = np.stack([np.ones(len(same)), cell.distances[among]])

    def loss(curve: Doubles) -> float:
        odds = curve @ design
        return float(same @ np.logaddexp(0, odds) + different @ np.logaddexp(0, -odds))

    curve = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        tdp = _logistic(curve @ design)
        curvature = (design * ((same + different) * tdp * (1 - tdp))) @ design.T
        step = np.linalg.lstsq(curvature, design @ (different - (same + different) * tdp), rcond=None)[0]
        while loss(curve + step) > loss(curve):
            step /= 2
        curve = curve + step
        if np.abs(step).max() < 1e-6:
            break
    return curve


def _logistic(odds: Doubles) -> Doubles:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _interpolate(model: TdpModel, table: np.ndarray, cell: _Cell) -> float:
    grid = np.log(model.lengths)
    column = [np.interp(np.log(LENGTHS[cell.short]), grid, row) for row in table]
    return float(np.interp(np.log(LENGTHS[cell.long]), grid, column))
