"""Fill `genomes/` of a data folder: each listed genome, their table, and their Mash distances."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from datasets import fasta, packed
from datasets.repositories import read_source
from datasets.tsv import Row, write_tsv

SKETCH_SIZE, RELATED = 5000, 0.25


def mash_distances(folder: Path, ids: list[str], threads: int) -> list[Row]:
    """Each pair of relatives once."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for genome in ids:
            fasta.write(Path(scratch, genome), packed.load(folder / f"{genome}.npz"))
        sketch = ["mash", "sketch", "-p", str(threads), "-s", str(SKETCH_SIZE), "-o", "all", *ids]
        subprocess.run(sketch, cwd=scratch, check=True)
        table = subprocess.check_output(["mash", "dist", "all.msh", "all.msh"], cwd=scratch, text=True)
    distances = {(a, b): float(distance) for a, b, distance, *_ in map(str.split, table.splitlines())}
    pairs = ((a, b) for a in ids for b in ids if a < b and distances[a, b] < RELATED)
    return [{"a": a, "b": b, "mash": str(round(distances[a, b], 5))} for a, b in pairs]


def write(sources: list[Row], mirrors: Path, folder: Path, threads: int) -> None:
    if not shutil.which("mash"):
        raise SystemExit("mash is not installed; Debian has it in the package mash")
    rows = []
    for source in sources:
        if not (records := fasta.by_name(read_source(source, mirrors))):
            raise SystemExit(f"{source['source_path']} of {source['source_repo']} is not a FASTA file")
        packed.save(folder / f"{source['id']}.npz", records)
        bases = sum(len(letters) for _, letters in records)
        rows.append(source | {"total_bp": str(bases), "n_contigs": str(len(records))})
    write_tsv(folder / "genomes.tsv", list(rows[0]), rows)
    distances = mash_distances(folder, [row["id"] for row in rows], threads)
    write_tsv(folder / "distances.tsv", ("a", "b", "mash"), distances)
