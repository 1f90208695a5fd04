"""Makes strains, bins and reads of a genome, quickly. The benchmarks use this too."""

import numpy as np

_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_CODES = np.zeros(256, np.uint8)
_CODES[_LETTERS] = range(4)
COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def _substitute(letters, rate, random):
    places = random.integers(0, len(letters), round(-np.log1p(-rate) * len(letters)))
    letters[places] = _LETTERS[(_CODES[letters[places]] + random.integers(1, 4, len(places))) % 4]


def mutated(genome, ani, random):
    """With substitutions that leave `ani` per cent of the bases."""
    letters = np.frombuffer(genome, np.uint8).copy()
    _substitute(letters, 1 - ani / 100, random)
    return letters.tobytes()


def contigs_of(genome, completeness, random, mean_length=15_000):
    """About `completeness` per cent of the genome, in pieces on either strand."""
    ends = np.cumsum(1000 + random.exponential(mean_length - 1000, len(genome) // 1000)).astype(int)
    borders = [0, *ends[ends < len(genome) - 1000], len(genome)]
    pieces = [genome[borders[at] : borders[at + 1]] for at in random.permutation(len(borders) - 1)]
    kept = 1 + np.searchsorted(np.cumsum(list(map(len, pieces))), completeness / 100 * len(genome))
    return [piece.translate(COMPLEMENT)[::-1] if at % 2 else piece for at, piece in enumerate(pieces[:kept])]


def write_fasta(path, contigs, description=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(b">k141_%d%s\n%s\n" % (at, description, one) for at, one in enumerate(contigs)))
    return path


def reads_of(genome, depth, random, length=150, errors=0.003):
    """FASTA text: interleaved pairs from fragments of 350 to 450 bases, or single reads if they are long."""
    mates = 2 if length < 350 else 1
    count = round(depth * len(genome) / length / mates)
    starts = random.integers(0, len(genome) - max(length, 450), count)
    records = np.empty((count, mates, length + 4), np.uint8)
    letters = np.empty((count, mates, length), np.uint8)
    letters[:, 0] = _windows(genome, length)[starts]
    if mates == 2:
        ends = starts + random.integers(350, 450, count)
        letters[:, 1] = _windows(genome.translate(COMPLEMENT)[::-1], length)[len(genome) - ends]
    _substitute(letters.reshape(-1), errors, random)
    # Neighbours with one name are mates.
    records[:, :, :3], records[:, :, 3:-1], records[:, :, -1] = list(b">a\n"), letters, ord("\n")
    records[1::2, :, 1] = ord("b")
    return records[: count - count % 2].tobytes()


def _windows(genome, length):
    return np.lib.stride_tricks.sliding_window_view(np.frombuffer(genome, np.uint8), length)
