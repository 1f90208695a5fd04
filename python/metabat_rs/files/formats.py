"""Recognises files of sequences and alignments by their content, compressed or not."""

import os
import re
from typing import Literal, TypeAlias

from metabat_rs import _core
from metabat_rs.errors import InputError
from metabat_rs.files.sources import Source, StrPath

SequenceFormat: TypeAlias = Literal["FASTA", "FASTQ", "GFA", "SAM", "BAM", "CRAM"]

# A long read's CIGAR goes on past the part of the file that is looked at.
SAM_RECORD = rb"[^@\t\n][^\t\n]*\t\d+\t[^\t\n]+\t\d+\t\d+\t(\*\t|(\d+[MIDNSHP=X])+(\t|\d*\Z))"
SAM_START = re.compile(rb"@(HD|SQ|RG|PG|CO)\t|" + SAM_RECORD)
GFA_START = re.compile(
    rb"\s*(#.*\s+)*(H\s+\w\w:[A-Za-z]:|H\s*[\r\n]|S[\t ]+\S+[\t ]+([ACGTNacgtn]{2}|\*)|L(\s+\S+\s+[-+]){2}\s)"
)
_STARTS: dict[SequenceFormat, re.Pattern[bytes]] = {
    "BAM": re.compile(rb"BAM\x01"),
    "CRAM": re.compile(rb"CRAM[\x01-\x04]"),
    "SAM": SAM_START,
    "GFA": GFA_START,
    "FASTA": re.compile(rb"\s*(;.*\s+)?>"),
    # A long read goes on past the part of the file that is looked at.
    "FASTQ": re.compile(rb"\s*@[^\r\n]*[\r\n][A-Za-z.\r\n]*(\+|\Z)"),
}


def first_bytes(path: StrPath) -> bytes:
    """The start of a regular file's text; empty for anything else, and if it cannot be read."""
    try:
        return _core.read_head(Source.of(path))[0] if os.path.isfile(path) else b""  # noqa: PTH113
    except InputError:
        return b""


def sequence_format(path: StrPath) -> SequenceFormat | None:
    head = first_bytes(path)
    return next((name for name, start in _STARTS.items() if start.match(head)), None)
