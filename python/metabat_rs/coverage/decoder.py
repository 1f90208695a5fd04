"""Turns SAM or CRAM on standard input into uncompressed BAM on standard output.

    python decoder.py SCRATCH REFERENCE FIELDS THREADS

This is a program of its own because pysam holds the GIL and redirects the process's streams while it
decodes. On failure it prints one line.
"""

import os
import re
import sys
import tempfile

# What htslib says, and the cause for the user. It only warns of the first three, and carries on.
_CAUSES = {
    r"unrecognized reference name (\S+);": "a record names the contig {}, which is not in the header",
    r"EOF marker": "truncated: the end-of-file marker is missing",
    r"@SQ length mismatch for ref (\S+),": "contig {} has another length in the assembly than in this file",
    r"MD5 checksum reference mismatch at (\S+)": "the assembly differs from the CRAM's reference at {}",
    r"Unable to fetch reference (\S+)": "cannot decode {} without the assembly that has it (see --contigs)",
    r"no SQ lines": "no contigs (@SQ lines) are listed, so the header was lost",
}


def decode(scratch: str, reference: str, fields: str, threads: str) -> str | None:
    """Return what went wrong, if anything."""
    # With these two set, htslib looks for a missing reference here and never online.
    os.environ["REF_PATH"] = os.environ["REF_CACHE"] = "./no-references/%s"
    os.chdir(scratch)
    tempfile.tempdir = scratch
    import pysam

    arguments = ["-u", "--no-PG", "-@", str(int(threads) - 1), "-o", "/dev/stdout"]
    arguments += ["-T", reference] if reference else []
    arguments += ["--input-fmt-option", f"required_fields={fields}"] if fields else []
    failure = ""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        standard_error = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            pysam.view(*arguments, "-", catch_stdout=False)
        except pysam.SamtoolsError as error:
            failure = str(error.value).rpartition("stderr=")[2].strip().partition("\n")[0] or "no cause given"
        finally:
            os.dup2(standard_error, 2)
        log.seek(0)
        complaints = "".join(
            line for line in log if re.search(r"^\[E::|Parse error|" + "|".join(_CAUSES), line)
        )
    return _explain(complaints, failure)


def _explain(complaints: str, failure: str) -> str | None:
    line = re.search(r"Parse error at line (\d+)", complaints)
    for pattern, cause in _CAUSES.items():
        if match := re.search(pattern, complaints):
            return cause.format(*match.groups())
    if not failure:
        return None
    first = re.search(r"^\[E::\w+\] (.*)", complaints, re.MULTILINE)
    return f"{f'line {line[1]}: ' if line else ''}truncated or corrupt ({first[1] if first else failure})"


if __name__ == "__main__":
    problem = decode(*sys.argv[1:])
    sys.exit(problem and " ".join(problem.split())[:500])
