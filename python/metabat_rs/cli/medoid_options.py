"""The options of `metabat-rs bin` that belong to the medoid method."""

from argparse import ArgumentParser, Namespace

import metabat_rs
from metabat_rs import presets


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("only for --method medoid")
    for name, parameter in presets.MEDOID_PARAMETERS.items():
        default = "set by the preset" if parameter.default is None else parameter.default
        flag = "--weight-m" if name == "m" else f"--{name.replace('_', '-')}"
        summary = f"{parameter.summary} (default: {default})"
        group.add_argument(flag, dest=name, type=float, metavar="X", help=summary)
    group.add_argument(
        "--tdp-model", metavar="FILE", help="a model from `metabat-rs fit` (default: built in)"
    )


def rules(args: Namespace) -> "metabat_rs.MedoidRules | None":
    values = {name: getattr(args, name) for name in (*presets.MEDOID_PARAMETERS, "tdp_model")}
    given = {name: value for name, value in values.items() if value is not None}
    return metabat_rs.MedoidRules(**given) if given else None
