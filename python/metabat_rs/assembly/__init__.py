"""An assembly's contigs and the features taken from them in one pass."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.arrays import Codes, Counts, Doubles, Flags, Floats, Labels
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.fasta import write_groups
from metabat_rs.files.formats import sequence_format
from metabat_rs.files.sources import Source, StrPath, new_spool
from metabat_rs.jobs import Job
from metabat_rs.links import Links
from metabat_rs.warning_log import carry, keeps_warnings

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Assembly:
    """Contigs in FASTA order. The letters stay in `source`, which is read again to write bins."""

    source: Source
    names: list[str]
    lengths: Counts
    known_bases: Counts
    """How many of each contig's letters are A, C, G or T."""
    gc_bases: Counts
    header_depths: Floats
    """The depth that the assembler wrote in each header; NaN where there is none."""
    circular: Flags
    """The contigs that their headers, or the `circular` argument of `bin_contigs`, call circles."""
    originals: Labels
    """The first contig that has each one's bases, on either strand: itself, unless it is a copy."""
    flipped: Flags
    """Differs between a copy and its original if they are on opposite strands."""
    digests: NDArray[np.uint64]
    """Of the bases of each contig in `rows`, whatever their strand, case and lines."""
    checksums: NDArray[np.uint64]
    """Of each contig's text, to notice a file that has changed."""
    min_length: int
    """Shorter contigs have no features."""
    tnf: Floats | None = None
    """One row of 136 for each contig in `rows`."""
    codon_words: Codes | None = None
    """For the same contigs, scaled roots of the frequencies of 512 tetramers in the reading frame."""
    word_contrasts: NDArray[np.int16] | None = None
    """A sample of how `codon_words` differ between two pieces of one contig."""
    marker_hits: NDArray[Any] | None = None
    tips: Codes | None = None
    """The packed bases at both ends of each contig, however short, in which overlaps are found."""
    graph: Source | None = None
    """The GFA file whose segments the contigs are, if they were given so."""
    homology_seeds: NDArray[np.uint32] | None = None
    """Taken with the markers: hashes by which homologous stretches are found, for the contigs in `rows`."""
    homology_ends: Counts | None = None
    """Where each of those contigs' seeds end."""
    warnings: tuple[str, ...] = ()
    """Those that were logged while it was read."""

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Assembly {self.source.name!r}: {len(self):,} contigs, {self.lengths.sum():,} bases>"

    @property
    def rows(self) -> Counts:
        """The contigs that have features."""
        return np.flatnonzero(self.lengths >= self.min_length)

    @property
    def gc(self) -> Doubles:
        """The share of G and C among each contig's known bases."""
        return self.gc_bases / np.maximum(self.known_bases, 1)

    @cached_property
    def copies(self) -> Counts:
        """Those of `rows` that repeat an earlier contig."""
        return np.flatnonzero(self.originals != np.arange(len(self)))

    @cached_property
    def overlaps(self) -> Links | None:
        """Between the ends of all contigs, however short."""
        return None if self.tips is None else self.overlaps_near(0, Links.of(self.names))

    def overlaps_near(self, min_length: int, known: Links, threads: int | None = None) -> Links:
        """Those of `overlaps` that can lie on a way between contigs of `min_length`, and perhaps others.

        A way may also take the `known` links, which are on this assembly's contigs.
        """
        assert self.tips is not None
        with Job(threads) as job:
            return Links(self.names, **_core.find_overlaps(job, self.tips, self.lengths >= min_length, known))

    def bin_digests(self, labels: Labels, bins: int) -> list[str]:
        """For each bin, a digest of its contigs' bases that ignores their names and order."""
        sums = np.zeros(bins + 1, np.uint64)
        np.add.at(sums, labels, self.digests)
        return [f"{digest:016x}" for digest in sums[:-1].tolist()]

    def write_fasta(
        self,
        groups: ArrayLike,
        paths: Sequence[StrPath],
        *,
        width: int | None = None,
        descriptions: bool = True,
        gzip: bool = False,
        prefix: str = "",
        threads: int | None = None,
    ) -> None:
        """Write contig i to `paths[groups[i]]`, or nowhere if that is negative.

        Letters are kept as they came, and so are their lines unless `width` is given.
        `prefix` goes before each name.
        """
        given = np.asarray(groups)
        if given.shape != (len(self),) or (given >= len(paths)).any():
            raise ParameterError("groups must hold one index into paths for each contig")
        targets = np.where(given < 0, -1, given.astype(np.int64)).astype(np.int32)
        write_groups(self, targets, paths, (width or None, descriptions, gzip, prefix), threads)


AssemblyInput: TypeAlias = StrPath | Mapping[str, str | bytes] | Iterable[str | bytes] | Assembly


@keeps_warnings
def read_assembly(
    contigs: AssemblyInput,
    *,
    min_length: int = 0,
    tnf: bool = False,
    codon_words: bool = False,
    markers: bool = False,
    overlaps: bool = False,
    threads: int | None = None,
) -> Assembly:
    """Read a FASTA or GFA file, a mapping of names to sequences, or sequences (named contig_1, ...).

    `tnf`, `codon_words` and `markers` choose the features to take from contigs of at least `min_length`.
    `overlaps` keeps what `Assembly.overlaps` needs, to link contigs whose ends have the same bases.
    An `Assembly` is read again only for the features that it lacks for those contigs.
    """
    wanted = (tnf, codon_words, markers, overlaps)
    if isinstance(contigs, Assembly):
        carry(contigs.warnings)
        return _with_features(contigs, min_length, wanted, threads)
    source = Source.rereadable(contigs) if isinstance(contigs, str | os.PathLike) else _in_memory(contigs)
    graph = None
    if isinstance(source.content, Path) and sequence_format(source.content) == "GFA":
        graph, source = source, _segments(source)
    fields = _read(source, min_length, wanted, threads)
    assembly = Assembly(source=source, min_length=min_length, graph=graph, **fields)
    if (blank := np.flatnonzero(assembly.known_bases == 0)).size:
        example = assembly.names[blank[0]]
        log.warning("%s: %d contigs are empty or all N, such as %s", source.name, blank.size, example)
    return assembly


def _read(source: Source, min_length: int, wanted: Sequence[bool], threads: int | None) -> dict[str, Any]:
    tnf, codon_words, markers, overlaps = wanted
    with Job(threads) as job:
        return _core.read_assembly(job, source, min_length, (tnf, codon_words, markers, overlaps))


def _with_features(given: Assembly, min_length: int, wanted: Sequence[bool], threads: int | None) -> Assembly:
    is_reusable = np.array_equal(given.rows, np.flatnonzero(given.lengths >= min_length))
    features = list(zip(("tnf", "codon_words", "marker_hits", "tips"), wanted, strict=True))
    lacking = [
        is_wanted and (not is_reusable or getattr(given, name) is None) for name, is_wanted in features
    ]
    fields: dict[str, Any] = {}
    if any(lacking) or not is_reusable:
        fields = _read(given.source, min_length, lacking, threads) | {"circular": given.circular}
        if not np.array_equal(fields["checksums"], given.checksums):
            raise InputError(f"{given.source.name}: the file has changed since it was first read")
    if not is_reusable:
        return Assembly(source=given.source, min_length=min_length, graph=given.graph, **fields)
    # A feature that was not asked for could change the bins, since some steps take whichever is there.
    fields |= {name: None for name, is_wanted in features if not is_wanted}
    return replace(given, min_length=min_length, **fields)


def tnf_matrix(contigs: AssemblyInput, *, threads: int | None = None) -> Floats:
    """Each contig's 136 canonical tetramer counts, alphabetically, scaled to unit Euclidean length."""
    matrix = read_assembly(contigs, tnf=True, threads=threads).tnf
    assert matrix is not None
    return matrix


def _segments(graph: Source) -> Source:
    """As FASTA, which is what placing reads and writing bins read again."""
    fasta, path = new_spool(graph.name)
    with Job(1) as job:
        _core.write_segments(job, graph, path)
    return fasta


def _in_memory(sequences: Mapping[str, str | bytes] | Iterable[str | bytes]) -> Source:
    if not isinstance(sequences, Mapping):
        sequences = {f"contig_{number}": letters for number, letters in enumerate(sequences, 1)}
    parts: list[bytes] = []
    for name, sequence in sequences.items():
        letters = sequence.encode() if isinstance(sequence, str) else bytes(sequence)
        if "\n" in name or "\r" in name or b">" in letters:
            raise ParameterError(f"contig {name!r} has a line break in its name or '>' in its sequence")
        parts += (b">", name.encode(), b"\n", letters, b"\n")
    return Source("contigs", b"".join(parts))
