"""Fit the TDP model that metabat_rs ships, on one genome of each species."""

from pathlib import Path

import harness
import metabat_rs

BUILT_IN = Path(__file__).parents[2] / "python/metabat_rs/methods/medoid/tdp_model.json"


def species(data, work):
    """A row for each species, with the `path` of its genome."""
    folder = harness.genomes(data, work)
    rows = {row["species_cluster"]: row for row in harness.isolates(data)}.values()
    return [{**row, "path": folder / f"{row['id']}.fa"} for row in rows]


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped model")
    args = parser.parse_args()
    genomes = [row["path"] for row in species(args.data, args.work)]
    out = BUILT_IN if args.write else args.work / BUILT_IN.name
    metabat_rs.fit_tdp(genomes, threads=args.threads).write(out)
    print(f"{len(genomes)} species; the model is in {out}")
