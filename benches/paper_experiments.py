"""Rerun the MetaBAT paper's experiments with the medoid method. Plotting needs matplotlib."""

import json
import random
import statistics
import tempfile
from collections import Counter
from functools import partial

import harness
import metabat_rs
from metabat_rs import presets

SAMPLES = (1, 2, 4, 8, 16, 32, 64, 128, 256)
GENOMES_FOR_SAMPLES = 40
TOTAL_DEPTH = 300
RANKS = {
    "phylum": "phylum",
    "family": "family",
    "genus": "genus",
    "species": "species_cluster",
    "strain": "id",
}
PRESET_SETS = ("infant-gut", "mouse-gut", "assembled")
SHARES = {"precision": "precision", "completeness": "completeness", "community_completeness": "community"}


def bin_and_score(contigs, coverage, truth, threads, names=(presets.DEFAULT_PRESET,)):
    """One evaluation for each preset. Goes stage by stage, so that the presets share one reading."""
    assembly = metabat_rs.read_assembly(
        contigs, min_length=presets.MIN_CONTIG["medoid"], tnf=True, threads=threads
    )
    depths, rows = metabat_rs.read_coverage(coverage, assembly, threads=threads), assembly.rows
    arrays = assembly.tnf, assembly.lengths[rows], depths.mean[rows], depths.variance[rows]
    scores = {}
    for preset in names:
        labels = metabat_rs.cluster_medoids(*arrays, preset=preset, threads=threads)
        bins = {
            assembly.names[row]: str(label) for row, label in zip(rows, labels, strict=True) if label >= 0
        }
        scores[preset] = metabat_rs.evaluate(truth, bins, threads=threads).to_dict()
    return scores


def simulated(args, rows, samples):
    folder = harness.genomes(args.data, args.work)
    genomes = {row["id"]: folder / f"{row['id']}.fa" for row in rows}
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        made = metabat_rs.simulate(genomes, scratch, samples=samples, depth=TOTAL_DEPTH, threads=args.threads)
        return bin_and_score(made.contigs, made.coverage, made.truth, args.threads)[presets.DEFAULT_PRESET]


def with_presets(args, name):
    folder = harness.yardstick_set(args.data, args.work, name)
    files = (folder / file for file in ("contigs.fa", "depth.tsv", "truth.tsv"))
    return bin_and_score(*files, args.threads, presets.PRESETS)


def result(args, name, compute):
    path = args.work / "paper_experiments" / f"{name}.json"
    if not (args.resume and path.exists()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def one_for_each(rows, rank):
    return list({row[RANKS[rank]]: row for row in rows}.values())


def among(score, genomes):
    """The three figures over just some genomes and their bins."""
    bins = [one for one in score["per_bin"] if one["genome"] in genomes]
    good = {one["genome"] for one in bins if one["completeness"] >= 0.5 and one["precision"] >= 0.9}
    medians = {key: statistics.median(one[key] for one in bins) for key in ("precision", "completeness")}
    return {
        "genomes": len(genomes),
        "bins": len(bins),
        "community_completeness": len(good) / len(genomes),
        **medians,
    }


def table(heading, scores, counts=("genomes", "bins")):
    return harness.table(
        {
            heading: name,
            **{key.replace("_", "-"): score[key] for key in counts},
            **{label: f"{score[key]:.1%}" for key, label in SHARES.items()},
        }
        for name, score in scores.items()
    )


def plot(panels, path):
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, axes = pyplot.subplots(
        1, len(panels), figsize=(9, 3), sharey=True, squeeze=False, layout="constrained"
    )
    for panel, (title, scores) in zip(axes[0], panels.items(), strict=True):
        ticks = [str(name).replace("-", "-\n").replace(" with ", " with\n") for name in scores]
        for (key, label), marker in zip(SHARES.items(), "os^", strict=True):
            panel.plot(ticks, [100 * score[key] for score in scores.values()], marker=marker, label=label)
        panel.set(xlabel=title, ylim=(0, 104))
        panel.spines[["top", "right"]].set_visible(False)
    axes[0][0].set_ylabel("%")
    axes[0][0].legend(frameon=False, loc="lower left")
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the docs' tables and plots")
    parser.add_argument("--resume", action="store_true", help="keep the results of an earlier run")
    args = parser.parse_args()
    rows = harness.isolates(args.data)
    random.Random(1).shuffle(rows)

    names = harness.at_hand(args.data, PRESET_SETS)
    by_preset = {name: result(args, name, partial(with_presets, args, name)) for name in names}
    some = one_for_each(rows, "species")[:GENOMES_FOR_SAMPLES]
    by_samples = {n: result(args, f"samples-{n}", partial(simulated, args, some, n)) for n in SAMPLES}
    by_rank = {
        rank: result(args, rank, partial(simulated, args, one_for_each(rows, rank), SAMPLES[-1]))
        for rank in RANKS
    }
    strains = Counter(row["species_cluster"] for row in rows)
    related = {row["id"] for row in rows if strains[row["species_cluster"]] > 1}
    by_rank["those with a sister strain"] = among(by_rank["strain"], related)

    presets_flat = {
        f"{name}, {preset}": one for name, scores in by_preset.items() for preset, one in scores.items()
    }
    tables = {
        "samples": table("samples", by_samples),
        "complexity": table("one genome a", by_rank),
        "presets": table("set, preset", presets_flat, ("bins", "mixed", "near_complete", "medium")),
    }
    print(*tables.values(), sep="\n")
    if args.write:
        for name, text in tables.items():
            harness.write_section(harness.DOCS / "medoid.md", name, text)
        (harness.DOCS / "plots").mkdir(exist_ok=True)
        simulations = {"samples, at one total depth": by_samples, "one genome for each": by_rank}
        plot(simulations, harness.DOCS / "plots" / "medoid_simulations.svg")
        plot(by_preset, harness.DOCS / "plots" / "medoid_presets.svg")


if __name__ == "__main__":
    main()
