"""Measures whether depth goes with composition, as it does where contigs share a genome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metabat_rs.arrays import Counts, Floats
from metabat_rs.assembly import Assembly

FEWEST_PAIRS = 24
_MOST_PAIRS = 96
_PROBES = 320
_SHORTEST, _LONGEST = 2500, 300_000
"""Shorter contigs have noisy depths, and longer ones may be whole genomes."""
_NEAR = 0.3
"""The squared distance of neighbours that share a genome, as a share of that of any two contigs."""
_BASES_PER_MARKER = 100_000
"""Bacteria and archaea have three times as many markers; viruses, which may be whole, have none."""
_GLANCE_CONTIGS, _GLANCE_PAIRS = 4000, 24
_DEPTH_POOL, _DEPTH_QUERIES = 8000, 1000
_SPARSE_SHARE = 0.25


@dataclass(frozen=True)
class Contrast:
    """How well composition tells a sample's deep contigs from shallow ones of the same lengths."""

    pairs: int = 0
    purity: float = 0.5
    """The share of these contigs whose nearest neighbour is of their own kind; 0.5 by chance."""
    shallow_share: float = 0
    """Of the assembly's bases."""
    is_sparse: bool = True
    """Most contigs have no reads."""

    @property
    def shows_genomes(self) -> bool:
        # Four standard deviations, given that neighbours are often mutual.
        return bool((self.purity - 0.5) * np.sqrt(self.pairs) > 1.7)


class Neighbours:
    """Looks at a few hundred of `contigs`, a subset of `assembly.rows`."""

    def __init__(self, assembly: Assembly, mean: Floats, contigs: Counts) -> None:
        self._assembly, self._mean, self._contigs, self._feature_rows = assembly, mean, contigs, assembly.rows
        lengths = assembly.lengths[contigs]
        weights = np.zeros(len(mean), np.float32)
        weights[contigs] = lengths / lengths.sum()
        self.average: Floats = np.einsum("c,cs->s", weights, mean)
        """Each sample's depth over all bases."""
        self.agreement = np.zeros(mean.shape[1])
        """Each sample's correlation between long contigs and their neighbours; 0 where there are too few."""
        self.share_genomes = False
        """Whether composition and markers suggest that those neighbours are pieces of one genome."""
        self._pieces = contigs[(lengths >= _SHORTEST) & (lengths <= _LONGEST)]
        if len(self._pieces) >= 4 * FEWEST_PAIRS:
            self._compare(self._longest(self._pieces, _PROBES))

    def _longest(self, contigs: Counts, count: int) -> Counts:
        """Longest first."""
        if len(contigs) > count:
            lengths = self._assembly.lengths[contigs]
            contigs = contigs[lengths >= np.partition(lengths, -count)[-count]]
        return contigs[np.argsort(-self._assembly.lengths[contigs], kind="stable")[:count]]

    def _points(self, contigs: Counts) -> Floats:
        """Composition as small whole numbers, whose sums are exact in any order."""
        words = self._assembly.tnf if self._assembly.codon_words is None else self._assembly.codon_words
        assert words is not None
        counts = words[np.searchsorted(self._feature_rows, contigs)].astype(np.float32)
        if words is self._assembly.codon_words:
            # These are roots of counts with a pseudocount, for which the rarest word stands in.
            counts = np.square(counts) - np.square(counts.min(axis=1, keepdims=True))
        counts *= 1e6 / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        return np.rint(np.sqrt(counts, out=counts), out=counts)

    def _distances(self, contigs: Counts) -> Floats:
        """Squared, and infinite from a contig to itself."""
        points = self._points(contigs)
        products = points @ points.T
        distances: Floats = products.diagonal() + products.diagonal()[:, None] - 2 * products
        np.fill_diagonal(distances, np.inf)
        return distances

    def _compare(self, probes: Counts) -> None:
        distances = self._distances(probes)
        levels = np.sqrt(np.minimum(self._mean[probes] / np.where(self.average > 0, self.average, 1), 10))
        levels -= levels.mean(axis=0)
        squares = np.square(levels)
        # A few outlying contigs can agree by chance.
        is_broad = squares.sum(axis=0) > 6 * squares.max(axis=0)
        shared = (levels * levels[distances.argmin(axis=1)]).sum(axis=0)
        np.divide(shared, squares.sum(axis=0), out=self.agreement, where=is_broad)
        hits = self._assembly.marker_hits
        markers = 0 if hits is None else np.isin(hits["contig"], probes).sum()
        are_near = np.median(distances.min(axis=1)) < _NEAR * np.median(distances[::8])
        self.share_genomes = bool(
            are_near and markers * _BASES_PER_MARKER > self._assembly.lengths[probes].sum()
        )

    @cached_property
    def _by_length(self) -> Counts:
        return self._longest(self._contigs, len(self._contigs))

    @cached_property
    def _glance(self) -> tuple[Counts, Floats]:
        """Some contigs of every length, and a row of their depths for each sample."""
        contigs = self._longest(self._contigs[:: 1 + len(self._contigs) // _GLANCE_CONTIGS], _GLANCE_CONTIGS)
        return contigs, self._mean[contigs].T.copy()

    def contrast(self, sample: int) -> Contrast:
        """Most samples show their genomes at a glance; the others get a full look."""
        contigs, depths = self._glance
        first = self._contrast(contigs, depths[sample], _GLANCE_PAIRS)
        if first.shows_genomes:
            return first
        return self._contrast(self._by_length, self._mean[self._by_length, sample], _MOST_PAIRS)

    def _contrast(self, contigs: Counts, depths: Floats, most_pairs: int) -> Contrast:
        lengths, covered = self._assembly.lengths[contigs], np.flatnonzero(depths > 0)
        if not len(covered):
            return Contrast()
        is_sparse = len(covered) <= _SPARSE_SHARE * len(contigs)
        probed = covered[:: 1 + len(covered) // 2000]
        level = _lower_quartile(depths[probed], lengths[probed])
        is_deep, is_shallow = depths >= level, depths < level / 2.5
        ranked = np.flatnonzero((is_deep | is_shallow) & (is_sparse | (lengths >= _SHORTEST)))
        steps = np.flatnonzero(is_deep[ranked[:-1]] & is_shallow[ranked[1:]])[:most_pairs]
        purity = 0.5
        if len(steps) > 1:
            nearest = self._distances(contigs[ranked[np.append(steps, steps + 1)]]).argmin(axis=1)
            purity = float(np.mean((nearest < len(steps)) == (np.arange(len(nearest)) < len(steps))))
        return Contrast(len(steps), purity, lengths @ is_shallow / lengths.sum(), is_sparse)

    def depths_predict_composition(self, samples: list[int]) -> bool:
        """Whether contigs that are nearest in depth over `samples` are alike in composition.

        This holds where many small genomes share a composition, so that the reverse does not.
        """
        pool = self._longest(self._pieces, _DEPTH_POOL)
        pool = pool[self._mean[pool][:, samples].any(axis=1)]
        if len(pool) < _PROBES:
            return False
        levels = self._mean[pool][:, samples] / self.average[samples]
        points = np.rint(1000 * np.sqrt(np.sqrt(levels, dtype=np.float64)))
        queries = np.arange(0, len(pool), 1 + len(pool) // _DEPTH_QUERIES)
        distances = np.square(points).sum(axis=1) - 2 * points[queries] @ points.T
        distances[np.arange(len(queries)), queries] = np.inf
        nearest = distances.argmin(axis=1)
        # The control is next in length, since length alone affects composition.
        own, near, control = (self._points(pool[rows]) for rows in (queries, nearest, nearest - 1))
        gaps = np.square(own - np.array([near, control])).sum(axis=2)
        found, by_chance = (gaps < np.quantile(gaps, 0.03)).sum(axis=1)
        return bool(found - by_chance > 3.5 * np.sqrt(found + by_chance))


def _lower_quartile(depths: Floats, lengths: Counts) -> float:
    """The depth below which a quarter of the aligned bases lie. The deepest few contigs are capped."""
    order = np.argsort(depths, kind="stable")
    ordered = depths[order]
    bases = np.cumsum(np.minimum(ordered, ordered[-1 - len(order) // 50]) * lengths[order])
    return float(ordered[np.searchsorted(bases, bases[-1] / 4)])
