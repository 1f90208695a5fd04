"""Check `evaluate` against AMBER's stored results. Fails on any difference."""

from pathlib import Path

import harness
import metabat_rs

AMBER_FIGURES = ("accuracy_bp", "adjusted_rand_index_bp", "precision_avg_bp", "recall_avg_bp")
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


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    harness.print_table(against_amber(args.data / "samples" / "amber"), "Equal to AMBER")


if __name__ == "__main__":
    main()
