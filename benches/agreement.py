"""Check `evaluate` against AMBER's stored results and the yardstick's scorer. Fails on any difference."""

import math
import random
from pathlib import Path

import harness
import metabat_rs

AMBER_FIGURES = ("accuracy_bp", "adjusted_rand_index_bp", "precision_avg_bp", "recall_avg_bp")
SETS = ("infant-gut", "mouse-gut", "assembled", "strains")
TOLERANCE = 1e-12


def against_amber(folder: Path) -> list[dict[str, object]]:
    rows = []
    for expected in harness.read_tsv(folder / "expected.tsv")[1:]:
        tool = expected["Tool"]
        ours = metabat_rs.evaluate(folder / "gsa_mapping.binning", folder / tool)
        pairs = [(getattr(ours, name), expected[name]) for name in AMBER_FIGURES]
        bins = {row["Bin ID"]: row for row in harness.read_tsv(folder / f"expected_{tool}_per_bin.tsv")}
        assert len(bins) == len(ours.per_bin), tool
        for score in ours.per_bin:
            row = bins[score.bin]
            assert (score.genome, score.size) == (row["Most abundant genome"], int(row["Bin size (bp)"]))
            pairs += [(score.precision, row["Purity (bp)"]), (score.completeness, row["Completeness (bp)"])]
        worst = max(abs(value - float(text)) for value, text in pairs)
        assert worst < TOLERANCE, tool
        rows.append({"Binning": tool, "Figures": len(pairs), "Largest difference": worst})
    return rows


def spoil(truth: Path, harm: float, path: Path) -> None:
    """Write the truth with genomes merged and split, and contigs lost and misplaced."""
    draw = random.Random(1)
    labels = [line.split("\t")[:2] for line in truth.read_text().splitlines()]
    genomes = sorted({genome for _, genome in labels})
    home = {genome: draw.choice(genomes) if draw.random() < harm else genome for genome in genomes}
    with path.open("w") as table:
        table.write("not_in_the_truth\tstray\n")
        for contig, genome in labels:
            wrong = draw.choice([None, draw.choice(genomes), f"{genome}_part"])
            if name := (wrong if draw.random() < harm else home[genome]):
                table.write(f"{contig}\t{name}\n")


def against_yardstick(shared: Path, work: Path) -> list[dict[str, object]]:
    rows = []
    for name in SETS:
        folder = harness.yardstick_set(shared, work, name)
        for harm in (0.03, 0.1, 0.3):
            spoil(folder / "truth.tsv", harm, bins := work / "spoilt.tsv")
            expected = harness.score(shared, folder, bins)
            ours = metabat_rs.evaluate(folder / "truth.tsv", bins)
            for figure, value in expected.items():
                assert math.isclose(round(getattr(ours, figure), 3), value), (name, harm, figure)
            rows.append({"Set": name, "Harm": harm, **expected})
    return rows


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    harness.print_table(against_amber(args.shared / "samples" / "amber"), "Equal to AMBER")
    harness.print_table(against_yardstick(args.shared, args.work), "Equal to the yardstick")


if __name__ == "__main__":
    main()
