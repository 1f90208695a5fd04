"""Binnings whose labels come from the user, with every other array made to agree."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from metabat_rs.arrays import Labels
from metabat_rs.assembly import Assembly
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.history import history
from metabat_rs.binning.job import set_aside
from metabat_rs.coverage import Coverage
from metabat_rs.errors import ParameterError
from metabat_rs.files.naming import safe_bin_names
from metabat_rs.labels import number_by_size, require_bin_numbers
from metabat_rs.methods.assignment import Reason
from metabat_rs.methods.duplicates import merge_depths
from metabat_rs.methods.given import GivenBins

log = logging.getLogger(__name__)

_Set = TypeVar("_Set", bound=BinSet)


def without_bins(
    name: str, assembly: Assembly, coverage: Coverage, settings: dict[str, Any], threads: int | None
) -> BinSet:
    merged, none = merge_depths(assembly, coverage), np.full(len(assembly), -1, np.int32)
    reasons = set_aside(assembly, merged)[assembly.originals]
    reasons[reasons == Reason.BINNED] = Reason.LEFT_OUT
    unknown = np.full(len(assembly), np.nan, np.float32)
    return BinSet(
        name,
        assembly,
        coverage,
        none,
        none,
        unknown,
        reasons,
        settings,
        merged_coverage=merged,
        threads=threads,
    )


def named_labels(binning: BinSet, labels: ArrayLike) -> tuple[Labels, list[str]]:
    """From a number or a bin's name for each contig. A number past the last bin gets a name after it."""
    given = np.asarray(labels)
    if given.shape != binning.labels.shape or (given.size and given.dtype.kind not in "iuOU"):
        raise ParameterError("labels must hold one whole number, or one bin's name, for each contig")
    if given.dtype.kind in "iu":
        require_bin_numbers(given)
        numbers, names = np.maximum(given.astype(np.int64), -1).astype(np.int32), binning.bin_names
        return numbers, names + [
            binning.numbered_name(n) for n in range(len(names), numbers.max(initial=-1) + 1)
        ]
    # None and NaN are what data frames have for missing text.
    texts = ["" if text is None or text != text else str(text) for text in given.tolist()]
    places = {text: place for place, text in enumerate(dict.fromkeys(["", *texts]), -1)}
    return np.array([places[text] for text in texts], np.int32), list(places)[1:]


def relabelled(binning: _Set, labels: Labels, names: Sequence[str], origin: GivenBins) -> _Set:
    """`labels` index `names`. Empty bins go, and the others keep their names and are ordered by size."""
    lengths = binning.assembly.lengths
    members = np.bincount(labels + 1, minlength=len(names) + 1)[1:]
    order = np.argsort(-np.bincount(labels + 1, lengths, len(names) + 1)[1:], kind="stable")
    order = order[members[order] > 0]
    numbers = np.full(len(names) + 1, -1, np.int32)
    numbers[order] = np.arange(len(order))
    labels, kept_names = numbers[labels], _safe([names[at] for at in order.tolist()])
    now, before = (np.array([*texts, ""], object) for texts in (kept_names, binning.bin_names))
    has_stayed = now[labels] == before[binning.labels]
    small = number_by_size(np.where(has_stayed & (labels < 0), binning.clusters, -1), lengths)[0]
    moved = np.where(labels >= 0, np.uint8(Reason.BINNED), np.uint8(Reason.LEFT_OUT))
    return replace(
        binning,
        labels=labels,
        clusters=np.where(small >= 0, small + len(order), labels),
        confidence=np.where(has_stayed, binning.confidence, np.float32("nan")),
        reasons=np.where(has_stayed, binning.reasons, moved),
        groups=None if binning.groups is None else np.where(has_stayed, binning.groups, np.int32(-1)),
        given_names=tuple(kept_names),
        history=history(labels, lengths, [origin]),
    )


def _safe(names: list[str]) -> list[str]:
    safe = safe_bin_names(names)
    if changed := [(given, name) for given, name in zip(names, safe, strict=True) if given != name]:
        message = "%s bins are renamed so that files and other tools take them, such as %.80r to %s"
        log.warning(message, f"{len(changed):,}", *changed[0])
    return safe
