"""What each part of the pooled method is worth, and what its presets and confidences mean.

Writes the tables of docs/pooled.md. The confidences were fitted to other seeds of the simulated sets.
"""

import itertools
from collections import Counter, defaultdict

import numpy as np

import harness
from labelled import LabelledSet
from metabat_rs import presets

REAL = ("infant-gut", "mouse-gut", "halite")
ASSEMBLED = (*REAL, "assembled")
SIMULATED = ("single", "cohort", "long-read", "relatives")
# For the presets and the calibration alone. Their labels are exact.
CROWDED = ("long-tail", "crowd")
PARTS = {
    "splitting": {"split_starts": 0},
    "rounds after the first": {"max_rounds": 1},
    "axes between close clusters": {"close_axes_doubt": 1},
    "the search among relatives": {"max_close_clusters": 0},
    "fitting the noise": {"noise_steps": 0},
    "each cluster's own covariance": {"own_covariance_members": 0},
    "accessory contigs": {"min_accessory_samples": 1e9},
    "links": {"min_link_odds": 1e9},
}
CONFIDENCES = (0, 0.5, 0.7, 0.9, 0.99, 1.01)


def variants(data):
    """Each row's label, set and parameters."""
    assembly = data.assembly
    yield "markers", data.with_features(marker_hits=assembly.marker_hits[:0]), {}
    yield "homology", data.with_features(homology_ends=np.zeros_like(assembly.homology_ends)), {}
    for label, parameters in PARTS.items():
        yield label, data, parameters


def score(args, data, labels):
    table, rows = args.work / "pooled.tsv", np.flatnonzero(labels >= 0)
    table.write_text("".join(f"{data.assembly.names[row]}\t{labels[row]}\n" for row in rows))
    scores = harness.score(data.folder, table)
    return {"Near-complete": scores["near_complete"], "Medium": scores["medium"], "Mixed": scores["mixed"]}


def calibrate(data, found, tallies):
    """Add each labelled contig of a large cluster to its confidence's tally: whether it is right."""
    labels, confidence = np.full(len(data.assembly), -1), np.zeros(len(data.assembly))
    labels[found.contigs], confidence[found.contigs] = found.clusters, found.confidence
    sizes = np.bincount(labels + 1, data.assembly.lengths)[labels + 1]
    is_judged = (labels >= 0) & (data.genomes >= 0) & (sizes >= data.min_bin_size)
    bands, is_right = np.searchsorted(CONFIDENCES, confidence, "right") - 1, data.is_right(labels)
    for band in np.unique(bands[is_judged]):
        rows = is_judged & (bands == band)
        tallies[band] += np.array([rows.sum(), confidence[rows].sum(), is_right[rows].sum()])


def calibration_row(band, tally):
    return {
        "Confidence": f"{CONFIDENCES[band]} to {min(1, CONFIDENCES[band + 1])}",
        "Contigs": int(tally[0]),
        "Mean confidence": f"{tally[1] / tally[0]:.1%}",
        "Of their cluster's genome": f"{tally[2] / tally[0]:.1%}",
    }


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--also", nargs="+", default=[], help="folders of further sets, for the presets")
    args = parser.parse_args()
    parts, by_preset, tallies = defaultdict(Counter), defaultdict(Counter), defaultdict(lambda: np.zeros(3))
    names = harness.at_hand(args.data, (*ASSEMBLED, *SIMULATED, *CROWDED))
    folders = [harness.yardstick_set(args.data, args.work, name) for name in names]
    for folder in [*folders, *map(harness.absolute, args.also)]:
        data = LabelledSet.read(folder)
        found = data.cluster(args.threads)
        if folder.name not in REAL:
            calibrate(data, found, tallies)
            for preset in presets.PRESETS:
                by_preset[preset].update(score(args, data, data.bins(found, preset)))
        if folder.name in (*ASSEMBLED, *SIMULATED):
            others = ((label, own.cluster(args.threads, **values)) for label, own, values in variants(data))
            for label, result in itertools.chain([("nothing", found)], others):
                scores = score(args, data, data.bins(result))
                kind = "assembled" if folder.name in ASSEMBLED else "cut"
                parts[label].update({f"Near-complete, {kind}": scores["Near-complete"]})
                parts[label].update({key: scores[key] for key in ("Medium", "Mixed")})
    tables = {
        "parts": [
            {"Switched off": label, **dict(sorted(counts.items(), key=lambda item: item[0][0] != "N"))}
            for label, counts in parts.items()
        ],
        "presets": [{"Preset": f"`{preset}`", **counts} for preset, counts in by_preset.items()],
        "calibration": list(itertools.starmap(calibration_row, sorted(tallies.items()))),
    }
    for section, rows in tables.items():
        harness.print_table(rows, section)
        harness.write_section(harness.DOCS / "pooled.md", section, harness.table(rows))


if __name__ == "__main__":
    main()
