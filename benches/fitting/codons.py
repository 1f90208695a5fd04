"""Fit the codon usage by which the pooled method finds reading frames, and write it into the core.

No gene is labelled. Frames are guessed from the amino acids' usual frequencies, codons are counted
in them, and the guess is made again from those counts.
"""

from pathlib import Path

import numpy as np

import harness
from datasets.fasta import sequences

MODEL = Path(__file__).resolve().parents[2] / "rust/core/src/composition/codon_model.in"
AMINO_ACIDS = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
PER_MILLE = dict(
    zip(
        "ACDEFGHIKLMNPQRSTVWY*",
        (90, 10, 55, 63, 40, 73, 20, 63, 53, 100, 24, 39, 43, 36, 53, 60, 53, 70, 12, 31, 0.5),
        strict=True,
    )
)
# Stops are priced by rule, since counting would find the ends of genes; TGA is milder for codes 4 and 25.
STOPS = {48: -10, 50: -10, 56: -8.5}
BLOCKS, BLOCK_CODONS, SWITCH_COST, ROUNDS = 8000, 8, 9, 4


def codons_in_six_frames(fasta):
    """Blocks by frames by codons, from the start of a genome, with its GC content."""
    letters = b"".join(sequences(fasta)).replace(b"N", b"")
    bases = np.searchsorted(list(b"ACGT"), np.frombuffer(letters, np.uint8)[: 3 * BLOCK_CODONS * BLOCKS + 2])
    forward = 16 * bases[:-2] + 4 * bases[1:-1] + bases[2:]
    reverse = 63 - (16 * bases[2:] + 4 * bases[1:-1] + bases[:-2])
    strands = [codons.reshape(BLOCKS, BLOCK_CODONS, 3).transpose(0, 2, 1) for codons in (forward, reverse)]
    return np.concatenate(strands, axis=1).astype(np.uint8), np.isin(bases, (1, 2)).mean()


def best_frames(scores):
    """Viterbi's path for all genomes at once; `scores` is blocks by genomes by frames."""
    paths = scores.copy()
    for block in range(1, BLOCKS):
        before = paths[block - 1]
        paths[block] += np.maximum(before - before.max(axis=1, keepdims=True), -SWITCH_COST)
    frames = paths.argmax(axis=2)
    for block in range(BLOCKS - 2, -1, -1):
        staying = np.take_along_axis(paths[block], frames[block + 1, :, None], 1)[:, 0]
        frames[block] = np.where(
            staying >= paths[block].max(axis=1) - SWITCH_COST, frames[block + 1], frames[block]
        )
    return frames


def fit(fastas):
    codons, gc = zip(*map(codons_in_six_frames, fastas), strict=True)
    powers = (np.array(gc)[:, None] - 0.5) ** np.arange(3)
    model = np.zeros((3, 64))
    model[0] = [np.log(PER_MILLE[acid] / AMINO_ACIDS.count(acid)) for acid in AMINO_ACIDS]
    for _ in range(ROUNDS):
        scores = [table[own].sum(axis=2) for table, own in zip(powers @ model, codons, strict=True)]
        frames = best_frames(np.stack(scores, axis=1)).T
        chosen = (own[np.arange(BLOCKS), path].ravel() for own, path in zip(codons, frames, strict=True))
        counts = np.array([np.bincount(own, minlength=64) + 1 for own in chosen])
        model = np.linalg.lstsq(powers, np.log(counts / counts.sum(axis=1, keepdims=True)), rcond=None)[0]
        for codon, score in STOPS.items():
            model[:, codon] = score, 0, 0
    return model


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--without", nargs="+", default=[], metavar="GENUS", help="genera to leave out")
    parser.add_argument("--out", type=Path, default=MODEL)
    args = parser.parse_args()
    isolates = harness.isolates(args.data)
    one_a_genus = {row["genus"]: row["id"] for row in isolates if row["genus"] not in args.without}
    folder = harness.genomes(args.data, args.work)
    model = fit([folder / f"{genome}.fa" for genome in one_a_genus.values()])
    args.out.write_text("[\n" + "".join(f"    [{a:.3f}, {b:.3f}, {c:.3f}],\n" for a, b, c in model.T) + "]\n")
