"""What each part of the pooled method is worth, and what its presets and confidences mean.

Writes the tables of docs/pooled.md.
"""

import dataclasses
import itertools
from collections import Counter, defaultdict

import numpy as np

import harness
import metabat_rs
from metabat_rs import presets
from metabat_rs.methods import pooled

REAL = ("infant-gut", "mouse-gut", "assembled")
SIMULATED = ("single", "trio", "cohort", "strains", "long-read")
PARTS = {
    "splitting": {"min_split_bases": 1e30},
    "rounds after the first": {"min_rounds": 1, "max_rounds": 1},
    "measuring the metric again around the clusters": {"metric_refits": 0},
    "fitting the noise": {"noise_steps": 0},
    "each cluster's own covariance": {"own_covariance_members": 0},
    "accessory contigs": {"min_accessory_samples": 1e9},
    "the confidence in each cluster": {"confidence_at_limit": 1},
    "the cells of the neighbour search (an exact search)": {"max_exact_targets": 1e9},
}
PART_COLUMNS = ("Near-complete, real", "Near-complete, simulated", "Medium", "Mixed")
CONFIDENCES = (0, 0.5, 0.7, 0.9, 0.99, 0.999, 1.01)


def with_plain_tetramers(assembly):
    """The assembly with the 136 canonical tetramers in place of the words in frame."""
    lines = assembly.source.content.read_bytes().split()[1::2]
    pieces = [line[:24_000] for line in lines[:: max(1, len(lines) // 6000)]]

    def words(sequences):
        tnf = metabat_rs.tnf_matrix(sequences)
        return np.pad(tnf / tnf.sum(axis=1, keepdims=True).clip(1e-9), ((0, 0), (0, 512 - 136)))

    halves = words(p[: len(p) // 2] for p in pieces) - words(p[len(p) // 2 :] for p in pieces)
    codons = np.array([[len(piece) / 3] for piece in pieces])
    return dataclasses.replace(
        assembly,
        codon_words=(words(lines) * 2**18).clip(0, 65535).astype(np.uint16),
        word_contrasts=(halves * np.sqrt(codons) / 2 * 4096).astype(np.int16),
    )


def variants(assembly):
    """Each row's label, assembly and options."""
    yield "nothing", assembly, {}
    yield "markers", dataclasses.replace(assembly, marker_hits=assembly.marker_hits[:0]), {}
    yield "reading frames (plain tetramers)", with_plain_tetramers(assembly), {}
    for label, parameters in PARTS.items():
        yield label, assembly, {"parameters": parameters}


def cluster(assembly, coverage, threads, **options):
    """Labels and confidences before any preset, for the contigs that have a sequence."""
    contigs = np.flatnonzero(assembly.known_bases > 0)
    settings = {
        "preset": "very-sensitive",
        "min_seed_contig": 0,
        "min_bin_size": presets.MIN_BIN_SIZE,
        "threads": threads,
    }
    found = pooled.assign(
        assembly, coverage, contigs, circular=np.zeros(len(assembly), bool), **settings, **options
    )
    return [assembly.names[contig] for contig in contigs], found.clusters, found.confidence


def score(args, folder, found, preset=presets.DEFAULT_PRESET):
    table = args.work / "pooled.tsv"
    least = presets.MIN_CONFIDENCE[preset]
    rows = (row for row in zip(*found, strict=True) if row[1] >= 0 and row[2] >= least)
    table.write_text("".join(f"{name}\t{label}\n" for name, label, _ in rows))
    return harness.score(args.shared, folder, table)


def calibrate(folder, found, tallies):
    """Add each labelled contig of a bin to its confidence's tally: whether it is of the bin's genome."""
    truth = {line.split()[0]: line.split()[1:] for line in (folder / "truth.tsv").read_text().splitlines()}
    rows = [(label, sure, *truth[name]) for name, label, sure in zip(*found, strict=True) if name in truth]
    content = defaultdict(Counter)
    for label, _, genome, length in rows:
        content[label][genome] += int(length)
    main = {label: bases.most_common(1)[0][0] for label, bases in content.items() if bases.total() >= 200_000}
    for label, sure, genome, _ in rows:
        if label >= 0 and label in main:
            tallies[np.searchsorted(CONFIDENCES, sure, "right") - 1].append(genome == main[label])


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 4])
    args = parser.parse_args()
    parts, by_preset, tallies = defaultdict(Counter), defaultdict(list), defaultdict(list)
    for name, seed in [*itertools.product((*REAL, "paper"), [1]), *itertools.product(SIMULATED, args.seeds)]:
        folder = harness.yardstick_set(args.shared, args.work, name, seed)
        assembly = metabat_rs.read_assembly(folder / "contigs.fa", codon_words=True, markers=True)
        coverage = metabat_rs.read_coverage(folder / "depth.tsv", assembly)
        for label, variant, options in variants(assembly):
            found = cluster(variant, coverage, args.threads, **options)
            scores = score(args, folder, found)
            parts[label][f"Near-complete, {'real' if name in REAL else 'simulated'}"] += scores[
                "near_complete"
            ]
            parts[label].update({"Medium": scores["medium"], "Mixed": scores["mixed"]})
            if label == "nothing" and seed == 1 and name != "paper":
                calibrate(folder, found, tallies)
                for preset in presets.PRESETS:
                    by_preset[preset].append(score(args, folder, found, preset))

    def preset_row(preset, scores):
        sums = {key: sum(one[key] for one in scores) for key in scores[0]}
        counts = {"Near-complete": sums["near_complete"], "Medium": sums["medium"], "Mixed": sums["mixed"]}
        shares = {key.title(): f"{sums[key] / len(scores):.1%}" for key in ("purity", "recall")}
        return {
            "Preset": f"`{preset}`",
            "Least confidence": str(presets.MIN_CONFIDENCE[preset]),
            **counts,
            **shares,
        }

    def calibration_row(index, right):
        span = f"{CONFIDENCES[index]} to {min(1, CONFIDENCES[index + 1])}"
        return {"Confidence": span, "Contigs": len(right), "Of their bin's genome": f"{np.mean(right):.1%}"}

    tables = {
        "parts": [
            {"Switched off": label, **{key: counts[key] for key in PART_COLUMNS}}
            for label, counts in parts.items()
        ],
        "presets": list(itertools.starmap(preset_row, by_preset.items())),
        "calibration": list(itertools.starmap(calibration_row, sorted(tallies.items()))),
    }
    for section, rows in tables.items():
        harness.print_table(rows, section)
        harness.write_section(harness.DOCS / "pooled.md", section, harness.table(rows))


if __name__ == "__main__":
    main()
