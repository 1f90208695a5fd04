"""What a run found, in counts and in words."""

from typing import Any, NamedTuple

import numpy as np

from metabat_rs.binning.bin_set import BinSet
from metabat_rs.methods.assignment import Reason
from metabat_rs.quality import GRADES

# Each reason as the end of "contigs that are ...", and what to do about it.
_EXPLANATIONS = {
    Reason.TOO_SHORT: ("shorter than {min_contig:,} bases", "lower {min_contig}"),
    Reason.NO_SEQUENCE: ("mostly N or other unknown letters", "check the assembly"),
    Reason.NO_COVERAGE: ("missing from the coverage", "check that the coverage is of this assembly"),
    Reason.LOW_DEPTH: ("too shallow", "add samples, or give no coverage to bin by composition alone"),
    Reason.NO_MATCH: (
        "unlike any bin",
        "try {very_sensitive}, a lower {min_bin_size}, or more samples",
    ),
    Reason.AMBIGUOUS: ("too uncertain to place", "try {very_sensitive}, or more samples"),
    Reason.SMALL_BIN: ("in clusters under {min_bin_size:,} bases", "lower {min_bin_size}"),
    Reason.LEFT_OUT: ("in none of the given bins", "run refine without --as-given"),
}
_UNJUDGED = {"no_markers": "without markers", "eukaryote": "eukaryotic"}


class Terms(NamedTuple):
    """What a command calls the options and files that advice names."""

    min_contig: str = "--min-contig"
    min_bin_size: str = "--min-bin-size"
    very_sensitive: str = "--preset very-sensitive"
    small_clusters: str | None = "small_clusters.tsv"


_OUR_TERMS = Terms()


def counts(binning: BinSet) -> dict[str, Any]:
    grades = binning.bins["grade"].tolist()
    contigs = np.bincount(binning.reasons, minlength=len(Reason)).tolist()
    bases = np.bincount(binning.reasons, binning.assembly.lengths, len(Reason)).astype(np.int64).tolist()
    return {
        "contigs": sum(contigs),
        "bases": sum(bases),
        "samples": len(binning.coverage.samples),
        "bins": len(grades),
        **{grade: grades.count(grade) for grade in GRADES},
        "binned_contigs": contigs[Reason.BINNED],
        "binned_bases": bases[Reason.BINNED],
        "unbinned": {
            reason.name.lower(): {"contigs": contigs[reason], "bases": bases[reason]}
            for reason in _EXPLANATIONS
        },
    }


def explain(reason: Reason, binning: BinSet, terms: Terms = _OUR_TERMS) -> tuple[str, str]:
    """What such contigs are, and what would bin more of them."""
    what, advice = _EXPLANATIONS[reason]
    return what.format_map(binning.settings), advice.format_map(terms._asdict())


def no_bins_reason(binning: BinSet, terms: Terms = _OUR_TERMS) -> str | None:
    """The main cause, and the option to change; None if there are bins."""
    lengths = binning.assembly.lengths
    if (binning.labels >= 0).any():
        return None
    if not lengths.any():
        return "the assembly is empty"
    bases = np.bincount(binning.reasons, lengths, len(Reason))
    largest_cluster = int(lengths[binning.clusters == 0].sum())
    reason = Reason(int(bases.argmax()))
    what, advice = explain(reason, binning, terms)
    text = f"{bases[reason] / bases.sum():.0%} of the bases lie in contigs that are {what}"
    if reason == Reason.TOO_SHORT:
        text += f" (the longest contig has {lengths.max():,})"
    elif reason != Reason.SMALL_BIN and lengths.sum() < binning.settings["min_bin_size"]:
        whole = (
            f"the assembly has {lengths.sum():,} bases and a bin needs {binning.settings['min_bin_size']:,}"
        )
        return f"{whole} ({terms.min_bin_size}); {text}"
    if largest_cluster:
        see = f"; see {terms.small_clusters}" if terms.small_clusters else ""
        text += f" (the largest cluster has {largest_cluster:,} bases{see})"
    return f"{text}; {advice}"


def describe(binning: BinSet, terms: Terms = _OUR_TERMS) -> str:
    """A few lines for the end of a run."""
    if reason := no_bins_reason(binning, terms):
        return f"No bins: {reason}."
    found = counts(binning)
    grades = [f"{found[grade]:,} {grade.replace('_', '-')}" for grade in GRADES if grade not in _UNJUDGED]
    grades += [f"{found[grade]:,} {words}" for grade, words in _UNJUDGED.items() if found[grade]]
    lines = [
        f"{plural(found['bins'], 'bin')}: {', '.join(grades)} (judged by marker genes and duplication)",
        f"Binned {format_bases(found['binned_bases'])} of {format_bases(found['bases'])}"
        f" ({found['binned_bases'] / found['bases']:.1%}),"
        f" in {found['binned_contigs']:,} of {plural(found['contigs'], 'contig')}",
    ]
    if binning.groups is not None and (is_grouped := binning.groups >= 0).any():
        lines.append(
            f"{plural(int(binning.groups.max()) + 1, 'group')} of relatives could not be separated"
            f" ({format_bases(binning.assembly.lengths[is_grouped].sum())}); more samples would help"
        )
    bins = binning.bins
    if len(oversized := bins["bin"][bins["oversized"] & (bins["grade"] != "eukaryote")]):
        shown = ", ".join(oversized[:3]) + (f" and {len(oversized) - 3:,} more" if len(oversized) > 3 else "")
        lines.append(f"Implausibly large, so eukaryotic or mixed: {shown}")
    return "\n".join(lines)


def one_line(binning: BinSet) -> str:
    lengths, binned = binning.assembly.lengths, binning.labels >= 0
    contigs = f"{binned.sum():,} of {plural(len(lengths), 'contig')}"
    bases = f"{format_bases(lengths[binned].sum())} of {format_bases(lengths.sum())}"
    return f"<Binning {binning.name!r}: {plural(len(binning.bin_names), 'bin')}, {contigs}, {bases}>"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_bases(bases: int) -> str:
    for unit, size in (("Gb", 1e9), ("Mb", 1e6), ("kb", 1e3)):
        if bases >= size:
            return f"{bases / size:.1f} {unit}"
    return f"{bases} bp"
