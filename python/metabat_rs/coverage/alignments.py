"""Depth from BAM, SAM and CRAM. The core reads BAM itself; pysam decodes the others for it."""

import logging
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TypeAlias

import numpy as np

from metabat_rs import _core
from metabat_rs.arrays import Counts
from metabat_rs.assembly import Assembly
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.read_fates import ReadCounts
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.coverage.sniffing import Format, Sniffed, sniff
from metabat_rs.errors import InputError
from metabat_rs.files.sources import StrPath
from metabat_rs.jobs import Job, spare_descriptors
from metabat_rs.links import Links

log = logging.getLogger(__name__)

AlignmentInput: TypeAlias = tuple[str, object, list[str], list[str]]
"""A file's name, its content, and the two commands of `_decoders`."""

_DECODER = [sys.executable, "-P", str(Path(__file__).absolute().with_name("decoder.py"))]
# FLAG, RNAME, POS, MAPQ, CIGAR, RNEXT, PNEXT, SEQ and the tags; without SEQ, htslib would not restore NM.
_CRAM_FIELDS = 0xAFE
_CRAM_QUALITIES = 0x400
# The file, and a decoder's pipes while it starts.
_DESCRIPTORS_PER_FILE = 8


def read_alignments(
    files: Sequence[Sniffed],
    assembly: Assembly | None = None,
    rules: DepthRules | None = None,
    threads: int | None = None,
) -> Coverage:
    """One sample for each file, over the contigs of the first one's header and in its order.

    The assembly is checked against the headers, and is the reference of CRAM files.
    """
    return read_with_mates(files, assembly, rules or DepthRules(), threads)[0]


def read_with_mates(
    files: Sequence[Sniffed], assembly: Assembly | None, rules: DepthRules, threads: int | None
) -> tuple[Coverage, Counts]:
    """Also, under `PairedContigRules`, rows of a contig, the contig of some reads' mates, and their bases."""
    if len(files) > _core.MAX_SAMPLES:
        raise InputError(f"{len(files):,} samples are more than the limit of {_core.MAX_SAMPLES:,}")
    with as_inputs(files, assembly, threads) as (inputs, scratch), Job(threads) as job:
        at_once = max(1, spare_descriptors() // _DESCRIPTORS_PER_FILE)
        fields = _core.read_alignments(job, inputs, assembly, rules, scratch, at_once)
    samples = []
    for file, numbers in zip(files, fields.pop("counts"), strict=True):
        counts = ReadCounts(**numbers)
        name = "stdin" if file.name == "standard input" else PurePath(file.name).name
        samples.append(
            Sample(name, file.name, True, not rules.matches_only, counts.reads, counts.mapped, counts.kept)
        )
        counts.report(file.name)
        if counts.untagged:
            _warn_of_untagged(file.name, counts.untagged, assembly)
    variance = fields.pop("variance")
    fields["known_variance"] = None if rules.matches_only else variance
    mates = fields.pop("mates")
    fields["links"] = Links(fields["contigs"], **fields["links"])
    return Coverage(samples=samples, missing=np.zeros(len(fields["contigs"]), np.bool_), **fields), mates


@contextmanager
def as_inputs(
    files: Sequence[Sniffed], assembly: Assembly | None, threads: int | None
) -> Iterator[tuple[list[AlignmentInput], Path]]:
    """The files for the core to read within the block, and a scratch folder."""
    with tempfile.TemporaryDirectory(prefix="metabat-rs.") as folder:
        scratch = Path(folder).absolute()
        if assembly is not None and any(file.format is Format.CRAM for file in files):
            _write_reference(assembly, scratch / "reference.fa", threads)
        yield [(file.name, file.content, *_decoders(file, scratch, assembly)) for file in files], scratch
    for file in files:
        file.check_ending()


def read_header(path: StrPath) -> dict[str, int]:
    """The length of each contig that an alignment file lists."""
    file = sniff(path)
    if file.format is None:
        raise InputError(f"{file.name}: is not a BAM, SAM or CRAM file")
    file.check_ending()
    with tempfile.TemporaryDirectory(prefix="metabat-rs.") as scratch, Job(1) as job:
        decoder = [] if file.format is Format.BAM else [*_DECODER, scratch, "", "header"]
        names, lengths = _core.read_alignment_header(job, (file.name, file.content, decoder, []))
    return dict(zip(names.split("\n")[:-1], lengths, strict=True))


def _decoders(file: Sniffed, scratch: Path, assembly: Assembly | None) -> tuple[list[str], list[str]]:
    """The command that turns the file into BAM, and one that does so without the base qualities."""
    if file.format is Format.BAM:
        return [], []
    if file.format is not Format.CRAM:
        return [*_DECODER, str(scratch), "", "unblocked" if file.format is Format.UNBLOCKED_BAM else ""], []
    command = [*_DECODER, str(scratch), "" if assembly is None else "reference.fa"]
    return [*command, hex(_CRAM_FIELDS | _CRAM_QUALITIES)], [*command, hex(_CRAM_FIELDS)]


def _write_reference(assembly: Assembly, path: Path, threads: int | None) -> None:
    """A copy and its index, since htslib reads few kinds of FASTA and would write beside the user's."""
    width = 1 << 30
    assembly.write_fasta(
        np.where(assembly.lengths > 0, 0, -1), [path], width=width, descriptions=False, threads=threads
    )
    offset = 0
    with path.with_suffix(".fa.fai").open("w", encoding="utf-8") as index:
        for name, length in zip(assembly.names, assembly.lengths.tolist(), strict=True):
            if length:
                offset += len(name.encode()) + 2
                index.write(f"{name}\t{length}\t{offset}\t{length}\t{length + 1}\n")
                offset += length + 1


def _warn_of_untagged(name: str, records: int, assembly: Assembly | None) -> None:
    effect = "were compared with the assembly"
    if assembly is None:
        effect = "had their substitutions ignored; give the assembly (--contigs) to count them"
    log.warning("%s: %s records without an NM or MD tag %s", name, f"{records:,}", effect)
