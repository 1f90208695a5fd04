"""A stored baseline of accuracy, so that a change that moves bins has to say so.

If the change is meant, run `python tests/test_baseline.py`, and give the difference in the commit message.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from mixtures import Mixture, cut, genome, relative

BASELINE = Path(__file__).parent / "baseline.json"
SAMPLES = (1, 3, 12)


def measure(samples):
    """On genomes with close relatives and uneven depths, which are hard enough for errors to show."""
    sources = [genome(seed, 700_000, 0.42 + 0.02 * seed) for seed in range(8)]
    strains = [relative(source, 0.02 + 0.02 * seed, seed) for seed, source in enumerate(sources[:6])]
    genomes = [cut(letters, seed, mean=2500) for seed, letters in enumerate(sources + strains)]
    mixture = Mixture(
        genomes, np.random.default_rng(samples).lognormal(1.5, 0.6, (len(genomes), samples)) / samples
    )
    labels = mixture.bin().labels
    bases = mixture.content(labels)[:-1]
    return {
        "near_complete": len(mixture.recovered(labels)),
        "bins": len(bases),
        "bases_right": int(bases.max(axis=1).sum()),
        "bases_wrong": int(bases.sum() - bases.max(axis=1).sum()),
    }


@pytest.mark.parametrize("samples", SAMPLES)
def test_the_bins_are_those_of_the_baseline(samples):
    assert measure(samples) == json.loads(BASELINE.read_text())[f"{samples} samples"]


if __name__ == "__main__":
    BASELINE.write_text(
        json.dumps({f"{count} samples": measure(count) for count in SAMPLES}, indent=2) + "\n"
    )
