"""Runs a method on the usable contigs, and numbers its clusters as bins."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metabat_rs.arrays import Codes, Counts
from metabat_rs.assembly import Assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.history import history
from metabat_rs.coverage import Coverage
from metabat_rs.coverage.reading import read_coverage
from metabat_rs.labels import number_by_size
from metabat_rs.links import Links
from metabat_rs.methods import medoid, pooled
from metabat_rs.methods.assignment import Assignment, Reason
from metabat_rs.methods.duplicates import merge_depths, merge_links, restore_dropped_depths
from metabat_rs.methods.given import GivenBins
from metabat_rs.methods.screening import require_depth_units, screen

log = logging.getLogger(__name__)


def find_bins(
    name: str,
    assembly: Assembly,
    given_depths: Coverage,
    *,
    method: str,
    settings: dict[str, Any],
    medoid_rules: medoid.MedoidRules | None,
    links: Links,
    given: Sequence[GivenBins],
    threads: int | None,
) -> BinSet:
    """`assembly` has the method's features. `settings` are the keywords that every method takes.

    The pooled method refines the `given` bins, if there are any.
    """
    parameters: dict[str, Any] = medoid_rules.in_force(settings["preset"]) if medoid_rules else {}
    is_circular = np.zeros(len(assembly), np.bool_)
    is_circular[assembly.originals[assembly.circular]] = True
    if is_circular.any() and method == "pooled":
        parameters = {"circular_contigs": int(assembly.circular.sum())}
    if given:
        parameters["refined"] = ", ".join(dict.fromkeys(one.source for one in given))
    if method == "medoid":
        require_depth_units(given_depths)
    # Only the medoid method reads variances. They are estimated before those of copies are added up.
    depths = replace(given_depths, known_variance=given_depths.variance if method == "medoid" else None)

    def assign(depths: Coverage, rows: Counts) -> Assignment:
        informative = screen(assembly, depths, rows)
        if depths.samples and not informative.samples:
            log.warning("no sample is of use, so the contigs are binned as if no coverage was given")
            informative = screen(assembly, read_coverage(None, assembly, threads=threads), rows)
        if method == "medoid":
            return medoid.assign(assembly, informative, rows, rules=medoid_rules, threads=threads, **settings)
        sizes = {key: value for key, value in settings.items() if key != "preset"}
        found = pooled.cluster(
            assembly,
            informative,
            rows,
            circular=is_circular,
            links=followed,
            given=[one.labels for one in given],
            threads=threads,
            **sizes,
        )
        _log_standings(given, found)
        return pooled.select(found, assembly, settings["preset"], threads)

    depths = merge_depths(assembly, depths)
    reasons = set_aside(assembly, depths)
    usable = np.flatnonzero(reasons == Reason.BINNED)
    followed = None
    if method == "pooled":
        followed = merge_links(assembly, links).followed(usable, threads)
        log.info("links between the contigs to be binned: %s", followed.describe())
    depths = restore_dropped_depths(assembly, depths, usable, assign, threads)
    assignment = assign(depths, usable)

    clusters = np.full(len(assembly), -1, np.int32)
    confidence = np.full(len(assembly), np.nan, np.float32)
    clusters[usable], sizes = number_by_size(assignment.clusters, assembly.lengths[usable])
    labels = np.where(clusters < np.count_nonzero(sizes >= settings["min_bin_size"]), clusters, np.int32(-1))
    confidence[usable] = assignment.confidence
    reasons[usable] = assignment.reasons
    reasons[clusters >= 0] = Reason.SMALL_BIN
    reasons[labels >= 0] = Reason.BINNED
    composition = None
    if assignment.composition is not None:
        composition = np.full((len(assembly), 2), np.nan, np.float32)
        composition[usable] = assignment.composition
    groups = np.full(len(assembly), -1, np.int32)
    if assignment.groups is not None:
        numbers, sizes = number_by_size(assignment.groups, assembly.lengths[usable])
        groups[usable] = np.where(numbers < np.count_nonzero(sizes >= settings["min_bin_size"]), numbers, -1)
    if (copies := assembly.copies).size:
        for values in labels, clusters, confidence, reasons, composition, groups:
            if values is not None:
                values[copies] = values[assembly.originals[copies]]
        labels = number_by_size(labels, assembly.lengths)[0]
        clusters = np.where(labels >= 0, labels, clusters)
    _log_reasons(reasons, assembly.lengths)
    return BinSet(
        name=name,
        assembly=assembly,
        coverage=given_depths,
        labels=labels,
        clusters=clusters,
        confidence=confidence,
        reasons=reasons,
        settings={"method": method, "min_contig": assembly.min_length, **settings, **parameters},
        composition=composition,
        merged_coverage=depths if assembly.copies.size else None,
        links=followed,
        groups=groups,
        history=history(labels, assembly.lengths, given) if given else None,
        threads=threads,
    )


def set_aside(assembly: Assembly, coverage: Coverage) -> Codes:
    """The reasons that hold before any method runs."""
    reasons = np.full(len(assembly), Reason.BINNED, np.uint8)
    reasons[coverage.missing] = Reason.NO_COVERAGE
    reasons[4 * assembly.known_bases <= assembly.lengths] = Reason.NO_SEQUENCE
    reasons[assembly.lengths < assembly.min_length] = Reason.TOO_SHORT
    return reasons


def _log_standings(given: Sequence[GivenBins], found: pooled.Clustering) -> None:
    for one, (faults, authority) in zip(given, found.standings, strict=True):
        if not one.names:
            continue
        role = "they count for more than our own" if authority else "they serve as proposals"
        log.info("%s: about %.0f%% of its bins have a plain fault; %s", one.source, 100 * faults, role)


def _log_reasons(reasons: Codes, lengths: Counts) -> None:
    counts, bases = np.bincount(reasons), np.bincount(reasons, lengths)
    for reason in map(Reason, np.flatnonzero(counts).tolist()):
        what = reason.name.lower() if reason == Reason.BINNED else f"set aside, {reason.name.lower()}"
        log.info("%s: %s contigs, %s bases", what, f"{counts[reason]:,}", f"{bases[reason]:,.0f}")
