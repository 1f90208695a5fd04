"""The whole run: checks the options, reads the inputs, bins them, and offers to write the result."""

import math
from collections.abc import Iterable
from typing import Any

from metabat_rs import presets
from metabat_rs.assembly import AssemblyInput, read_assembly
from metabat_rs.assembly.circles import read_circles, with_circles
from metabat_rs.assembly.graph import read_graph
from metabat_rs.binning import summary
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.job import find_bins
from metabat_rs.coverage.reading import CoverageInput, read_coverage
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.errors import ParameterError
from metabat_rs.files.naming import file_stem, safe_name
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.links import Links
from metabat_rs.methods import medoid
from metabat_rs.results.writing import FastaOptions, write_results
from metabat_rs.warning_log import keeps_warnings, recap

_MAX_BASES = 10**15


class Binning(BinSet):
    """What `bin_contigs` returns. Arrays have one value for each contig, in FASTA order."""

    def summary(self) -> str:
        """A few lines on what was found, or on why nothing was, and the warnings."""
        return "\n".join([summary.describe(self), *recap(self.warnings)])

    def __repr__(self) -> str:
        return summary.one_line(self)

    def write(
        self,
        out: StrPath,
        *,
        gzip: bool = False,
        labels_only: bool = False,
        unbinned: bool = False,
        descriptions: bool = False,
        report: bool = True,
        threads: int | None = None,
        started: float | None = None,
    ) -> None:
        """Write the bins, the tables and the report into the folder `out`, in place of an earlier run's.

        `labels_only` leaves out the bins' FASTA files, `unbinned` adds one of the other contigs, and
        `descriptions` keeps headers whole. `started`, from `time.monotonic`, is for `run.json`'s wall time.
        """
        fasta = FastaOptions(not labels_only, unbinned, gzip, descriptions)
        write_results(self, out, fasta, report=report, threads=threads, started=started)


@keeps_warnings
def bin_contigs(
    contigs: AssemblyInput,
    coverage: CoverageInput = None,
    *,
    method: str = presets.DEFAULT_METHOD,
    preset: str = presets.DEFAULT_PRESET,
    min_contig: int | None = None,
    min_seed_contig: int | None = None,
    min_bin_size: int = presets.MIN_BIN_SIZE,
    circular: StrPath | Iterable[str] | None = None,
    graph: StrPath | None = None,
    links: Links | Iterable[Links] | None = None,
    medoid_rules: medoid.MedoidRules | None = None,
    name: str | None = None,
    columns: str | Iterable[str | int] | None = None,
    rules: DepthRules | None = None,
    threads: int | None = None,
) -> Binning:
    """Sort contigs into genomes.

    Contigs under `min_contig` are left out. Those under `min_seed_contig` may join a bin but
    cannot start one. Clusters under `min_bin_size` bases are not bins. `circular` names the
    circles that the headers do not state, or a file that does. `medoid_rules` sets the medoid method's
    parameters. Of contigs with the same bases only the first is clustered, and the others follow it.
    `columns` chooses the samples of depth tables, as for `read_coverage`. `graph` is the assembler's GFA
    file. `links` take the place of those that the overlaps and the coverage give, so `[]` bins without them.
    """
    _require_choice("method", method, presets.METHODS)
    _require_choice("preset", preset, presets.PRESETS)
    min_contig = presets.MIN_CONTIG[method] if min_contig is None else min_contig
    min_seed_contig = min_contig if min_seed_contig is None else min_seed_contig
    if not all(0 <= bases <= _MAX_BASES for bases in (min_contig, min_seed_contig, min_bin_size)):
        raise ParameterError("the minimum contig length and bin size cannot be negative, or over 10^15")
    min_contig, min_seed_contig, min_bin_size = map(math.ceil, (min_contig, min_seed_contig, min_bin_size))
    settings: dict[str, Any] = {
        "preset": preset,
        "min_seed_contig": min_seed_contig,
        "min_bin_size": min_bin_size,
    }
    if medoid_rules and method != "medoid":
        raise ParameterError(f"the medoid method's parameters do not apply to the {method} method")
    circles = {} if circular is None else read_circles(circular)
    if any(circles.values()) and method != "pooled":
        raise ParameterError(f"the {method} method makes no use of circular contigs")
    given_links = [links] if isinstance(links, Links) else None if links is None else list(links)
    if (graph is not None or any(given_links or ())) and method != "pooled":
        raise ParameterError(f"the {method} method makes no use of links or a graph")
    medoid_rules = (medoid_rules or medoid.MedoidRules()).loaded() if method == "medoid" else None

    features = {"tnf": method == "medoid", "codon_words": method == "pooled", "markers": True}
    features["overlaps"] = method == "pooled" and links is None
    assembly = read_assembly(contigs, min_length=min_contig, threads=threads, **features)
    assembly = with_circles(assembly, circles)
    graph_links = None
    if method == "pooled" and (gfa := assembly.graph if graph is None else Source.of(graph)):
        assembly, graph_links = read_graph(gfa, assembly, threads)
    depths = read_coverage(coverage, assembly, columns=columns, rules=rules, threads=threads)
    parts = [assembly.overlaps, depths.links] if given_links is None else given_links
    links = Links.gathered([*parts, graph_links], assembly.names, threads)
    name = safe_name(name or file_stem(assembly.source.name))
    found = find_bins(
        name,
        assembly,
        depths,
        method=method,
        settings=settings,
        medoid_rules=medoid_rules,
        links=links,
        threads=threads,
    )
    return Binning(**vars(found))


def _require_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ParameterError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
