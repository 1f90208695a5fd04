"""Recognises files of sequences and alignments by their content, compressed or not."""

import os
import re
from typing import Literal, TypeAlias, TypeVar

from metabat_rs import _core
from metabat_rs.errors import InputError
from metabat_rs.files.sources import Source, StrPath

SequenceFormat: TypeAlias = Literal["FASTA", "FASTQ", "GFA", "SAM", "BAM", "CRAM"]

# A long read's CIGAR goes on past the part of the file that is looked at.
SAM_RECORD = rb"[^@\t\n][^\t\n]*\t\d+\t[^\t\n]+\t\d+\t\d+\t(\*\t|(\d+[MIDNSHP=X])+(\t|\d*\Z))"
SAM_START = re.compile(rb"@(HD|SQ|RG|PG|CO)\t|" + SAM_RECORD)
PAF_RECORD = rb"[^\t\n]+(\t\d+){3}\t[-+*]\t[^\t\n]+(\t\d+){6}\s"
GFA_START = re.compile(
    rb"\s*(#.*\s+)*(H\s+\w\w:[A-Za-z]:|H\s*[\r\n]|S[\t ]+\S+[\t ]+([ACGTNacgtn]{2}|\*)|L(\s+\S+\s+[-+]){2}\s)"
)
_STARTS: dict[SequenceFormat, re.Pattern[bytes]] = {
    "BAM": re.compile(rb"BAM\x01"),
    "CRAM": re.compile(rb"CRAM[\x01-\x04]"),
    "SAM": SAM_START,
    "GFA": GFA_START,
    "FASTA": re.compile(rb"\s*([;#].*\s+)*>"),
    # A long read goes on past the part of the file that is looked at.
    "FASTQ": re.compile(rb"\s*@[^\r\n]*[\r\n][-\w.*=\r\n]*(\+|\Z)"),
}
# These are never read or written here, but a pattern such as `reads/*` may put one after `-o`.
_OTHER_STARTS = {
    "GenBank or EMBL": re.compile(rb"\s*(LOCUS {2,}\S+ +\d+ bp|ID   \S+;)"),
    "PAF": re.compile(PAF_RECORD),
    "raw sequencing": re.compile(rb"NCBI\.sra|\x8bPOD\r\n|\x89HDF\r\n|BLOW5"),
    "tar": re.compile(rb"(?s).{257}ustar"),
    "twice compressed": re.compile(rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd"),
    # NumPy's files, which runs do replace, are zip files too.
    "zip": re.compile(rb"(?s)PK\x03\x04(?!.{26}\w+\.npy)"),
}
_Kind = TypeVar("_Kind")


def _head(path: StrPath) -> bytes:
    return _core.read_head(Source.of(path))[0] if os.path.isfile(path) else b""  # noqa: PTH113


def first_bytes(path: StrPath) -> bytes:
    """The start of a regular file's text; empty for anything else, and if it cannot be read."""
    try:
        return _head(path)
    except InputError:
        return b""


def sequence_format(path: StrPath) -> SequenceFormat | None:
    return _match(_STARTS, first_bytes(path))


def protected_kind(path: StrPath) -> str | None:
    """The kind of a file that holds sequences or may hold them, as in "a FASTA file"."""
    try:
        head = _head(path)
    except InputError:
        return "damaged or unreadable"
    return _match(_STARTS, head) or _match(_OTHER_STARTS, head)


def _match(starts: dict[_Kind, re.Pattern[bytes]], head: bytes) -> _Kind | None:
    return next((name for name, start in starts.items() if start.match(head)), None)
