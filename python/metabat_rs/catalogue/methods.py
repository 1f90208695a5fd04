"""Says how a catalogue was made, in a paragraph for a paper."""

from collections.abc import Iterable
from typing import Any

from metabat_rs import _core, presets
from metabat_rs.binning.summary import plural
from metabat_rs.catalogue.clusters import Clusters
from metabat_rs.catalogue.tables import Catalogue
from metabat_rs.results.folder import read_record

_SKANI = "skani 0.4 (Shaw and Yu 2023, Nature Methods, doi:10.1038/s41592-023-02018-3)"


def paragraph(clusters: Clusters, catalogue: Catalogue) -> str:
    rules, program = clusters.rules, f"metabat-rs {_core.__version__}"
    source = "with CheckM2" if clusters.is_from_checkm2 else f"from single-copy marker genes with {program}"
    folders = dict.fromkeys(one.path.parent for one in clusters.bins)
    sentences = [
        *_binning(read_record(folder.parent) for folder in folders if folder.name == "bins"),
        f"The completeness and contamination of {plural(len(clusters.bins), 'bin')} were estimated {source}.",
        "Bins were ranked by quality grade, and then by completeness"
        f" - {presets.CONTAMINATION_WEIGHT:g} x contamination + {presets.N50_WEIGHT:g} x log10(N50),"
        f" with {presets.CIRCLE_BONUS:g} added if all contigs were circular.",
        f"In that order they were dereplicated with {program} at {rules.ani:g}% average nucleotide identity"
        f" (ANI) over at least {rules.min_aligned:g}% of the smaller genome.",
        f"ANI and aligned fractions were estimated with {_SKANI}, using its default settings.",
    ]
    limits = [f"at least {rules.min_completeness:g}% complete"] if rules.min_completeness else []
    if rules.max_contamination is not None:
        limits.append(f"at most {rules.max_contamination:g}% contaminated")
    if limits:
        sentences.append(f"Representatives had to be {' and '.join(limits)}.")
    sentences.append(f"The result was {catalogue.summary().partition(' from ')[0]}.")
    if catalogue.taxonomy is not None:
        sentences.append("Taxonomy was assigned with GTDB-Tk.")
    if catalogue.samples is not None:
        identity = min(rules.ani, presets.HIGHEST_READ_IDENTITY)
        sentences += [
            f"The reads of {plural(catalogue.samples.height, 'sample')} were placed on all representatives"
            f" at once with {program}, each at its best match.",
            f"A genome was called present if reads of at least {identity:g}% identity (less the sequencing"
            " errors of long reads) covered at least 5% of it and at least 60% of what was expected at its"
            f" depth, and if its identity to short reads averaged at least {identity:g}% over 1 kb windows.",
            "It needed 50% cover if over 30% of its reads also matched a deeper genome.",
            "Reads on an absent genome went to their next best match if that was present and reached"
            " that identity.",
            "Depth is a mean without outliers over the regions where the reads differed least, and relative"
            " abundance is a genome's share of the summed depths times the share of the reads that lay on"
            " present genomes.",
        ]
    return " ".join(sentences)


def _binning(records: Iterable[dict[str, Any] | None]) -> list[str]:
    """A sentence for each way in which our own results among the bins were made."""
    runs: dict[str, list[int]] = {}
    for record in filter(None, records):
        if (settings := record["settings"])["method"] == presets.AS_GIVEN:
            continue
        how = (
            f"metabat-rs {record['version']} (method {settings['method']}, preset {settings['preset']},"
            f" contigs of at least {settings['min_contig']:,} bp,"
            f" bins of at least {settings['min_bin_size']:,} bp)"
        )
        runs.setdefault(how, []).append(record["counts"]["samples"])
    sentences = []
    for how, samples in runs.items():
        what = "One assembly was" if len(samples) == 1 else f"{len(samples):,} assemblies were each"
        fewest = f"{min(samples):,} to " * (min(samples) < max(samples))
        sentences.append(
            f"{what} binned with {how}, using the depths of {fewest}{plural(max(samples), 'sample')}."
        )
    return sentences
