"""Bins many assemblies: `sheet` checks the input, `plan` lists what is left to do, Snakemake runs
each of those `tasks`, `study` makes the catalogue, and `running` ties these together."""
