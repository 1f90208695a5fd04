"""Short checksums, which tell whether rebuilt data is that of the recorded figures."""

import hashlib
from pathlib import Path

from datasets.pool import Pool

DIGITS = 12


def of_genome(pool: Pool, genome: str) -> str:
    return hashlib.sha256(b"\n".join(map(bytes, pool.replicons(genome)))).hexdigest()[:DIGITS]


def of_set(folder: Path) -> str:
    whole = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:DIGITS]
