"""`wild`: an uneven community, rich in relatives, put through a real assembler and mapper.

The folder keeps the genomes, the reads, the BAM files and MEGAHIT's own folder.
"""

import random
import shutil
import subprocess
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

from datasets import fasta, reads
from datasets.pool import Pool
from datasets.set_files import CONTIGS, DEPTH, TRUTH
from datasets.tsv import Row

PROGRAMS = ("megahit", "minimap2", "samtools", "jgi_summarize_bam_contig_depths")
SAMPLES = ("s1", "s2", "s3")
ISOLATES, MAGS, LARGEST_GENOME, SHORTEST_LABELLED = 90, 4, 4_200_000, 1000
CHOICE_SEED, READS_SEED = 5, 21


def choose(pool: Pool) -> list[Row]:
    """Genera with several members first, and at most two strains of a species."""
    rows = list(pool.rows)
    random.Random(CHOICE_SEED).shuffle(rows)
    members = Counter(row["genus"] for row in pool.of_kind("isolate"))
    small = [row for row in rows if row["kind"] == "isolate" and int(row["total_bp"]) < LARGEST_GENOME]
    strains, chosen = Counter(), []
    for row in small:
        if members[row["genus"]] >= 3 and strains[row["species_cluster"]] < 2:
            strains[row["species_cluster"]] += 1
            chosen.append(row)
    chosen += [row for row in small if members[row["genus"]] < 3]
    mags, phages = ([row for row in rows if row["kind"] == kind] for kind in ("mag", "phage"))
    return chosen[:ISOLATES] + mags[:MAGS] + phages


def write_reads(pool: Pool, folder: Path) -> None:
    """And the genomes, whose sequences' names start with their species."""
    (folder / "genomes").mkdir()
    genomes = []
    for row in choose(pool):
        genomes.append(replicons := pool.replicons(row["id"]))
        records = ((f"{row['species_cluster']}|{row['id']}|{i}", r) for i, r in enumerate(replicons))
        fasta.write(folder / "genomes" / f"{row['id']}.fa", records)
    with ExitStack() as stack:
        files = [[stack.enter_context((folder / f"{s}_{m}.fa").open("wb")) for m in (1, 2)] for s in SAMPLES]
        reads.sequence(genomes, files, READS_SEED)


def assemble_and_map(folder: Path) -> None:
    first, second = (",".join(f"{sample}_{mate}.fa" for sample in SAMPLES) for mate in (1, 2))
    for command in (
        f"megahit -1 {first} -2 {second} --k-list 27,55,83 -m 0.3 -o asm",
        f"cut -d ' ' -f 1 asm/final.contigs.fa >{CONTIGS}",
        *(f"minimap2 -ax sr {CONTIGS} {s}_1.fa {s}_2.fa | samtools sort -o {s}.bam" for s in SAMPLES),
        f"jgi_summarize_bam_contig_depths --outputDepth {DEPTH} s?.bam",
        f"minimap2 -x asm10 <(cat genomes/*.fa) {CONTIGS} >matches.paf",
    ):
        subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, check=True)


def truth(matches: Path) -> str:
    """A contig's label is the species that it matches best."""
    matched: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for line in matches.read_text().splitlines():
        contig, length, _, _, _, target, _, _, _, bases, *tags = line.split("\t")
        if int(length) >= SHORTEST_LABELLED and "tp:A:P" in tags:
            matched[contig, length][target.split("|")[0]] += int(bases)
    return "".join(f"{name}\t{hits.most_common(1)[0][0]}\t{size}\n" for (name, size), hits in matched.items())


def write(pool: Pool, folder: Path) -> None:
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        raise SystemExit(f"the set wild needs {', '.join(missing)}")
    write_reads(pool, folder)
    assemble_and_map(folder)
    (folder / TRUTH).write_text(truth(folder / "matches.paf"))
