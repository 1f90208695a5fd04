"""Tells alignments from tables by their first bytes, even on a pipe."""

import fcntl
import logging
import os
import re
import stat
import sys
import threading
import weakref
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from io import FileIO
from pathlib import Path

from metabat_rs.errors import InputError
from metabat_rs.files.formats import PAF_RECORD, SAM_RECORD, SAM_START
from metabat_rs.files.sources import Source, StrPath, file_identity

log = logging.getLogger(__name__)

_STANDARD_INPUT = Path("/dev/stdin")
_HEAD_BYTES = 1 << 16
_TAIL_BYTES = 38
_PIPE_BYTES = 1 << 20
_BGZF = b"\x1f\x8b\x08\x04"


class Format(Enum):
    BAM = 1
    CRAM = 2
    SAM = 3
    BGZF_SAM = 4
    GZIP_SAM = 5
    UNBLOCKED_BAM = 6
    """Uncompressed, or in plain gzip."""


# How the files start that are often mistaken for alignments.
_MISTAKES = {
    PAF_RECORD: "is PAF, not SAM; run minimap2 with -a",
    rb"[^\t\n]+\t[-+]\t[^\t\n]+\t\d+\t[ACGTN]+\t": "is Bowtie's own format, not SAM; run bowtie with -S",
    rb"\[(M::|bwa_)\w+|nohup: |This is strobealign|\d+ reads; of these:|java -ea ": (
        "starts with a mapper's log; map again without 2>&1, &> or nohup, which mix it with the alignments"
    ),
    SAM_RECORD: "no contigs (@SQ lines) are listed: the header is missing, as after samtools view without -h",
    rb"(BAI|CSI)\x01": "is the index of an alignment file; give only the file itself",
    rb'\s*\{\s*"htsget"': "is an htsget ticket, which is not followed; download the alignments first",
}


# A stream cut between two lines or blocks is well formed, and htslib on several threads accepts it.
_END_MARKERS = {
    Format.SAM: (rb"\n\Z", "its last line has no line end"),
    Format.CRAM: (rb"\xe0EOF", "the end-of-file marker is missing"),
    Format.BGZF_SAM: (rb"\x1b\0\x03\0{9}\Z", "the end-of-file marker is missing"),
}


@dataclass
class Ending:
    """How a stream ended; of a pipe this is known only once it has been read."""

    last_bytes: bytes = b""
    error: OSError | None = None


@dataclass(frozen=True)
class Sniffed(Source):
    """Reads from its first byte, whatever was consumed to find `format`."""

    format: Format | None
    """None for anything but alignments."""
    ending: Ending

    def check_ending(self) -> None:
        """Call this once the stream has been read."""
        if self.ending.error:
            raise InputError(f"{self.name}: {self.ending.error.strerror}")
        if self.format in _END_MARKERS:
            marker, cause = _END_MARKERS[self.format]
            if not re.search(marker, self.ending.last_bytes):
                raise InputError(f"{self.name}: truncated: {cause}")


def check_repeats(paths: Sequence[StrPath]) -> None:
    seen = set()
    for source in map(Source.of, paths):
        assert isinstance(source.content, Path)
        if (identity := file_identity(source.content)) and identity in seen:
            if source.content == _STANDARD_INPUT or not source.content.is_file():
                raise InputError(f"{source.name}: is given twice, but can be read only once")
            log.warning("%s: is given twice, and will count twice", source.name)
        seen.add(identity)


def sniff(path: StrPath) -> Sniffed:
    """Use the result in the place of `path`, which may have been a pipe."""
    source = Source.of(path)
    assert isinstance(source.content, Path)
    try:
        # Standard input may be a socket, which cannot be opened by name.
        is_stdin = source.content == _STANDARD_INPUT
        file = FileIO(os.dup(0)) if is_stdin else FileIO(source.content)
        head = b""
        while len(head) < _HEAD_BYTES and (more := file.read(_HEAD_BYTES - len(head))):
            head += more
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or is_stdin:
            return _replayed(source.name, head, file)
        with file:
            ending = Ending(os.pread(file.fileno(), _TAIL_BYTES, max(status.st_size - _TAIL_BYTES, 0)))
    except OSError as error:
        raise InputError(f"{source.name}: {error.strerror}") from None
    return Sniffed(source.name, source.content, _format(source.name, head), ending)


def is_alignment(source: Sniffed) -> bool:
    return source.format is not None


def _format(name: str, head: bytes) -> Format | None:
    if re.match(rb"CRAM[\x01-\x04]", head):
        return Format.CRAM
    start = head
    if head.startswith(_BGZF[:2]):
        try:
            start = zlib.decompressobj(wbits=31).decompress(head, 1 << 10)
        except zlib.error:
            start = b""
    # Blocks that give nothing are most likely a broken BAM file, and that reader says what is wrong.
    if head.startswith(_BGZF) and b"BAM\1".startswith(start[:4]):
        return Format.BAM
    for pattern, cause in _MISTAKES.items():
        if re.match(pattern, start):
            raise InputError(f"{name}: {cause}")
    if SAM_START.match(start):
        return Format.SAM if start is head else Format.BGZF_SAM if head.startswith(_BGZF) else Format.GZIP_SAM
    if start.startswith(b"BAM\1"):
        return Format.UNBLOCKED_BAM
    return None


def _replayed(name: str, head: bytes, rest: FileIO) -> Sniffed:
    """A new pipe that carries `head` and then `rest`, for as long as the result lives."""
    kind = _format(name, head)
    outlet, inlet = os.pipe()
    if sys.platform == "linux":
        for descriptor in inlet, rest.fileno():
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    source = Sniffed(name, Path(f"/dev/fd/{outlet}"), kind, Ending())
    weakref.finalize(source, os.close, outlet)
    threading.Thread(target=_pump, args=(head, rest, inlet, source.ending), daemon=True).start()
    return source


def _pump(piece: bytes, rest: FileIO, inlet: int, ending: Ending) -> None:
    with rest, FileIO(inlet, "w") as pipe:
        try:
            while piece:
                ending.last_bytes = (ending.last_bytes + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
                unwritten = memoryview(piece)
                while unwritten:
                    unwritten = unwritten[pipe.write(unwritten) :]
                piece = os.read(rest.fileno(), _PIPE_BYTES)
        except OSError as error:
            ending.error = error
