"""The whole run: checks the options, reads the inputs, bins them, and offers to write the result."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from metabat_rs import presets
from metabat_rs.assembly import Assembly, AssemblyInput, read_assembly
from metabat_rs.assembly.circles import read_circles, with_circles
from metabat_rs.assembly.graph import read_graph
from metabat_rs.binning import summary
from metabat_rs.binning.bin_set import BinSet
from metabat_rs.binning.job import find_bins
from metabat_rs.binning.relabelling import named_labels, relabelled, without_bins
from metabat_rs.coverage.reading import CoverageInput, read_coverage
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.errors import ParameterError
from metabat_rs.files.naming import file_stem, safe_name
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.links import Links
from metabat_rs.methods import medoid
from metabat_rs.methods.given import GivenBins
from metabat_rs.results.given import binnings, one_binning, read_listings
from metabat_rs.results.groupings import Grouping
from metabat_rs.results.loading import read_results
from metabat_rs.results.writing import FastaOptions, write_results
from metabat_rs.warning_log import carry, collecting, keeps_warnings, recap

_MAX_BASES = 10**15


class Binning(BinSet):
    """What `bin_contigs` returns. Arrays have one value for each contig, in FASTA order."""

    def summary(self) -> str:
        """A few lines on what was found, or on why nothing was, and the warnings."""
        return "\n".join([summary.describe(self), *recap(self.warnings)])

    def __repr__(self) -> str:
        return summary.one_line(self)

    def with_labels(self, labels: ArrayLike) -> Self:
        """This binning with other bins, and with tables that agree with them.

        `labels` has for each contig the index into `bin_names`, or a bin's name. A greater index or another
        name makes a new bin, and -1 or "" is no bin. Bins keep their names, and are ordered by size again.
        """
        earlier = GivenBins(self.name, self.bin_names, self.labels)
        with collecting() as warnings:
            carry(self.warnings)
            changed = relabelled(self, *named_labels(self, labels), earlier)
        return replace(changed, warnings=tuple(warnings))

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
    bins: Grouping | Iterable[Grouping] | None = None,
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
    keep_variances: bool = True,
    threads: int | None = None,
) -> Binning:
    """Sort contigs into genomes.

    Contigs under `min_contig` are left out. Those under `min_seed_contig` may join a bin but
    cannot start one. Clusters under `min_bin_size` bases are not bins. `circular` names the
    circles that the headers do not state, or a file that does. `medoid_rules` sets the medoid method's
    parameters. Of contigs with the same bases only the first is clustered, and the others follow it.
    `keep_variances=False` frees the variances of depth tables, unless the method or `write` needs them.
    `columns` chooses the samples of depth tables, as for `read_coverage`. `graph` is the assembler's GFA
    file. `links` take the place of those that the overlaps and the coverage give, so `[]` bins without them.
    `bins` are binnings of these contigs, each as for `take_bins`, to be refined together with our own.
    """
    _require_choice("method", method, presets.METHODS)
    _require_choice("preset", preset, presets.PRESETS)
    min_contig, min_seed_contig, min_bin_size = _minimums(method, min_contig, min_seed_contig, min_bin_size)
    if medoid_rules and method != "medoid":
        raise ParameterError(f"the medoid method's parameters do not apply to the {method} method")
    circles = {} if circular is None else read_circles(circular)
    given_links = [links] if isinstance(links, Links) else None if links is None else list(links)
    if not (is_pooled := method == "pooled"):
        for is_given, cause in (
            (any(circles.values()), "makes no use of circular contigs"),
            (graph is not None or any(given_links or ()), "makes no use of links or a graph"),
            (bins is not None, "cannot refine bins"),
        ):
            if is_given:
                raise ParameterError(f"the {method} method {cause}")
    listings = [] if bins is None else read_listings(bins, threads)
    medoid_rules = None if is_pooled else (medoid_rules or medoid.MedoidRules()).loaded()

    finds_overlaps = is_pooled and given_links is None
    features = {"tnf": not is_pooled, "codon_words": is_pooled, "markers": True, "overlaps": finds_overlaps}
    assembly = read_assembly(contigs, min_length=min_contig, threads=threads, **features)
    assembly = with_circles(assembly, circles)
    given = [binning for listing in listings for binning in binnings(listing, assembly, threads)]
    graph_links = None
    if is_pooled and (gfa := assembly.graph if graph is None else Source.of(graph)):
        assembly, graph_links = read_graph(gfa, assembly, threads)
    depths = read_coverage(coverage, assembly, columns=columns, rules=rules, threads=threads)
    if is_pooled and not (keep_variances or any(sample.computed for sample in depths.samples)):
        depths = replace(depths, known_variance=None)

    parts = [depths.links] if given_links is None else given_links
    links = Links.gathered([*parts, graph_links], assembly.names, threads)
    if finds_overlaps:
        overlaps = assembly.overlaps_near(min_contig, links, threads)
        links = Links.gathered([overlaps, links], assembly.names, threads)
    found = find_bins(
        _run_name(name, assembly),
        assembly,
        depths,
        method=method,
        settings={"preset": preset, "min_seed_contig": min_seed_contig, "min_bin_size": min_bin_size},
        medoid_rules=medoid_rules,
        links=links,
        given=given,
        threads=threads,
    )
    return Binning(**vars(found))


@keeps_warnings
def take_bins(
    contigs: AssemblyInput,
    coverage: CoverageInput = None,
    *,
    bins: Grouping,
    circular: StrPath | Iterable[str] | None = None,
    name: str | None = None,
    columns: str | Iterable[str | int] | None = None,
    rules: DepthRules | None = None,
    threads: int | None = None,
) -> Binning:
    """Give any binning our grades, abundances and report. No contig moves, and the bins keep their names.

    `bins` is a folder of FASTA files, a results folder, a table of contig and bin, a CAMI file,
    a `Binning`, or a mapping of contigs to bins. The other arguments are those of `bin_contigs`.
    """
    circles = {} if circular is None else read_circles(circular)
    [listing] = read_listings([bins], threads)
    read = partial(read_assembly, tnf=True, markers=True, threads=threads)
    assembly = read(contigs, min_length=presets.MIN_CONTIG["pooled"])
    given = one_binning(listing, assembly, threads)
    # Every binned contig counts towards the grade, however short.
    shortest = int(assembly.lengths[given.labels >= 0].min(initial=assembly.min_length))
    assembly = with_circles(read(assembly, min_length=shortest), circles)
    depths = read_coverage(coverage, assembly, columns=columns, rules=rules, threads=threads)
    settings = {"method": presets.AS_GIVEN, "min_contig": shortest, "min_bin_size": 0}
    empty = without_bins(_run_name(name, assembly), assembly, depths, settings, threads)
    return Binning(**vars(relabelled(empty, given.labels, given.names, given)))


@keeps_warnings
def load_results(
    folder: StrPath,
    contigs: AssemblyInput | None = None,
    coverage: CoverageInput = None,
    *,
    threads: int | None = None,
) -> Binning:
    """The binning that was written into `folder`.

    The assembly and the depth tables are read again from where the run had them.
    Give `contigs` or `coverage` if they have moved, or were not files.
    """
    return Binning(**vars(read_results(Path(folder), contigs, coverage, threads)))


def _minimums(method: str, contig: int | None, seed_contig: int | None, bin_size: int) -> list[int]:
    """The same three lengths in whole bases, with the method's default in place of None."""
    contig = presets.MIN_CONTIG[method] if contig is None else contig
    minimums = contig, contig if seed_contig is None else seed_contig, bin_size
    if not all(0 <= bases <= _MAX_BASES for bases in minimums):
        raise ParameterError("the minimum contig length and bin size cannot be negative, or over 10^15")
    return [math.ceil(bases) for bases in minimums]


def _run_name(name: str | None, assembly: Assembly) -> str:
    return safe_name(name or file_stem(assembly.source.name))


def _require_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ParameterError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
