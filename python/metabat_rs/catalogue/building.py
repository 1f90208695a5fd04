"""A catalogue from its inputs to its folder."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from metabat_rs import _core
from metabat_rs.assembly import read_assembly
from metabat_rs.catalogue.bins import BinFile, find_bins
from metabat_rs.catalogue.clusters import Clusters, cluster
from metabat_rs.catalogue.methods import paragraph
from metabat_rs.catalogue.report import write_report
from metabat_rs.catalogue.rules import CatalogueRules
from metabat_rs.catalogue.tables import MEASURES, Catalogue, tabulate
from metabat_rs.catalogue.taxonomy import read_classifications
from metabat_rs.coverage.genomes import Profile, quantify
from metabat_rs.coverage.reads import BYTES_PER_BASE, Reads, as_samples, check_files
from metabat_rs.files.sources import StrPath, path_list
from metabat_rs.files.table import write_tsv
from metabat_rs.results.folder import Layout, ResultsFolder, replacing
from metabat_rs.warning_log import collecting

log = logging.getLogger(__name__)

LAYOUT = Layout("catalogue.json", ".metabat-rs-catalogue", "genomes")
_SCHEMA = 1
_TABLES = ("members", "genomes", "taxonomy", "samples", *MEASURES)
_CONTIGS, _REPORT, _METHODS = "contig2genome.tsv", "report.html", "methods.txt"
_GENOMES_FOR_MATES = 20
"""Among so many of the best genomes, the largest serves to recognise mates that were given apart."""


@dataclass(frozen=True)
class Findings:
    """What a catalogue's folder is written from."""

    clusters: Clusters
    profiles: Sequence[Profile]
    warnings: Iterable[str]
    """It is read last, so that it may still grow."""
    lineages: Mapping[str, str] | None = None
    failures: Mapping[str, str] = field(default_factory=dict)


def build_catalogue(
    bins: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    reads: Reads | Iterable[Reads] = (),
    rules: CatalogueRules | None = None,
    gzip: bool = False,
    report: bool = True,
    threads: int | None = None,
) -> Catalogue:
    """Dereplicate bins, quantify the genomes that remain in each sample of `reads`, and write it to `out`.

    `bins` are FASTA files, folders of them, results folders, or a cohort's folder.
    """
    rules = rules or CatalogueRules()
    samples = [reads] if isinstance(reads, Reads) else list(reads)
    with collecting() as warnings:
        files = find_bins(path_list(bins))
        check_files(samples, rereading=False)
        lineages = read_classifications(rules.gtdbtk_files)
        inputs = [*rules.files, *(file for sample in samples for file in sample.files)]
        with catalogue_folder(out, files, inputs) as folder:
            clusters = cluster(files, rules, threads)
            findings = Findings(clusters, _profiles(clusters, samples, threads), warnings, lineages)
            return write_catalogue(findings, folder, gzip=gzip, report=report, threads=threads)


@contextmanager
def catalogue_folder(
    out: StrPath, bins: Sequence[BinFile], inputs: Sequence[StrPath] = ()
) -> Iterator[ResultsFolder]:
    """Refuses at once a folder where another's file is in the way."""
    with replacing(out, [*inputs, *(one.path for one in bins)], LAYOUT) as folder:
        for name in *(f"{table}.tsv" for table in _TABLES), _CONTIGS, _REPORT, _METHODS, LAYOUT.record:
            folder.require_free(name)
        yield folder


def _profiles(clusters: Clusters, samples: list[Reads], threads: int | None) -> list[Profile]:
    paths = [one.path for one in clusters.genomes]
    if not (paths and samples):
        return []
    best = [read_assembly(path, threads=threads) for path in paths[:_GENOMES_FOR_MATES]]
    samples = list(as_samples(dict(enumerate(samples)), best, threads).values())
    memory = BYTES_PER_BASE * clusters.bases / 1e9
    log.info("placing reads on %s genomes, in up to %.1f GB of memory", f"{len(paths):,}", memory + 0.1)
    return quantify(paths, samples, clusters.rules.ani, threads)


def write_catalogue(
    findings: Findings, folder: ResultsFolder, *, gzip: bool, report: bool, threads: int | None
) -> Catalogue:
    clusters = findings.clusters
    if not clusters.genomes:
        cause = "no bin passes the limits on quality" if clusters.bins else "there are no bins"
        log.warning("the catalogue is empty, since %s", cause)
    catalogue = tabulate(clusters, findings.profiles, findings.lineages)
    _write_genomes(clusters.genomes, folder, gzip, threads)
    catalogue = replace(catalogue, methods=paragraph(clusters, catalogue), warnings=tuple(findings.warnings))
    for name in _TABLES:
        if (table := getattr(catalogue, name)) is not None:
            write_tsv(table, folder.file(f"{name}.tsv"))
    folder.file(_METHODS).write_text(catalogue.methods + "\n")
    if report:
        write_report(catalogue, clusters, findings.failures, folder.file(_REPORT))
    folder.record |= {
        "version": _core.__version__,
        "schema": _SCHEMA,
        "settings": clusters.rules.thresholds,
        "quality_source": "CheckM2" if clusters.is_from_checkm2 else "metabat-rs estimate",
        "summary": catalogue.summary(),
        "failures": dict(findings.failures),
        "warnings": catalogue.warnings,
    }
    return catalogue


def _write_genomes(
    genomes: Sequence[BinFile], folder: ResultsFolder, gzip: bool, threads: int | None
) -> None:
    with folder.file(_CONTIGS).open("w", encoding="utf-8") as table:
        for one in genomes:
            contigs, prefix = read_assembly(one.path, threads=threads), f"{one.name}__"
            draft = folder.file(f"{LAYOUT.sequences}/{one.name}.fa{'.gz' * gzip}")
            groups = np.zeros(len(contigs), np.int32)
            contigs.write_fasta(groups, [draft], gzip=gzip, prefix=prefix, threads=threads)
            table.writelines(f"{prefix}{name}\t{one.name}\n" for name in contigs.names)
