"""Invented relatives, which have the same proteins in other codons."""

import itertools
import random
from functools import cache

import metabat_rs
from metabat_rs import _core

RESIDUES = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
CODONS = list(map("".join, itertools.product("ACGT", repeat=3)))
SYNONYMS = {one: list(itertools.compress(CODONS, (r == one for r in RESIDUES))) for one in RESIDUES}
GENES_PER_CONTIG = 10


def reverse_complement(letters):
    return letters[::-1].translate(str.maketrans("ACGT", "TGCA"))


def invent_proteins(count, seed):
    chance, residues = random.Random(seed), "".join(_core.marker_proteins())
    return ["".join(chance.choices(residues, k=300)) for _ in range(count)]


def spelt(proteins, seed):
    """The genes, of which every third is on the reverse strand. Each seed chooses other codons."""
    chance = random.Random(seed)
    genes = ["".join(chance.choice(SYNONYMS[residue]) for residue in f"M{one}*") for one in proteins]
    genes[::3] = map(reverse_complement, genes[::3])
    return [gene + "".join(chance.choices("ACGT", k=chance.randrange(20, 100))) for gene in genes]


def cut(genes):
    return ["".join(genes[at : at + GENES_PER_CONTIG]) for at in range(0, len(genes), GENES_PER_CONTIG)]


@cache
def chimera_and_genome():
    """Half each of two relatives, less the contigs with second copies of markers. And one of them whole."""
    families = zip(metabat_rs.marker_families(), _core.marker_proteins(), strict=True)
    markers = [protein for family, protein in families if family.bacterial_weight]
    others, chance = invent_proteins(800, seed=3), random.Random(1)
    with_markers = zip(*(cut(spelt(markers, seed)) for seed in (1, 2)), strict=True)
    without = [cut(spelt(others, seed)) for seed in (1, 2)]
    mixture = [chance.choice(pair) for pair in with_markers]
    mixture += [contig for contigs in without for contig in chance.sample(contigs, len(contigs) // 2)]
    return mixture, cut(spelt(markers, 1)) + without[0]
