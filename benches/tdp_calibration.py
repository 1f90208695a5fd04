"""The calibration of TDP on genera that were left out of its fit."""

import random

import harness
import metabat_rs
from fitting import tdp

FOLDS = 3
PAIRS = 30_000


def calibration(species, threads):
    """Each genus is held out once; the folds' pairs are pooled band by band."""
    genera = sorted({row["genus"] for row in species})
    random.Random(1).shuffle(genera)
    bands = {}
    for fold in range(FOLDS):
        held_out = [row for row in species if row["genus"] in genera[fold::FOLDS]]
        training = [row["path"] for row in species if row not in held_out]
        model = metabat_rs.fit_tdp(training, pairs=PAIRS, threads=threads)
        tests = {"all species": held_out, "one a genus": {row["genus"]: row for row in held_out}.values()}
        for name, rows in tests.items():
            genomes = [row["path"] for row in rows]
            for band in metabat_rs.calibrate_tdp(genomes, model, pairs=PAIRS, threads=threads):
                bands.setdefault((band.low, band.high), {}).setdefault(name, []).append(band)
    for (low, high), by_test in sorted(bands.items()):
        row = {"TDP": f"{low:g} to {high:g}"}
        for name, folds in by_test.items():
            pairs = sum(band.pairs for band in folds)
            for figure in ("predicted", "observed"):
                row[f"{name}: {figure}"] = f"{sum(getattr(b, figure) * b.pairs for b in folds) / pairs:.3f}"
        yield row


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the docs' table")
    args = parser.parse_args()
    species = tdp.species(args.data, args.work)
    table = harness.table(calibration(species, args.threads))
    print(f"{len(species)} species, {len({row['genus'] for row in species})} genera\n\n{table}")
    if args.write:
        harness.write_section(harness.DOCS / "medoid.md", "calibration", table)


if __name__ == "__main__":
    main()
