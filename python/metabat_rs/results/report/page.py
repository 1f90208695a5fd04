"""Puts the page, its style, its scripts and the payload into one file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metabat_rs.binning.bin_set import BinSet
from metabat_rs.files.naming import safe_name
from metabat_rs.results.report.payload import as_json, payload

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = (
    "common.js",
    "overview.js",
    "contigs.js",
    "estimate.js",
    "edits.js",
    "maps.js",
    "bins.js",
    "chosen.js",
    "doubts.js",
    "contig_list.js",
    "editor.js",
    "saving.js",
    "heatmap.js",
    "main.js",
)


def write_report(binning: BinSet, path: Path, warnings: Sequence[str]) -> None:
    write_page("page.html", _SCRIPTS, payload(binning, warnings), path, title=safe_name(binning.name))


def write_page(
    template: str, scripts: Sequence[str], data: dict[str, Any], path: Path, title: str = ""
) -> None:
    parts = {
        "title": title,
        "head": _asset("head.html").format(style=_asset("page.css")),
        "heat_map": _asset("heatmap.html"),
        "foot": _asset("foot.html").format(payload=as_json(data), script="".join(map(_asset, scripts))),
    }
    path.write_bytes(_asset(template).format_map(parts).encode())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")
