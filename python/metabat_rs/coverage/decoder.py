"""Turns SAM or CRAM on standard input into uncompressed BAM on standard output.

    python decoder.py SCRATCH REFERENCE MODE THREADS

MODE is empty for SAM, `unblocked` for BAM that is not in BGZF blocks, `header` for the header alone, or
else the fields to take from CRAM.

This is a program of its own because pysam holds the GIL and redirects the process's streams while it
decodes. On failure it prints one line.
"""

import fcntl
import os
import re
import sys
import tempfile
from contextlib import suppress
from itertools import islice

# What htslib says, and the cause for the user. It only warns of the first three, and carries on.
_CAUSES = {
    r'unrecognized reference name "?(\S+?)"?;': "a record names the contig {}, which is not in the header",
    r"EOF marker": "truncated: the end-of-file marker is missing",
    r"@SQ length mismatch for ref (\S+),": "contig {} has another length in the assembly than in this file",
    r"MD5 checksum reference mismatch at (\S+)": "the assembly differs from the CRAM's reference at {}",
    r"Unable to fetch reference (\S+)": "cannot decode {} without the assembly that has it (see --contigs)",
    r"no SQ lines": "no contigs (@SQ lines) are listed: samtools view drops them without -h, and minimap2 "
    "when it splits a large index (raise its -I, or give --split-prefix)",
    r'Duplicate entry "(\S+)" in sam header': "header: the contig name {} is used twice",
}
_BROKEN_LINE = "truncated or corrupt, or a second header or the mapper's log is among the alignments"
# samtools closes standard input when it is done.
_INPUT_AGAIN = os.dup(0)
_WORTH_READING = re.compile("|".join([r"^\[E::", "Parse error", *_CAUSES]))


def decode(scratch: str, reference: str, mode: str, threads: str) -> str | None:
    """Return what went wrong, if anything."""
    _stay_offline()
    os.chdir(scratch)
    tempfile.tempdir = scratch
    if sys.platform == "linux":
        # The usual pipe holds less than one block, so the two processes would take turns.
        with suppress(OSError):
            fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20)
    # The main thread of htslib only passes on what these decode, and waits for them.
    extra_threads = ["-@", "0" if threads == "1" else threads]
    if mode == "header":
        return _view("/dev/stdout", "-H", has_end_marker=False)
    if mode == "unblocked":
        return _view("/dev/stdout", has_end_marker=False)
    if mode:
        options = ["--input-fmt-option", f"required_fields={mode}", *extra_threads]
        return _view("/dev/stdout", *options, *(["-T", reference] if reference else []))
    # Only on one thread does htslib tell at which line SAM is broken, and a pipe has no second try.
    if threads == "1" or not sys.stdin.seekable():
        return _view("/dev/stdout")
    if problem := _view("/dev/stdout", *extra_threads):
        os.lseek(_INPUT_AGAIN, 0, os.SEEK_SET)
        os.dup2(_INPUT_AGAIN, 0)
        return _view(os.devnull) or problem
    return None


def _stay_offline() -> None:
    # htslib looks up a missing reference's checksum in these, which may otherwise name a server.
    os.environ["REF_PATH"] = os.environ["REF_CACHE"] = "./no-references/%s"
    # It also follows a header's `UR:file:http://...`. With an unusable proxy, libcurl opens no connection.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ["all_proxy"] = "offline://"  # noqa: SIM112


def _view(target: str, *options: str, has_end_marker: bool = True) -> str | None:
    import pysam

    failure = ""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        standard_error = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            pysam.view("-u", "--no-PG", "-o", target, *options, "-", catch_stdout=False)
        except pysam.utils.SamtoolsError as error:
            failure = str(error.value).rpartition("stderr=")[2].strip().partition("\n")[0] or "no cause given"
        finally:
            os.dup2(standard_error, 2)
        log.seek(0)
        lines = (line for line in log if has_end_marker or "EOF marker" not in line)
        return _explain("".join(islice(filter(_WORTH_READING.search, lines), 100)), failure)


def _explain(complaints: str, failure: str) -> str | None:
    line = re.search(r"Parse error at line (\d+)", complaints)
    for pattern, cause in _CAUSES.items():
        if match := re.search(pattern, complaints):
            return cause.format(*match.groups())
    if not failure:
        return None
    first = re.search(r"^\[E::\w+\] (.*)", complaints, re.MULTILINE)
    if line:
        return f"line {line[1]}: {_foreign_line(int(line[1])) or _BROKEN_LINE}" + (
            f" ({first[1]})" if first else ""
        )
    return f"truncated or corrupt ({first[1] if first else failure})"


def _foreign_line(number: int) -> str | None:
    """What a line of uncompressed SAM is instead of a record. A pipe cannot be read again to see."""
    with suppress(OSError), open(_INPUT_AGAIN, "rb", closefd=False) as text:
        text.seek(0)
        line = next(islice(text, number - 1, None), b"")
        if line.startswith((b"@HD\t", b"@SQ\t", b"@PG\t")):
            return "a second header; join SAM files with samtools merge, not cat"
        if re.search(rb"\[(M::|main\]|bam_sort)|^\d+ reads; of these|^Warning: ", line):
            return "the mapper's log is mixed with its alignments; map again without 2>&1, &> or nohup"
    return None


def _main() -> None:
    problem = decode(*sys.argv[1:])
    sys.exit(problem and " ".join(problem.split())[:500])


if __name__ == "__main__":
    _main()
