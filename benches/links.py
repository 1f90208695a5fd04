"""How often links are right, what they cost, and which contigs they bring to their genome's bin.

The set is a folder from a real assembler with contigs.fa, depth.tsv and truth.tsv. The BAM files and
reads (s1.bam, s1_1.fa, s1_2.fa and so on) that `wild` has are used too.
Writes the tables of docs/links.md with --write.
"""

import os
import re
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from labelled import read_genomes
from metabat_rs import LinkKind, presets

# The sites of the universal primers 515F and 806R in 16S rRNA, and of 2241R in 23S rRNA.
RRNA = re.compile(rb"GTG[CT]CAGC[AC]GCCGCGGTAA|ATTAGA[AT]ACCC[CGT].GTAGTCC|AGTTT[AGT]ACTGGGGCGGT")
COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
# A contig is unlike its genome from this factor on. Shorter ones stray so far by chance.
UNUSUAL_FACTOR, UNUSUAL_BASES = 2, 2500


def precision(binning, genomes):
    links, lengths = binning.links, binning.assembly.lengths
    rows = links.ends // 2
    is_labelled, is_right = (genomes[rows] >= 0).all(axis=1), np.equal(*genomes[rows].T)
    for kind in LinkKind:
        chosen = is_labelled & (links.kinds == kind)
        clean = chosen & (links.branches.max(axis=1) == 1)
        if chosen.any():
            yield {
                "Kind": kind.name.lower().replace("_", " "),
                "Links": int(chosen.sum()),
                "Within a genome, %": 100 * is_right[chosen].mean(),
                "The same without branches, %": 100 * is_right[clean].mean() if clean.any() else None,
                "Bases with a link, %": 100
                * lengths[np.unique(rows[chosen])].sum()
                / lengths[genomes >= 0].sum(),
            }


def unusual_contigs(assembly, coverage, genomes):
    """The contigs with rRNA, and the others whose tetramers or depth are unlike their genome's."""
    records = assembly.source.content.read_bytes().upper().split(b"\n>")
    sequences = (record.partition(b"\n")[2].replace(b"\n", b"") for record in records)
    rrna = np.array(
        [any(map(RRNA.search, (bases, bases.translate(COMPLEMENT)[::-1]))) for bases in sequences]
    )
    lengths, depths = assembly.lengths, coverage.mean.sum(axis=1) + 0.01
    tnf = np.zeros((len(assembly), 136), np.float32)
    tnf[assembly.rows] = assembly.tnf
    judged = (genomes >= 0) & (lengths >= UNUSUAL_BASES) & ~rrna
    distances, ratios = np.zeros((2, len(assembly)))
    for genome in np.unique(genomes[judged]):
        rows = np.flatnonzero(judged & (genomes == genome))
        distances[rows] = np.linalg.norm(tnf[rows] - np.average(tnf[rows], 0, lengths[rows]), axis=1)
        ratios[rows] = np.abs(np.log(depths[rows]) - np.average(np.log(depths[rows]), 0, lengths[rows]))
    # Distances shrink with length, so each is held against the median of contigs of like length.
    octaves = np.log2(lengths.clip(1)).astype(int)
    for octave in np.unique(octaves[judged]):
        distances[judged & (octaves == octave)] /= np.median(distances[judged & (octaves == octave)]) or 1
    return {
        "rRNA": rrna & (genomes >= 0),
        "Unlike in composition": distances >= UNUSUAL_FACTOR,
        "Unlike in depth": ratios >= np.log(UNUSUAL_FACTOR),
    }


def home_bins(binning, genomes):
    """For each contig, the bin that has most of its genome and is mostly of that genome, or -1."""
    labels, lengths = binning.labels, binning.assembly.lengths
    bases = np.zeros((genomes.max() + 2, labels.max() + 2))
    np.add.at(bases, (genomes, labels), lengths)
    bases[-1] = 0
    is_home = (2 * bases > bases.sum(axis=1, keepdims=True)) & (2 * bases > bases.sum(axis=0))
    is_home[:, -1] = False
    return np.where(is_home.any(axis=1), is_home.argmax(axis=1), -1)[genomes]


def shuffled(links):
    """The same graph on other contigs."""
    places = np.random.default_rng(1).permutation(len(links.contigs)).astype(np.int32)
    return links.moved(links.contigs, places)


def outcomes(args, binnings, genomes, groups):
    homes = {label: home_bins(binning, genomes) for label, binning in binnings.items()}
    has_home = np.min(list(homes.values()), axis=0) >= 0
    for label, binning in binnings.items():
        table, pairs = args.work / "links.tsv", binning.tables.contig2bin.values()
        table.write_text("".join(f"{contig}\t{name}\n" for contig, name in zip(*pairs, strict=True)))
        scores = harness.score(args.set, table)
        row = {"Links": label, "Near-complete": scores["near_complete"], "Mixed": scores["mixed"]}
        for name, is_member in groups.items():
            if (chosen := is_member & has_home).any():
                found = binning.labels[chosen]
                right, placed = 100 * np.mean(found == homes[label][chosen]), 100 * np.mean(found >= 0)
                row[f"{name} ({chosen.sum():,} contigs)"] = f"{right:.0f}% ({placed - right:.0f}% astray)"
        yield row


def costs(args, bam, reads):
    contigs = args.set / "contigs.fa"
    inputs = {"BAM": [bam]} | ({"Reads": ["--contigs", contigs, "--reads", ",".join(reads)]} if reads else {})
    for label, words in inputs.items():
        command = [*harness.METABAT_RS, "depth", *words, "-t", args.threads, "-o", args.work / "depth.tsv"]
        builds = {**os.environ, "PYTHONPATH": str(args.before)}, os.environ
        runs = [[harness.measure(command, env=build) for build in builds] for _ in range(args.repeats)]
        before, after = (min(own, key=lambda cost: cost.cpu_s) for own in zip(*runs, strict=True))
        yield {
            "Depth from": label,
            "CPU s without links": before.cpu_s,
            "CPU s with": after.cpu_s,
            "MB without": before.peak_mb,
            "MB with": after.peak_mb,
        }


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("set", type=Path, help="the folder of the set")
    parser.add_argument(
        "--before", type=Path, help="a folder with a like build of the package, without links"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of each timing; default: %(default)s")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/links.md")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    features = dict.fromkeys(["tnf", "codon_words", "markers", "overlaps"], True)
    shortest = presets.MIN_CONTIG["pooled"]
    assembly = metabat_rs.read_assembly(args.set / "contigs.fa", min_length=shortest, **features)
    bams = sorted(args.set.glob("*.bam"))
    coverage = metabat_rs.read_coverage(bams or args.set / "depth.tsv", assembly, threads=args.threads)
    every = metabat_rs.Links.gathered([assembly.overlaps, coverage.links], assembly.names)
    choices = {"none": [], "overlaps": assembly.overlaps}
    if coverage.links:
        choices["overlaps and reads"] = every
    binnings = {
        label: metabat_rs.bin_contigs(assembly, coverage, links=links, threads=args.threads)
        for label, links in (choices | {"shuffled": shuffled(every)}).items()
    }
    genomes = read_genomes(args.set, assembly)
    tables = {
        "precision": list(precision(binnings[list(choices)[-1]], genomes)),
        "outcomes": list(outcomes(args, binnings, genomes, unusual_contigs(assembly, coverage, genomes))),
    }
    if args.before and bams:
        reads = sorted(map(str, args.set.glob(f"{bams[0].stem}_[12].fa")))
        tables["costs"] = list(costs(args, bams[0], reads))
    for name, rows in tables.items():
        harness.print_table(rows, name)
        if args.write:
            harness.write_section(harness.DOCS / "links.md", name, harness.table(rows))


if __name__ == "__main__":
    main()
