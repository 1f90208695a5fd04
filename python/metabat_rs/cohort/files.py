"""Quick checks of the files that a sample sheet names, so that mistakes show before any job is sent."""

import stat
from pathlib import Path

from metabat_rs import _core
from metabat_rs.assembly import read_assembly
from metabat_rs.coverage.alignments import read_header
from metabat_rs.errors import InputError
from metabat_rs.files.formats import GFA_START
from metabat_rs.files.sources import Source

_BASES_PER_COMPRESSED_BYTE = 4.2


class Problem(Exception):
    """What is wrong with one line of the sheet."""


def require_file(path: Path) -> Path:
    """Return one spelling of the path. A link to a file keeps its name, which bins may be named after."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise Problem(f"{path}: {getattr(error, 'strerror', error)}") from None
    if not stat.S_ISREG(status.st_mode):
        raise Problem(f"{path}: is not a regular file")
    return path.parent.resolve() / path.name


def check_assembly(path: Path) -> int:
    """Return an upper estimate of its bases, since a thousand assemblies take too long to read here."""
    head, compressed = _head(path)
    if not (head.startswith(b">") or GFA_START.match(head)):
        raise Problem(f"{path}: {'is not FASTA' if head else 'is empty'}")
    return int(path.stat().st_size * (_BASES_PER_COMPRESSED_BYTE if compressed else 1))


def check_reads(path: Path) -> None:
    head, _ = _head(path)
    if head.startswith((b"BAM\1", b"CRAM", b"@HD\t", b"@SQ\t", b"@PG\t")):
        raise Problem(f"{path}: holds alignments; put it in the column of that name")
    if not head.startswith((b"@", b">")):
        raise Problem(f"{path}: {'is not FASTQ or FASTA' if head else 'is empty'}")


def _head(path: Path) -> tuple[bytes, bool]:
    try:
        head, compressed = _core.read_head(Source.of(path))
    except InputError as error:
        raise Problem(str(error)) from None
    return head.lstrip(), compressed


def match_alignments(
    files: dict[int, list[Path]], assemblies: list[Path], problems: list[tuple[int, str]], threads: int | None
) -> dict[int, dict[Path, Path]]:
    """For each line's alignment files, which one is against which assembly, going by their headers."""
    if not files:
        return {}
    try:
        contigs = {path: _lengths(path, threads) for path in assemblies}
    except InputError as error:
        problems.append((min(files), str(error)))
        return {}
    matches = {}
    for line, paths in files.items():
        try:
            matches[line] = _match(paths, contigs)
        except Problem as problem:
            problems.append((line, str(problem)))
    return matches


def _lengths(path: Path, threads: int | None) -> dict[str, int]:
    assembly = read_assembly(path, threads=threads)
    return dict(zip(assembly.names, assembly.lengths.tolist(), strict=True))


def _match(paths: list[Path], contigs: dict[Path, dict[str, int]]) -> dict[Path, Path]:
    found: dict[Path, Path] = {}
    for path in paths:
        header = _header(path)
        # Names may repeat between assemblies, so lengths decide. Either side may have been filtered.
        fitting = [
            assembly
            for assembly, lengths in contigs.items()
            if not header.keys().isdisjoint(lengths)
            and all(header.get(n, size) == size for n, size in lengths.items())
        ]
        if not fitting:
            raise Problem(f"{path}: its header matches no assembly of the sample's group")
        for assembly in fitting:
            if found.setdefault(assembly, path) != path:
                raise Problem(f"{found[assembly]} and {path} are both against {assembly}; merge them")
    if lacking := [assembly for assembly in contigs if assembly not in found]:
        raise Problem(
            f"no alignments against {lacking[0]}, which is in the sample's group; "
            "list a file for each assembly, give the reads, or put the sample in a group of its own"
        )
    return found


def _header(path: Path) -> dict[str, int]:
    try:
        return read_header(path)
    except InputError as error:
        raise Problem(str(error)) from None
