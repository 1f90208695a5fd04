"""The rules for counting reads, from the options of MetaBAT's commands."""

from typing import Any

from metabat_rs.compat.parser import Parser
from metabat_rs.coverage.rules import DropInRules, PairedContigRules
from metabat_rs.errors import ParameterError


def depth_rules(parser: Parser, identity: float | None, *, pairs: bool = False, **others: Any) -> DropInRules:
    # MetaBAT cuts the threshold to an integer; a share such as 0.97 is left to be refused.
    least = identity // 1 if identity and identity >= 1 else identity
    try:
        return (PairedContigRules if pairs else DropInRules)(min_identity=least, **others)
    except ParameterError as error:
        parser.error(str(error))
