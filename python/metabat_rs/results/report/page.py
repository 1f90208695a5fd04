"""Puts the page, its style, its scripts and the payload into one file."""

import json
from collections.abc import Sequence
from pathlib import Path

from metabat_rs.binning.bin_set import BinSet
from metabat_rs.files.naming import safe_name
from metabat_rs.results.report.payload import payload

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("common.js", "overview.js", "maps.js", "bins.js", "heatmap.js", "main.js")


def write_report(binning: BinSet, path: Path, warnings: Sequence[str]) -> None:
    parts = {
        "title": safe_name(binning.name),
        "style": _asset("page.css"),
        # With no "<" in it, no name can end the script element or open a comment.
        "payload": json.dumps(payload(binning, warnings), separators=(",", ":"), allow_nan=False).replace(
            "<", "\\u003c"
        ),
        "script": "".join(map(_asset, _SCRIPTS)),
    }
    path.write_bytes(_asset("page.html").format_map(parts).encode())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")
