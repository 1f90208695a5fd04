"""The whole job: from contigs and coverage to bins."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from metabat_rs import presets
from metabat_rs.methods import medoid, pooled
from metabat_rs.arrays import Codes, Counts, Floats, Labels
from metabat_rs.assembly import Assembly, Contigs, read_assembly
from metabat_rs.methods.assignment import Assignment, Reason, number_by_size, require_bin_numbers
from metabat_rs.assembly.circles import read_circles, with_circles
from metabat_rs.coverage import Coverage
from metabat_rs.coverage.reading import CoverageInput, read_coverage
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.methods.duplicates import merge_depths, restore_dropped_depths
from metabat_rs.errors import ParameterError
from metabat_rs.files.naming import file_stem, safe_name
from metabat_rs.binning import summary
from metabat_rs.results.writing import FastaOptions, write_results
from metabat_rs.files.table import Table
from metabat_rs.binning.tables import Tables
from metabat_rs.methods.screening import require_depth_units, screen
from metabat_rs.files.sources import StrPath
from metabat_rs.warning_log import keeps_warnings, recap

log = logging.getLogger(__name__)

_MAX_BASES = 10**15


@dataclass(frozen=True, eq=False, repr=False)
class Binning:
    """Arrays have one value for each contig, in FASTA order."""

    name: str
    assembly: Assembly
    coverage: Coverage
    labels: Labels
    """Bins are numbered from 0 by falling size; -1 is unbinned."""
    clusters: Labels
    """`labels`, with the numbering carried on through the clusters under the minimum bin size."""
    confidence: Floats
    reasons: Codes
    """A `Reason` for each contig."""
    settings: dict[str, Any]
    composition: Floats | None = None
    """The pooled method's two leading axes of composition; NaN for contigs that it never saw."""
    warnings: tuple[str, ...] = ()
    """Those of the call, and of a `Coverage` or an `Assembly` that it was given."""
    merged_coverage: Coverage | None = None
    """`coverage` as the method took it, with the depths of a contig's copies gathered on the first."""

    def __post_init__(self) -> None:
        require_bin_numbers(self.labels)
        require_bin_numbers(self.clusters)

    @property
    def bin_names(self) -> list[str]:
        return [f"{self.name}_bin_{label + 1:03}" for label in range(self.labels.max(initial=-1) + 1)]

    @cached_property
    def tables(self) -> Tables:
        return Tables(self)

    @property
    def bins(self) -> Table:
        """A row for each bin, as in `bins.tsv`."""
        return self.tables.bins

    @property
    def contigs(self) -> Table:
        """A row for each contig, as in `contigs.tsv`."""
        return self.tables.contigs

    @property
    def abundance(self) -> Table:
        """Bins by samples, as in `abundance.tsv`."""
        return self.tables.abundance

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
    contigs: Contigs,
    coverage: CoverageInput = None,
    *,
    method: str = presets.DEFAULT_METHOD,
    preset: str = presets.DEFAULT_PRESET,
    min_contig: int | None = None,
    min_seed_contig: int | None = None,
    min_bin_size: int = presets.MIN_BIN_SIZE,
    circular: StrPath | Iterable[str] | None = None,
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
    `columns` chooses the samples of depth tables, as for `read_coverage`.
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
    medoid_rules = (medoid_rules or medoid.MedoidRules()).loaded() if method == "medoid" else None
    parameters = medoid_rules.in_force(preset) if medoid_rules else {}

    features = {"tnf": method == "medoid", "codon_words": method == "pooled", "markers": True}
    assembly = read_assembly(contigs, min_length=min_contig, threads=threads, **features)
    assembly = with_circles(assembly, circles)
    is_circular = np.zeros(len(assembly), np.bool_)
    is_circular[assembly.originals[assembly.circular]] = True
    if is_circular.any() and method == "pooled":
        parameters = {"circular_contigs": int(assembly.circular.sum())}
    given_depths = read_coverage(coverage, assembly, columns=columns, rules=rules, threads=threads)
    if method == "medoid":
        require_depth_units(given_depths)

    def assign(depths: Coverage, rows: Counts) -> Assignment:
        informative = screen(assembly, depths, rows)
        if depths.samples and not informative.samples:
            log.warning("no sample is of use, so the contigs are binned as if no coverage was given")
            informative = screen(assembly, read_coverage(None, assembly, threads=threads), rows)
        if method == "medoid":
            return medoid.assign(assembly, informative, rows, rules=medoid_rules, threads=threads, **settings)
        return pooled.assign(assembly, informative, rows, circular=is_circular, threads=threads, **settings)

    depths = merge_depths(assembly, given_depths)
    reasons = _set_aside(assembly, depths)
    usable = np.flatnonzero(reasons == Reason.BINNED)
    depths = restore_dropped_depths(assembly, depths, usable, assign, threads)
    assignment = assign(depths, usable)

    clusters = np.full(len(assembly), -1, np.int32)
    confidence = np.full(len(assembly), np.nan, np.float32)
    clusters[usable], sizes = number_by_size(assignment.clusters, assembly.lengths[usable])
    labels = np.where(clusters < np.count_nonzero(sizes >= min_bin_size), clusters, np.int32(-1))
    confidence[usable] = assignment.confidence
    reasons[usable] = assignment.reasons
    reasons[clusters >= 0] = Reason.SMALL_BIN
    reasons[labels >= 0] = Reason.BINNED
    composition = None
    if assignment.composition is not None:
        composition = np.full((len(assembly), 2), np.nan, np.float32)
        composition[usable] = assignment.composition
    if (copies := assembly.copies).size:
        for values in labels, clusters, confidence, reasons, composition:
            if values is not None:
                values[copies] = values[assembly.originals[copies]]
        labels = number_by_size(labels, assembly.lengths)[0]
        clusters = np.where(labels >= 0, labels, clusters)
    _log_reasons(reasons, assembly.lengths)
    return Binning(
        name=safe_name(name or file_stem(assembly.source.name)),
        assembly=assembly,
        coverage=given_depths,
        labels=labels,
        clusters=clusters,
        confidence=confidence,
        reasons=reasons,
        settings={"method": method, "min_contig": min_contig, **settings, **parameters},
        composition=composition,
        merged_coverage=depths,
    )


def _require_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ParameterError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")


def _set_aside(assembly: Assembly, coverage: Coverage) -> Codes:
    """The reasons that hold before any method runs."""
    reasons = np.full(len(assembly), Reason.BINNED, np.uint8)
    reasons[coverage.missing] = Reason.NO_COVERAGE
    reasons[4 * assembly.known_bases <= assembly.lengths] = Reason.NO_SEQUENCE
    reasons[assembly.lengths < assembly.min_length] = Reason.TOO_SHORT
    return reasons


def _log_reasons(reasons: Codes, lengths: Counts) -> None:
    counts, bases = np.bincount(reasons), np.bincount(reasons, lengths)
    for reason in map(Reason, np.flatnonzero(counts).tolist()):
        what = reason.name.lower() if reason == Reason.BINNED else f"set aside, {reason.name.lower()}"
        log.info("%s: %s contigs, %s bases", what, f"{counts[reason]:,}", f"{bases[reason]:,.0f}")
