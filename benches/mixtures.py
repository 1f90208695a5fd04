"""How often a mixture is graded as a genome, on the sets that are richest in relatives.

Writes a table of docs/pooled.md. Their labels are exact. Confidence and trust were fitted to other seeds.
"""

from collections import Counter

import numpy as np

import harness
import metabat_rs
from labelled import LabelledSet

SEEDS = {"relatives": (1, 4), "long-tail": (1, 4), "crowd": (1,), "assembled": (1,)}
PRESETS = ("sensitive", "very-sensitive")


def counts(folder, threads):
    data = LabelledSet.read(folder)
    found, row = data.cluster(threads), {}
    for preset in PRESETS:
        labels = data.bins(found, preset)
        content = data.content(labels)
        main, bases = content.max(axis=1), content.sum(axis=1)
        if not row:
            sizes = np.bincount(data.genomes + 1, data.assembly.lengths)[1:][content.argmax(axis=1)]
            is_whole = (main >= 0.9 * sizes) & (main >= 0.95 * bases) & (sizes >= data.min_bin_size)
            row["Near-complete genomes"] = int(is_whole.sum())
        is_graded = np.isin(
            metabat_rs.estimate_quality(data.assembly, labels).grade, ("near_complete", "medium")
        )
        row[f"Graded, `{preset}`"] = int(is_graded.sum())
        row[f"False, `{preset}`"] = int((is_graded & (main < 0.9 * bases)).sum())
    return row


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument(
        "--also", type=harness.absolute, nargs="+", default=[], help="folders of further sets"
    )
    parser.add_argument(
        "--held-out", action="store_true", help="the build was fitted without the relatives' genera"
    )
    args = parser.parse_args()
    sets = {"`pairs`": sorted(harness.yardstick_set(args.data, args.work, "pairs").iterdir())}
    for name in harness.at_hand(args.data, SEEDS):
        seeds = SEEDS[name]
        if not args.held_out or name == "relatives":
            label = f"`{name}`" + (f", seeds {' and '.join(map(str, seeds))}" if len(seeds) > 1 else "")
            sets[label] = [harness.yardstick_set(args.data, args.work, name, seed) for seed in seeds]
    sets |= {f"`{folder.name}`": [folder] for folder in args.also}
    sums = {label: Counter() for label in [*sets, "All"]}
    for label, folders in sets.items():
        for row in (counts(folder, args.threads) for folder in folders):
            sums[label].update(row)
            sums["All"].update(row)
    rows = [{"Set": label, **row} for label, row in sums.items()]
    section = "mixtures held out" if args.held_out else "mixtures"
    harness.print_table(rows, section)
    harness.write_section(harness.DOCS / "pooled.md", section, harness.table(rows))


if __name__ == "__main__":
    main()
