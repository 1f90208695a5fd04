"""Sets that the data folder holds whole, in `assemblies/NAME`."""

import lzma
from pathlib import Path

from datasets import fasta, packed
from datasets.set_files import CONTIGS, DEPTH, TRUTH

PACKED_CONTIGS = "contigs.npz"


def home(data: Path, name: str) -> Path:
    return data / "assemblies" / name


def pack(folder: Path, out: Path) -> None:
    out.mkdir()
    packed.save(out / PACKED_CONTIGS, fasta.by_name((folder / CONTIGS).read_bytes()))
    for table in DEPTH, TRUTH:
        (out / f"{table}.xz").write_bytes(lzma.compress((folder / table).read_bytes()))


def unpack(source: Path, folder: Path) -> None:
    fasta.write(folder / CONTIGS, packed.load(source / PACKED_CONTIGS))
    for table in DEPTH, TRUTH:
        (folder / table).write_bytes(_table(source, table))


def labelled_contigs(source: Path) -> list[fasta.Record]:
    """Each under the name of its genome."""
    letters = dict(packed.load(source / PACKED_CONTIGS))
    rows = (line.split("\t") for line in _table(source, TRUTH).decode().splitlines())
    return [(genome, letters[contig]) for contig, genome, _ in rows]


def _table(source: Path, name: str) -> bytes:
    return lzma.decompress((source / f"{name}.xz").read_bytes())
