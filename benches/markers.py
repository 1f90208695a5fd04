"""The marker finder on genera left out of its fit, and its cost beside Prodigal and hmmsearch.

Needs pyrodigal and pyhmmer for the labels, and prodigal and hmmsearch for the timings. The first run
labels the genomes and fits a model for each fold; delete WORK/markers/fold* to fit them again.
"""

import logging
import os
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from fitting.marker_archaea import archaeal_profiles
from fitting.marker_labels import Genome, pieces, prokaryotes, public_profiles, reference
from fitting.markers import fit, label_all

FOLDS = 3
TRIALS = 10
TIMED = ("Archaeoglobus_fulgidus_DSM_4304", "Enterococcus_faecalis_OG1RF", "GCF_000008345.1")


def folds(genomes: list[Genome]) -> list[set[str]]:
    """Deal the genera out phylum by phylum, so that each fold has its share of each."""
    genera = list(
        dict.fromkeys(g.genus for g in sorted(genomes, key=lambda g: (g.domain, g.phylum, g.genus)))
    )
    return [set(genera[fold::FOLDS]) for fold in range(FOLDS)]


def agreement(genome: Genome, labels: list, hits: dict) -> Counter:
    families = {family.name for family in metabat_rs.marker_families()}
    wanted = [label for label in reference(labels) if label.family in families]
    counts = Counter(reference=len(wanted))
    found = set()
    for contig, own in enumerate(hits.values()):
        for hit in own:
            here = [
                label for label in labels if label.overlaps(contig, hit.start, hit.end, hit.strand == "-")
            ]
            same = [label for label in here if label.family == hit.family]
            found |= {label.gene for label in same if label.trusted}
            lacking = all(label.family != hit.family for label in wanted)
            kind = (
                "agreed" if any(label.trusted for label in same) else "weak" if same and lacking else "other"
            )
            counts[kind] += 1
    counts["found"] = sum(label.gene in found for label in wanted)
    return counts


def judge(contigs: list[bytes]) -> metabat_rs.Quality:
    return metabat_rs.estimate_quality(
        metabat_rs.read_assembly(contigs, markers=True, threads=1), [0] * len(contigs)
    )


def with_indels(contig: bytes, random: np.random.Generator) -> bytes:
    letters = np.frombuffer(contig, np.uint8)
    return np.repeat(letters, random.choice([0, 1, 2], len(letters), p=[0.0005, 0.999, 0.0005])).tobytes()


def cut_up(genome: Genome, length: int) -> list[bytes]:
    return [letters for _, _, letters in pieces(genome.contigs, length)]


def try_genome(genome: Genome, labels: list, others: list[Genome]) -> dict:
    random = np.random.default_rng(genome.size)
    contigs = genome.contigs
    whole = metabat_rs.read_assembly(contigs, markers=True, threads=1)
    quality = metabat_rs.estimate_quality(whole, [0] * len(whole))
    own, foreign = cut_up(genome, 8000), cut_up(others[random.integers(len(others))], 8000)
    both = metabat_rs.read_assembly(own + foreign, markers=True, threads=1)

    def sample(own_share: float, foreign_share: float) -> metabat_rs.Quality:
        shares = ((len(own), own_share), (len(foreign), foreign_share))
        chosen = np.concatenate([random.permutation(count) < share * count for count, share in shares])
        return metabat_rs.estimate_quality(both, np.where(chosen, 0, -1))

    return {
        "genome": genome,
        "counts": agreement(genome, labels, metabat_rs.find_markers(whole)),
        "whole": quality,
        "in 2 kb pieces": judge(cut_up(genome, 2000)),
        "with an indel a kb": judge([with_indels(contig, random) for contig in contigs]),
        "domain": quality.domain[0] == genome.domain,
        "half": [sample(0.5, 0).completeness[0] for _ in range(TRIALS)],
        "mixed": [sample(1, 0.3).contamination[0] for _ in range(TRIALS)],
    }


def try_fold(model: Path, labelled: dict) -> list[dict]:
    """Runs in a process of its own, since a process loads one model."""
    os.environ["METABAT_RS_MARKERS"] = str(model)
    logging.disable(logging.WARNING)  # Pieces of scaffolds may be all N.
    return [
        try_genome(genome, labels, [other for other in labelled if other.genus != genome.genus])
        for genome, labels in labelled.items()
    ]


def summary(results: list[dict]) -> dict[str, object]:
    counts = sum((result["counts"] for result in results), Counter())
    hits = counts["agreed"] + counts["weak"] + counts["other"]
    row = {
        "Genomes": len(results),
        "Reference hits found, %": 100 * counts["found"] / counts["reference"],
        "Precision, %": f"{100 * counts['agreed'] / hits:.2f}",
        "Precision if sole copies under the cutoff count, %": 100
        * (counts["agreed"] + counts["weak"])
        / hits,
        "Right domain, %": 100 * np.mean([result["domain"] for result in results]),
    }
    for form in ("whole", "in 2 kb pieces", "with an indel a kb"):
        quality = metabat_rs.Quality(*map(np.concatenate, zip(*(r[form] for r in results), strict=True)))
        row[f"Near-complete, {form}, %"] = 100 * np.mean(quality.grade == "near_complete")
        row[f"Mean completeness / contamination, {form}"] = (
            f"{quality.completeness.mean():.1f} / {quality.contamination.mean():.1f}"
        )
    row["Half a genome: mean error, points"] = abs(
        np.array([result["half"] for result in results]) - 50
    ).mean()
    row["30% of another: over 10% contaminated, %"] = (
        100 * (np.array([r["mixed"] for r in results]) > 10).mean()
    )
    return row


def accuracy(data: Path, work: Path, write: bool) -> None:
    genomes = prokaryotes(data)
    labelled = label_all(genomes, archaeal_profiles(genomes, work), work)
    results = []
    for number, genera in enumerate(folds(genomes)):
        folder = harness.cached(
            work / f"fold{number}",
            lambda folder, out=genera: (folder / "model.bin").write_bytes(fit(data, work, out)),
        )
        held_out = {genome: labels for genome, labels in labelled.items() if genome.genus in genera}
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results += process.submit(try_fold, folder / "model.bin", held_out).result()
    groups = {
        "All isolates": lambda genome: genome.isolate,
        "Bacteria": lambda genome: genome.isolate and genome.domain == "Bacteria",
        "Archaea": lambda genome: genome.domain == "Archaea",
        "CPR MAGs": lambda genome: not genome.isolate,
    }
    columns = {name: summary([r for r in results if has(r["genome"])]) for name, has in groups.items()}
    rows = [
        {"": key, **{name: column[key] for name, column in columns.items()}} for key in columns["Bacteria"]
    ]
    harness.print_table(rows, "Genera left out of the fit")
    if write:
        harness.write_section(harness.DOCS / "markers.md", "accuracy", harness.table(rows))


def speed(data: Path, work: Path) -> None:
    files = [harness.genomes(data, work) / f"{name}.fa" for name in TIMED]
    called = work / "markers" / "timed.faa"
    search = ["hmmsearch", "--cpu", 0, "--cut_tc", "--noali", public_profiles(work / "markers"), called]
    prodigal = hmmsearch = 0.0
    for file in files:
        prodigal += harness.measure(["prodigal", "-q", "-i", file, "-a", called]).cpu_s
        hmmsearch += harness.measure(search).cpu_s
    assess = metabat_rs.assess  # Imported before the clock starts.
    started = time.process_time()
    megabases = sum(row.size for row in assess(files, threads=1)) / 1e6
    ours = time.process_time() - started
    everything = sorted(harness.genomes(data, work).iterdir())
    costs = {
        "`assess()`, with loading the model": (megabases, ours),
        "Prodigal": (megabases, prodigal),
        "Prodigal and hmmsearch": (megabases, prodigal + hmmsearch),
        "`metabat-rs assess` on every genome": (
            sum(row.size for row in metabat_rs.assess(everything)) / 1e6,
            harness.measure([*harness.METABAT_RS, "assess", "-t", 1, *everything]).cpu_s,
        ),
    }
    rows = [
        {
            "": name,
            "Mb": size,
            "CPU s": cpu,
            "Mb a CPU second": size / cpu,
            "Times ours": cpu / size / (ours / megabases),
        }
        for name, (size, cpu) in costs.items()
    ]
    harness.print_table(rows, "CPU time on one thread")


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--write", action="store_true", help="put the accuracy table in docs/markers.md")
    args = parser.parse_args()
    (args.work / "markers").mkdir(parents=True, exist_ok=True)
    if args.only != "speed":
        accuracy(args.data, args.work / "markers", args.write)
    if args.only != "accuracy":
        speed(args.data, args.work)


if __name__ == "__main__":
    main()
