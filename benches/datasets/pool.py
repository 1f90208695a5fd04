"""The genomes of a data folder, from which the simulated sets are made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from datasets import fasta, packed
from datasets.tsv import Row, read_tsv

UNRELATED = 1.0


@dataclass(frozen=True)
class Pool:
    folder: Path
    rows: list[Row]
    distances: dict[tuple[str, str], float]
    """Mash distances of the related pairs, in both directions."""
    drafts: dict[str, list[np.ndarray]] = field(default_factory=dict)
    """The contigs of genomes that were binned from real assemblies."""

    @classmethod
    def open(cls, data: Path) -> Self:
        folder, distances = data / "genomes", {}
        if not (folder / "distances.tsv").exists():
            raise SystemExit(f"{folder} has no distances.tsv; benches/rebuild.py fills the data folder")
        for row in read_tsv(folder / "distances.tsv"):
            distances[row["a"], row["b"]] = distances[row["b"], row["a"]] = float(row["mash"])
        return cls(folder, read_tsv(folder / "genomes.tsv"), distances)

    def of_kind(self, kind: str) -> list[Row]:
        return [row for row in self.rows if row["kind"] == kind]

    def ids(self, kind: str) -> list[str]:
        return [row["id"] for row in self.of_kind(kind)]

    def file(self, genome: str) -> Path:
        return self.folder / f"{genome}.npz"

    def records(self, genome: str) -> list[fasta.Record]:
        if genome in self.drafts:
            return [(f"c{number}", letters) for number, letters in enumerate(self.drafts[genome])]
        return packed.load(self.file(genome))

    def replicons(self, genome: str) -> list[np.ndarray]:
        return [letters for _, letters in self.records(genome)]

    def nearest(self, genome: str, among: list[str]) -> tuple[float, int]:
        """The distance to the closest other genome, and its index."""
        return min((self.distances.get((genome, other), UNRELATED), i) for i, other in enumerate(among))

    def write_fasta(self, folder: Path) -> None:
        for genome in (*self.drafts, *(row["id"] for row in self.rows)):
            fasta.write(folder / f"{genome}.fa", self.records(genome))
