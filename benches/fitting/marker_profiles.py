"""Scores and seeds of one profile, from its members, and the model's file."""

import struct
from dataclasses import dataclass, field

import numpy as np
import pyhmmer

from fitting.marker_labels import AMINO, digital

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
GAP = len(LETTERS)
CLASSES = ["A", "C", "DE", "FY", "G", "H", "IV", "KR", "LM", "N", "P", "Q", "S", "T", "W"]
CLASS_OF = np.array([next(i for i, group in enumerate(CLASSES) if letter in group) for letter in LETTERS])
GENETIC_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSSGCWCLFLF"  # TGA seeds as G
BACKGROUND = pyhmmer.plan7.Background(AMINO)
FREQUENCIES = np.array(BACKGROUND.residue_frequencies, float)
PSEUDOCOUNTS = 20
# Archaeal profiles have few members, so new ones stray further and a decoy must win by more.
DOUBT = {"Bacteria": 0.03, "Archaea": 0.08}
SEED = 6
BEAM = 48
# Seeds are taken, best first, until a member expects this many matches or there are this many seeds:
# for the gene as a whole, and for each stretch of it, so that a part on a short contig is found too.
GENE_BUDGET = (40.0, 1200)  # at 100 columns; shorter genes have fewer chances and get more
STRETCH_BUDGET = (4.0, 36)
STRETCH = 32


@dataclass
class Profile:
    name: str
    family: str
    domain: str
    probabilities: np.ndarray
    scores: np.ndarray
    expected: np.ndarray
    seeds: np.ndarray
    decoys: list[np.ndarray] = field(default_factory=list)
    needed: tuple[float, float] = (0.0, 0.0)


@dataclass
class Family:
    name: str
    weights: tuple[float, float] = (0.0, 0.0)
    repeat_weights: tuple[float, float] = (0.0, 0.0)
    exclusive: bool = False


def as_rows(texts: list[str]) -> np.ndarray:
    numbers = np.full(256, GAP, np.uint8)
    numbers[list(LETTERS.encode())] = range(GAP)
    return numbers[np.frombuffer("".join(texts).encode(), np.uint8)].reshape(len(texts), -1)


def align(members: list[str], guide: pyhmmer.plan7.HMM) -> list[str]:
    """Align whole proteins, though the guide may cover one domain, and keep the well-filled columns."""
    named = {str(number): protein for number, protein in enumerate(members)}
    typical = np.median([len(protein) for protein in members])
    if 0.75 * typical > guide.M:
        middle = min(named, key=lambda name: abs(len(named[name]) - typical))
        guide = pyhmmer.plan7.Builder(AMINO).build(digital({middle: named[middle]})[0], BACKGROUND)[0]
    sample = dict(list(named.items())[:: max(1, len(named) // 20)])
    rough = pyhmmer.hmmalign(guide, digital(sample), digitize=True, trim=True)
    rough.name = "rough"
    guide = pyhmmer.plan7.Builder(AMINO).build_msa(rough, BACKGROUND)[0]
    aligned = pyhmmer.hmmalign(guide, digital(named), trim=True).alignment
    rows = as_rows(list(aligned))  # Insertions are in lower case, and so become gaps.
    letters = np.frombuffer(f"{LETTERS}-".encode(), np.uint8)[rows[:, (rows != GAP).mean(axis=0) >= 0.6]]
    return [row.tobytes().decode() for row in letters]


def member_weights(rows: np.ndarray) -> np.ndarray:
    """Count each member as its share of a cluster at 80% identity."""
    present = rows != GAP
    same = ((rows[:, None] == rows[None]) & present).sum(axis=2)
    return 1 / (same >= 0.8 * present.sum(axis=1, keepdims=True)).sum(axis=1)


def column_counts(rows: np.ndarray) -> np.ndarray:
    return np.einsum("m,mca->ca", member_weights(rows), rows[:, :, None] == np.arange(GAP))


def substitutions(alignments: list[np.ndarray]) -> np.ndarray:
    """The chance of each residue (columns) given another (rows) in the same column."""
    shares = np.concatenate(
        [counts / counts.sum(axis=1, keepdims=True) for counts in map(column_counts, alignments)]
    )
    pairs = shares.T @ shares
    np.fill_diagonal(pairs, pairs.diagonal() / 2)
    return pairs / pairs.sum(axis=1, keepdims=True)


def smooth(counts: np.ndarray, prior: np.ndarray, strength: float) -> np.ndarray:
    return (counts + strength * prior) / (counts.sum(axis=1, keepdims=True) + strength)


def half_bits(probabilities: np.ndarray) -> np.ndarray:
    return np.clip(np.round(2 * np.log2(probabilities / FREQUENCIES)), -12, 14).astype(np.int8)


def cell_scores(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.pad(scores, ((0, 0), (0, 1)))[np.arange(len(scores)), rows].astype(float)


def fit_profile(name: str, family: str, domain: str, rows: np.ndarray, swaps: np.ndarray) -> Profile:
    counts = column_counts(rows)
    probabilities = smooth(counts, counts / counts.sum(axis=1, keepdims=True) @ swaps, PSEUDOCOUNTS)
    scores = half_bits(probabilities)
    expected = np.average(cell_scores(scores, rows), axis=0, weights=member_weights(rows))
    return Profile(name, family, domain, probabilities, scores, expected, choose_seeds(probabilities, rows))


def fit_decoy(profile: Profile, rows: np.ndarray, swaps: np.ndarray) -> np.ndarray:
    """Scores for a group of paralogues, which fall back on the profile's where they say nothing."""
    counts = column_counts(rows)
    blurred = smooth(counts @ swaps, profile.probabilities, 1)
    return half_bits(smooth(counts, (blurred + profile.probabilities) / 2, 4))


def chance_of_classes() -> np.ndarray:
    """Class frequencies in proteins, and in random DNA of 30, 50 and 70% GC."""
    mixes = [np.bincount(CLASS_OF, FREQUENCIES)]
    for gc in (0.3, 0.5, 0.7):
        base = np.array([1 - gc, gc, gc, 1 - gc]) / 2
        codons = np.einsum("i,j,k->ijk", base, base, base).ravel()
        mixes.append([codons[[letter in group for letter in GENETIC_CODE]].sum() for group in CLASSES])
    return np.array(mixes)


CHANCE = chance_of_classes()


def likely_seeds(classes: np.ndarray) -> np.ndarray:
    """The best seeds at each column by a beam search, as `column << 24 | key`."""
    starts = len(classes) - SEED + 1
    merits = classes / np.sqrt(CHANCE.mean(axis=0))
    merit, keys = np.ones((starts, 1)), np.arange(starts)[:, None] << 24
    for offset in range(SEED):
        merit = (merit[:, :, None] * merits[offset : offset + starts, None]).reshape(starts, -1)
        keys = (keys[:, :, None] | np.arange(len(CLASSES)) << 4 * offset).reshape(starts, -1)
        best = np.argpartition(-merit, min(BEAM, merit.shape[1] - 1), axis=1)[:, :BEAM]
        merit, keys = np.take_along_axis(merit, best, 1), np.take_along_axis(keys, best, 1)
    return keys.ravel()


def choose_seeds(probabilities: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rank seeds by their chance in a member over the root of their chance anywhere."""
    classes = probabilities @ (CLASS_OF[:, None] == np.arange(len(CLASSES)))
    shifts = 4 * np.arange(SEED)
    windows = np.lib.stride_tricks.sliding_window_view(np.append(CLASS_OF, 15)[rows], SEED, axis=1)
    whole = (windows != 15).all(axis=2)
    seen = ((windows << shifts).sum(axis=2) | np.arange(windows.shape[1]) << 24)[whole]
    seeds = np.union1d(likely_seeds(classes), seen)
    weights = member_weights(rows)
    support = np.bincount(np.searchsorted(seeds, seen), weights[np.nonzero(whole)[0]], len(seeds))
    columns, letters = seeds >> 24, seeds[:, None] >> shifts & 15
    # Columns are not independent, so seeds that members share get more than the product says.
    chance = classes[columns[:, None] + np.arange(SEED), letters].prod(axis=1)
    chance = (chance + np.maximum(support - 0.9, 0) / weights.sum()) / 2
    order = np.argsort(-chance / np.sqrt(CHANCE[:, letters].prod(axis=2).mean(axis=0)), kind="stable")

    def within(ranked: np.ndarray, matches: float, most: int) -> np.ndarray:
        return ranked[: min(most, np.searchsorted(np.cumsum(chance[ranked]), matches) + 1)]

    gene_budget = GENE_BUDGET[0], int(GENE_BUDGET[1] * (100 / len(classes)) ** 0.7)
    stretches = columns[order] // STRETCH
    chosen = [within(order[stretches == stretch], *STRETCH_BUDGET) for stretch in np.unique(stretches)]
    return seeds[np.unique(np.concatenate([within(order, *gene_budget), *chosen]))]


def model_file(families: list[Family], profiles: list[Profile]) -> bytes:
    """The bytes that `Model::parse` reads."""

    def listed(items) -> bytes:
        return struct.pack("<I", len(items)) + b"".join(items)

    def family_bytes(family: Family) -> bytes:
        name = family.name.encode()
        return struct.pack(
            f"<I{len(name)}s4f?", len(name), name, *family.weights, *family.repeat_weights, family.exclusive
        )

    def profile_bytes(profile: Profile) -> bytes:
        return (
            struct.pack(
                "<H3f",
                [family.name for family in families].index(profile.family),
                *profile.needed,
                DOUBT[profile.domain],
            )
            + listed([struct.pack("<f", round(8 * mean) / 8) for mean in profile.expected])
            + profile.scores.T.tobytes()
            + listed([decoy.T.tobytes() for decoy in profile.decoys])
            + listed([struct.pack("<HI", seed >> 24, seed & 0xFFFFFF)[:5] for seed in profile.seeds.tolist()])
        )

    body = listed([family_bytes(family) for family in families]) + listed(
        [profile_bytes(p) for p in profiles]
    )
    return b"metabat-rs markers 1\n" + body
