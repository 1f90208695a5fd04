"""Writes a binning's folder of results."""

import json
import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metabat_rs import _core
from metabat_rs.binning import summary
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.errors import ParameterError
from metabat_rs.files.links_table import links_path
from metabat_rs.files.naming import file_stem, safe_name
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.files.table import write_tsv
from metabat_rs.jobs import peak_memory_mb, thread_count
from metabat_rs.results.folder import RECORD, ResultsFolder, read_record, replacing
from metabat_rs.results.report.page import write_report
from metabat_rs.warning_log import carry, collecting

SCHEMA = 1
"""Rises when a key of `run.json` goes or changes its meaning."""
_TABLES = ("bins", "contigs", "abundance", "small_clusters")

log = logging.getLogger(__name__)


class FastaOptions(NamedTuple):
    bins: bool
    unbinned: bool
    gzip: bool
    descriptions: bool


class _Rehearsed(Exception):
    """Leaves `replacing` with nothing replaced."""


def check_output(
    out: StrPath, contigs: StrPath, others: Iterable[StrPath] = (), *, name: str | None = None
) -> None:
    """Raise now the OutputError that `Binning.write(out)` would raise after binning these files."""
    name = safe_name(name or file_stem(Source.of(contigs).name))
    with suppress(_Rehearsed), replacing(out, [contigs, *others]) as folder:
        folder.file("contig2bin.tsv")
        named = (f"{name}.binning", f"{name}_mqc.json", f"bins/{name}_bin_001.fa")
        for file in (*named, *(f"{table}.tsv" for table in _TABLES), "report.html", RECORD):
            folder.require_free(file)
        raise _Rehearsed


def write_results(
    binning: BinSet,
    out: StrPath,
    fasta: FastaOptions,
    *,
    report: bool,
    threads: int | None,
    started: float | None,
) -> None:
    if binning.name != safe_name(binning.name):
        raise ParameterError(f"{binning.name!r} cannot start a bin's name; use {safe_name(binning.name)!r}")
    source, samples, threads = binning.assembly.source, binning.coverage.samples, thread_count(threads)
    inputs = [source.content] if isinstance(source.content, Path) else []
    with (
        collecting() as warnings,
        replacing(out, [*inputs, *{sample.source for sample in samples}]) as folder,
    ):
        carry(binning.warnings)
        earlier = (read_record(folder.path) or {}).get("name", binning.name)
        if earlier != binning.name:
            log.warning("replacing the results of %s in %s", earlier, folder.path)
        _write_tables(binning, folder, threads)
        # Depths that came through a pipe or an array may be the earlier table's.
        if not all(sample.computed or Path(sample.source).is_file() for sample in samples):
            folder.spare_depth_tables()
        if any(sample.computed for sample in samples):
            table = folder.depth_table_name()
            links = folder.file(links_path(table).name) if binning.coverage.links else None
            binning.coverage.write(folder.file(table), links=links, threads=threads)
        if report:
            write_report(binning, folder.file("report.html"), list(warnings))
        _write_fasta(binning, folder, fasta, threads)
        folder.record = {
            **_record(binning),
            "warnings": list(warnings),
            "timings": _timings(started, threads),
        }


def _write_fasta(binning: BinSet, folder: ResultsFolder, options: FastaOptions, threads: int) -> None:
    suffix = ".fa.gz" if options.gzip else ".fa"
    paths = [folder.file(f"bins/{name}{suffix}") for name in binning.bin_names if options.bins]
    groups = binning.labels.copy() if options.bins else np.full_like(binning.labels, -1)
    if options.unbinned and (binning.labels < 0).any():
        groups[binning.labels < 0] = len(paths)
        paths.append(folder.file(f"unbinned{suffix}"))
    if paths:
        binning.assembly.write_fasta(
            groups, paths, descriptions=options.descriptions, gzip=options.gzip, threads=threads
        )


def _write_tables(binning: BinSet, folder: ResultsFolder, threads: int) -> None:
    name, pairs = binning.name, binning.tables.contig2bin
    write_tsv(pairs, folder.file("contig2bin.tsv"), "", threads)
    cami_header = f"@Version:0.9.0\n@SampleID:{name}\n@@SEQUENCEID\tBINID\n"
    write_tsv(pairs, folder.file(f"{name}.binning"), cami_header, threads)
    for table in _TABLES:
        write_tsv(getattr(binning.tables, table), folder.file(f"{table}.tsv"), threads=threads)
    folder.file(f"{name}_mqc.json").write_text(json.dumps(_multiqc_section(binning), indent=2) + "\n")


def _multiqc_section(binning: BinSet) -> dict[str, Any]:
    found, samples = summary.counts(binning), binning.coverage.samples
    row = {key: found[key] for key in ("bins", "near_complete", "medium", "mixed")}
    row["binned_mbp"] = round(found["binned_bases"] / 1e6, 3)
    row["binned_pct"] = round(100 * found["binned_bases"] / max(found["bases"], 1), 2)
    if samples and all(sample.reads and sample.kept_reads is not None for sample in samples):
        row["reads_kept_pct"] = round(
            100 * sum(s.kept_reads or 0 for s in samples) / sum(s.reads or 0 for s in samples), 2
        )
    whole, per_cent = {"format": "{:,.0f}", "min": 0}, {"suffix": "%", "min": 0, "max": 100}
    return {
        "id": "metabat_rs",
        "section_name": "Binning",
        "description": "Bins from metabat-rs. Their quality is the binner's own estimate from marker genes.",
        "plot_type": "table",
        "pconfig": {"id": "metabat_rs_table", "title": "Binning"},
        "headers": {
            "bins": {"title": "Bins", **whole},
            "near_complete": {"title": "Near-complete", **whole},
            "medium": {"title": "Medium", **whole},
            "mixed": {"title": "Mixed", **whole},
            "binned_mbp": {"title": "Binned", "suffix": " Mb", "min": 0},
            "binned_pct": {"title": "Assembly binned", **per_cent},
            "reads_kept_pct": {"title": "Reads counted", **per_cent},
        },
        "data": {binning.name: row},
    }


def _record(binning: BinSet) -> dict[str, Any]:
    reason, names = summary.no_bins_reason(binning), binning.bin_names
    record = {
        "version": _core.__version__,
        "schema": SCHEMA,
        "name": binning.name,
        "status": "no_bins" if reason else "ok",
        "reason": reason,
        "settings": binning.settings,
        "inputs": {
            "contigs": binning.assembly.source.name,
            "samples": list(map(asdict, binning.coverage.samples)),
            "markers": _marker_model(),
        },
        "counts": summary.counts(binning),
        "links": None if binning.links is None else binning.links.counts(),
        "bin_digests": dict(
            zip(names, binning.assembly.bin_digests(binning.labels, len(names)), strict=True)
        ),
    }
    plain: dict[str, Any] = json.loads(json.dumps(record, default=_plain))
    return plain


def _marker_model() -> dict[str, str] | None:
    """The file that `METABAT_RS_MARKERS` named, as it was when it was loaded; None for the built-in model."""
    if (loaded := _core.marker_model_file()) is None:
        return None
    from hashlib import sha256  # It loads OpenSSL, which most runs can do without.

    return {"path": str(Path(loaded[0]).absolute()), "sha256": sha256(loaded[1]).hexdigest()}


def _plain(value: Any) -> Any:
    """Settings may hold NumPy's numbers, paths and dataclasses."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return asdict(value) if hasattr(value, "__dataclass_fields__") else str(value)


def _timings(started: float | None, threads: int) -> dict[str, float | None]:
    return {
        "threads": threads,
        "wall_seconds": None if started is None else round(time.monotonic() - started, 3),
        "cpu_seconds": round(time.process_time(), 3),
        "peak_memory_mb": round(peak_memory_mb(), 1),
    }
