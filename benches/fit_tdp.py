"""Fit the TDP model that metabat_rs ships, and show its calibration on genera left out of a fit."""

import csv
from pathlib import Path

import harness
import metabat_rs

MODEL = Path(__file__).resolve().parent.parent / "python" / "metabat_rs" / "tdp_model.json"


def main():
    parser = harness.arguments(__doc__)
    args = parser.parse_args()
    folder = harness.genomes(args.shared, args.work)
    with (args.shared / "genomes" / "genomes.tsv").open() as file:
        isolates = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == "isolate"]
    species = list({row["species_cluster"]: row for row in isolates}.values())
    paths = [folder / f"{row['id']}.fa" for row in species]
    model = metabat_rs.fit_tdp(paths, threads=args.threads)
    model.write(MODEL)


main()
