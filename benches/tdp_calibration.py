"""Fit the TDP model that metabat_rs ships, and show its calibration on genera left out of a fit."""

import random
from pathlib import Path

import harness
import metabat_rs

MODEL = Path(__file__).resolve().parent.parent / "python/metabat_rs/methods/medoid/tdp_model.json"
FOLDS = 3
PAIRS = 30_000


def calibration(species, path, threads):
    """Each genus is held out once; the folds' pairs are pooled band by band."""
    genera = sorted({row["genus"] for row in species})
    random.Random(1).shuffle(genera)
    bands = {}
    for fold in range(FOLDS):
        held_out = [row for row in species if row["genus"] in genera[fold::FOLDS]]
        training = [path(row) for row in species if row not in held_out]
        model = metabat_rs.fit_tdp(training, pairs=PAIRS, threads=threads)
        tests = {"all species": held_out, "one a genus": {row["genus"]: row for row in held_out}.values()}
        for name, rows in tests.items():
            for band in metabat_rs.calibrate_tdp(map(path, rows), model, pairs=PAIRS, threads=threads):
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
    parser.add_argument("--write", action="store_true", help="replace the shipped model and the docs' table")
    args = parser.parse_args()
    folder = harness.genomes(args.shared, args.work)
    species = list({row["species_cluster"]: row for row in harness.isolates(args.shared)}.values())

    def path(row):
        return folder / f"{row['id']}.fa"

    table = harness.table(calibration(species, path, args.threads))
    print(f"{len(species)} species, {len({row['genus'] for row in species})} genera\n\n{table}")
    if args.write:
        metabat_rs.fit_tdp(map(path, species), threads=args.threads).write(MODEL)
        harness.write_section(harness.DOCS / "medoid.md", "calibration", table)


if __name__ == "__main__":
    main()
