import itertools
import random
from collections import Counter

import numpy as np
import pytest

import metabat_rs


def canonical(word):
    return min(word, word.translate(str.maketrans("ACGT", "TGCA"))[::-1])


def slow_tnf(sequence):
    columns = sorted({canonical("".join(word)) for word in itertools.product("ACGT", repeat=4)})
    seen = Counter(canonical(sequence[i : i + 4].upper()) for i in range(len(sequence) - 3))
    counts = np.array([seen[word] for word in columns], float)
    return counts / max(np.linalg.norm(counts), 1)


@pytest.mark.parametrize("length", [0, 3, 4, 5, 127, 5000])
def test_tnf_matches_a_slow_count(length):
    letters = random.Random(length).choices("ACGTacgtNR", [9, 9, 9, 9, 2, 2, 2, 2, 1, 1], k=length)
    sequence = "".join(letters)
    np.testing.assert_allclose(metabat_rs.tnf_matrix([sequence])[0], slow_tnf(sequence), atol=1e-7)
