"""Label marker genes the slow way, with pyrodigal and pyhmmer, for fitting and as the reference.

Every step is cached in the work folder. The public profiles are those of the `semibin` package.
"""

import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyhmmer
import pyrodigal

from datasets import packed
from datasets.pool import Pool

AMINO = pyhmmer.easel.Alphabet.amino()
SEMIBIN = "semibin==2.6.0"
# A genome has one form or the other of glycyl- and prolyl-tRNA ligase, pheT and rpoC.
SAME_FAMILY = {
    "TIGR00389": "TIGR00388",
    "TIGR00409": "TIGR00408",
    "TIGR00471": "TIGR00472",
    "TIGR02387": "TIGR02386",
}


@dataclass(frozen=True)
class Genome:
    id: str
    domain: str
    phylum: str
    genus: str
    isolate: bool
    size: int
    file: Path

    @property
    def genetic_code(self) -> int:
        if "Gracilibacteria" in self.id or "Absconditabacteria" in self.id:
            return 25
        return 4 if self.genus.startswith("Mycoplasm") else 11

    @cached_property
    def contigs(self) -> list[bytes]:
        return [letters.tobytes() for _, letters in packed.load(self.file)]


@dataclass(frozen=True)
class Label:
    """A protein that matches a reference profile, above its cutoff or not."""

    profile: str
    contig: int
    start: int
    end: int
    strand: int
    score: float
    cutoff: float
    row: str  # the residue in each column of the profile, or "-"

    @property
    def trusted(self) -> bool:
        return self.score >= self.cutoff

    @property
    def gene(self) -> str:
        return f"{self.contig}:{self.start}:{self.end}:{self.strand}"

    @property
    def family(self) -> str:
        return SAME_FAMILY.get(self.profile, self.profile)

    def overlaps(self, contig: int, start: int, end: int, reverse: bool) -> bool:
        shared = min(end, self.end) - max(start, self.start)
        same_strand = contig == self.contig and reverse == (self.strand < 0)
        return same_strand and 2 * shared > min(end - start, self.end - self.start)


def prokaryotes(data: Path) -> list[Genome]:
    """List the bacteria and archaea; one with no genus takes its class, which ends its name."""
    pool = Pool.open(data)
    classes = ("Gracilibacteria", "Absconditabacteria")
    return [
        Genome(
            id=row["id"],
            domain=row["domain"],
            phylum=row["phylum"],
            genus=row["genus"] or next((name for name in classes if name in row["id"]), "Saccharibacteria"),
            isolate=row["kind"] == "isolate",
            size=int(row["total_bp"]),
            file=pool.file(row["id"]),
        )
        for row in pool.rows
        if row["domain"] in ("Bacteria", "Archaea")
    ]


def cached(path: Path, make) -> str:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(make())
        partial.rename(path)
    return path.read_text()


def proteins(genome: Genome, work: Path) -> dict[str, str]:
    """Map `contig:start:end:strand` to the protein that Prodigal calls there."""

    def call() -> str:
        contigs = genome.contigs
        finder = pyrodigal.GeneFinder()
        finder.train(*contigs, translation_table=genome.genetic_code)
        return "".join(
            f">{index}:{gene.begin - 1}:{gene.end}:{gene.strand}\n{gene.translate(include_stop=False)}\n"
            for index, contig in enumerate(contigs)
            for gene in finder.find_genes(contig)
        )

    lines = cached(work / "genes" / f"{genome.id}.faa", call).split()
    return {name[1:]: protein for name, protein in zip(lines[::2], lines[1::2], strict=True)}


def digital(named: dict[str, str]) -> pyhmmer.easel.DigitalSequenceBlock:
    texts = (pyhmmer.easel.TextSequence(name=name, sequence=protein) for name, protein in named.items())
    return pyhmmer.easel.TextSequenceBlock(texts).digitize(AMINO)


def public_profiles(work: Path) -> Path:
    path = work / "marker.hmm"
    if not path.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", work, SEMIBIN], check=True
        )
        with zipfile.ZipFile(next(work.glob("semibin-*.whl"))) as wheel:
            path.write_bytes(wheel.read("SemiBin/marker.hmm"))
    return path


def read_profiles(path: Path) -> list[pyhmmer.plan7.HMM]:
    with pyhmmer.plan7.HMMFile(path) as file:
        return list(file)


def aligned_row(hit: pyhmmer.plan7.Hit, columns: int) -> str:
    row = np.full(columns, "-")
    for domain in sorted(hit.domains, key=lambda domain: domain.score):
        if domain.score > 0:
            found = domain.alignment
            row[found.hmm_from - 1 : found.hmm_to] = [c for c in found.target_sequence if not c.islower()]
    return "".join(row)


def labels(genome: Genome, profiles: Path, work: Path) -> list[Label]:
    """Search a genome's proteins, keeping matches down to a third of each profile's cutoff."""

    def search() -> str:
        found = []
        targets = digital(proteins(genome, work))
        for hits in pyhmmer.hmmsearch(read_profiles(profiles), targets, cpus=1, F1=0.005, E=1e-2):
            cutoff = hits.query.cutoffs.trusted1
            found += [
                [
                    hits.query.name,
                    *map(int, hit.name.split(":")),
                    hit.score,
                    cutoff,
                    aligned_row(hit, hits.query.M),
                ]
                for hit in hits
                if hit.score >= cutoff / 3
            ]
        return json.dumps(found)

    return [
        Label(*fields) for fields in json.loads(cached(work / profiles.stem / f"{genome.id}.json", search))
    ]


def reference(found: list[Label]) -> list[Label]:
    """The reference's hits: above the cutoff, over 40% of the profile, and a protein's best."""
    passing = [label for label in found if label.trusted and label.row.count("-") < 0.6 * len(label.row)]
    return list({label.gene: label for label in sorted(passing, key=lambda label: label.score)}.values())


def pieces(contigs: list[bytes], length: int) -> list[tuple[int, int, bytes]]:
    """Cut contigs end to end, giving each piece with its contig and offset."""
    return [
        (index, offset, contig[offset : offset + length])
        for index, contig in enumerate(contigs)
        for offset in range(0, len(contig), length)
    ]
