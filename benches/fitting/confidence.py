"""Fits the weights of the pooled method's confidence and trust, and writes them into its source.

Trust is made from the confidences that the build gives, so build and fit again until the weights settle.
The benchmark page reports other seeds. `pairs`, `assembled`, `wild` and `mouse-gut` are left out.
"""

import itertools
import re
from dataclasses import replace

import numpy as np

import harness
from labelled import LabelledSet, min_bin_size, read_genomes

POOLED = harness.DOCS.parent / "rust/core/src/pooled"
SOURCE = POOLED / "verdict/confidence.rs"
REAL = ("halite", "sludge", "infant-gut")
SIMULATED = ("single", "long-tail", "relatives", "long-read")
LARGE = ("cohort", "virome", "crowd")
CONTIG_TRAITS = 7
CONFIDENT = float(re.search(r"\bconfident: f32 = ([\d.]+)", (POOLED / "params.rs").read_text())[1])
# Of each set, so that none leads the fit.
CONTIGS, CLUSTERS = 15_000, 400


def logistic_regression(traits, outcomes, ridge=0.02):
    weights = np.zeros(traits.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-traits @ weights))
        curvature = (traits.T * chances * (1 - chances)) @ traits + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, traits.T @ (outcomes - chances) - ridge * weights)
    return weights


def examples(data, threads):
    """The traits and outcomes of contigs, and those of clusters."""
    found, rng = data.cluster(threads, report_traits=1), np.random.default_rng(1)
    labels, traits = np.full(len(data.assembly), -1), np.zeros((len(data.assembly), found.traits.shape[1]))
    labels[found.contigs], traits[found.contigs] = found.clusters, found.traits
    lengths = data.assembly.lengths
    sizes = np.bincount(labels + 1, lengths)[labels + 1]
    is_judged = (labels >= 0) & (data.genomes >= 0) & (sizes >= data.min_bin_size) & (2 * lengths <= sizes)
    rows = rng.permutation(np.flatnonzero(is_judged))[:CONTIGS]
    yield traits[rows, :CONTIG_TRAITS], data.is_right(labels)[rows]
    labels[found.contigs[found.confidence < CONFIDENT]] = -1
    content = data.content(labels)
    kept = rng.permutation(np.flatnonzero(content.sum(axis=1) >= data.min_bin_size))[:CLUSTERS]
    members = [np.argmax(labels == label) for label in kept]
    yield traits[members, CONTIG_TRAITS:], content[kept].max(axis=1) >= 0.9 * content[kept].sum(axis=1)


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--without", nargs="+", default=[], metavar="GENUS", help="genera to leave out")
    args = parser.parse_args()
    left_out = (
        *args.without,
        *(row["id"] for row in harness.isolates(args.data) if row["genus"] in args.without),
    )
    sets = [
        *itertools.product(harness.at_hand(args.data, REAL), [1]),
        *itertools.product(SIMULATED, [2, 3]),
        *itertools.product(LARGE, [2]),
    ]
    folders = ((name, harness.yardstick_set(args.data, args.work, name, seed)) for name, seed in sets)
    found = []
    for name, folder in folders:
        data = LabelledSet.read(folder, min_bin_size(name))
        genomes = read_genomes(folder, data.assembly, lambda genome: genome.startswith(left_out))
        if (genomes >= 0).any():
            found.append(list(examples(replace(data, genomes=genomes), args.threads)))
    source = SOURCE.read_text()
    for name, parts in zip(("CONTIG", "CLUSTER"), zip(*found, strict=True), strict=True):
        traits, outcomes = map(np.concatenate, zip(*parts, strict=True))
        weights = ", ".join(f"{weight:.3f}" for weight in logistic_regression(traits, outcomes))
        print(f"{name.lower()}s: {outcomes.sum():,} right of {len(outcomes):,}; weights {weights}")
        source = re.sub(rf"(const {name}_WEIGHTS[^=]*= \[).*\]", rf"\g<1>{weights}]", source)
    SOURCE.write_text(source)
