"""Fit how often each kind of genome has each marker family, for the estimates of bin quality.

Rebuild to embed the result.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

import harness
import metabat_rs
from metabat_rs import _core

BUILT_IN = Path(__file__).parents[2] / "rust/core/src/quality/frequencies.tsv"
DOMAINS = ("Bacteria", "Archaea")
CPR_CLASSES = ("Saccharibacteria", "Gracilibacteria", "Absconditabacteria")
# Antibiotics target these enzymes, so any lineage may have a resistant second copy of any of them.
TRNA_LIGASES = [
    "tRNA-synt_1d",
    *(f"TIGR00{n}" for n in (234, 344, 388, 392, 396, 408, 414, 418, 422, 435, 442, 459, 468, 472)),
]
# A family's rate of second copies is drawn towards that of its group, as if by so many more genera.
PRIOR_GENERA = 40
# Drafts lack families by chance, so only a family that is rarer than this in a lineage counts as lost.
LOST_BELOW = 0.7
LEAST_KEPT = 0.03
LEAST_PRESENT = 0.01
# A draft that shares so many of its hits, score for score, with a listed genome is of that species.
SAME_SPECIES = 0.2

FAMILIES = metabat_rs.marker_families()
WEIGHTS = np.array([family.bacterial_weight for family in FAMILIES])


@dataclass(frozen=True, eq=False)
class Scanned:
    name: str
    listing: dict[str, str]
    """The genome's row of genomes.tsv, which is empty for a draft."""
    hits: np.ndarray
    lengths: np.ndarray
    seeds: list[np.ndarray]
    """Each contig's seeds of homology."""

    @classmethod
    def read(cls, name: str, listing: dict[str, str], contigs: Path | list[bytes]) -> Self:
        assembly = metabat_rs.read_assembly(contigs, markers=True)
        seeds = np.split(assembly.homology_seeds, assembly.homology_ends[:-1])
        return cls(name, listing, assembly.marker_hits, assembly.lengths, seeds)

    @property
    def copies(self) -> np.ndarray:
        """Of each family, on the contigs that have most of the gene."""
        hits = self.hits
        most = 2 * (hits["profile_end"] - hits["profile_start"]) > hits["profile_length"]
        return np.bincount(hits["family"][most], minlength=len(FAMILIES))

    @property
    def present(self) -> np.ndarray:
        return np.bincount(self.hits["family"], minlength=len(FAMILIES)) > 0


def scan(data: Path, folder: Path) -> list[Scanned]:
    """Every genome, less the drafts that repeat a listed one."""
    listed = {row["id"]: row for row in harness.read_tsv(data / "genomes" / "genomes.tsv")}
    genomes = [
        Scanned.read(path.stem, listed.get(path.stem, {}), path) for path in sorted(folder.glob("*.fa"))
    ]
    scores = {genome: set(genome.hits[["family", "bits"]].tolist()) for genome in genomes}

    def is_repeat(draft: Scanned) -> bool:
        most = max(len(scores[draft] & scores[genome]) for genome in genomes if genome.listing)
        return most > SAME_SPECIES * len(scores[draft])

    return [genome for genome in genomes if genome.listing or not is_repeat(genome)]


def judge(hits: np.ndarray, bases: int, table: str) -> tuple[float, float, str]:
    return _core.marker_quality(hits, np.zeros(len(hits), np.int64), np.array([bases], np.int64), table)[0]


def by_genus(genomes: list[Scanned], values: list[np.ndarray]) -> tuple[np.ndarray, int]:
    """The mean in which each genus has one vote, and the number of genera."""
    sizes = Counter(genome.listing["genus"] for genome in genomes)
    return np.average(values, 0, [1 / sizes[genome.listing["genus"]] for genome in genomes]), len(sizes)


def twice(genomes: list[Scanned]) -> np.ndarray:
    rates, genera = by_genus(genomes, [genome.copies > 1 for genome in genomes])
    ligase = np.isin([family.name for family in FAMILIES], TRNA_LIGASES)
    usual = by_genus(genomes, [genome.present for genome in genomes])[0] > 0.5
    prior = np.where(ligase, rates[ligase & usual].mean(), rates[~ligase & usual].mean())
    return (genera * rates + PRIOR_GENERA * prior) / (genera + PRIOR_GENERA)


def kept(drafts: list[Scanned]) -> np.ndarray:
    """The share of a lineage that has each family, allowing for how incomplete each draft is."""
    present = np.array([draft.present for draft in drafts])
    shares = np.ones(len(FAMILIES))
    for _ in range(30):
        completeness = np.minimum(present @ (shares * WEIGHTS) / (shares**2 @ WEIGHTS), 1)
        shares = (present.sum(axis=0) + 0.5) / (completeness.sum() + 0.5)
        # Only the product of the two is seen. The commonest quarter of families sets the scale.
        shares = np.minimum(shares / np.quantile(shares[WEIGHTS > 0], 0.75), 1)
    return np.where((shares < LOST_BELOW) & (WEIGHTS > 0), np.maximum(shares, LEAST_KEPT), 1)


def as_table(columns: dict[str, np.ndarray]) -> str:
    """The text that `Frequencies::parse` reads."""
    rows = [["family", *columns]]
    for index, family in enumerate(FAMILIES):
        rows.append([family.name, *(f"{round(float(column[index]), 3):g}" for column in columns.values())])
    return "".join("\t".join(row) + "\n" for row in rows)


def fit(genomes: list[Scanned]) -> str:
    """Lineages are fitted on drafts alone, which leaves the listed CPR genomes as a test."""
    isolates = [genome for genome in genomes if genome.listing.get("kind") == "isolate"]
    groups = {
        domain: [genome for genome in isolates if genome.listing["domain"] == domain] for domain in DOMAINS
    }
    columns = {
        domain: np.maximum(by_genus(group, [genome.present for genome in group])[0], LEAST_PRESENT)
        for domain, group in groups.items()
    }
    columns |= {f"{domain} twice": twice(group) for domain, group in groups.items()}
    eukaryotes = [genome for genome in genomes if genome.listing.get("kind") == "eukaryote"]
    columns["Eukaryota"] = np.mean([genome.present for genome in eukaryotes], axis=0)

    drafts = [genome for genome in genomes if not genome.listing]
    classes = {name: [draft for draft in drafts if name in draft.name] for name in CPR_CLASSES}
    lineages = {name: kept(members) for name, members in classes.items() if members}
    lineages["Any CPR"] = np.mean(list(lineages.values()), axis=0)
    # Other studies' drafts have no taxonomy. Those that these lineages claim stand for the rest of the CPR.
    tables = as_table(columns), as_table(columns | lineages)
    others = [
        draft
        for draft in drafts
        if not draft.name.startswith("cpr_")
        and len({judge(draft.hits, draft.lengths.sum(), table) for table in tables}) > 1
    ]
    return as_table(columns | lineages | {"Other CPR": kept(others)})


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--without", nargs="+", default=[], metavar="GENUS", help="genera to leave out")
    args = parser.parse_args()
    genomes = scan(args.data, harness.genomes_and_drafts(args.data, args.work))
    BUILT_IN.write_text(
        fit([genome for genome in genomes if genome.listing.get("genus") not in args.without])
    )
