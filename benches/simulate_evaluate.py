"""Time `simulate` and `evaluate` at a million contigs, and simulated reads beside ART's."""

import shutil
from pathlib import Path

import harness

READ_DEPTH = 10


def row(job: str, command: list[object]) -> dict[str, object]:
    cost = harness.measure(command)
    return {"Job": job, "Wall s": cost.wall_s, "CPU s": cost.cpu_s, "Peak MB": cost.peak_mb}


def mix_up(truth: Path, bins: Path) -> int:
    """Write the truth backwards, with every tenth contig in one mixed bin; return the contigs."""
    rows = [line.split("\t") for line in truth.read_text().splitlines()][::-1]
    bins.write_text("".join(f"{row[0]}\t{row[1] if i % 10 else 'mixed'}\n" for i, row in enumerate(rows)))
    return len(rows)


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    genomes = sorted(harness.genomes(args.data, args.work).glob("*.fa"))
    out = args.work / "simulated"
    simulate = [*harness.METABAT_RS, "simulate", "-o", out, "-t", args.threads]

    def simulation(job: str, *words: object) -> dict[str, object]:
        shutil.rmtree(out, ignore_errors=True)
        return row(f"simulate, {job}", [*simulate, *words])

    length = sum(path.stat().st_size for path in genomes) // 1_000_000
    rows = [
        simulation(f"{len(genomes)} genomes, 256 samples", *genomes, "--samples", 256),
        simulation("a million contigs, 10 samples", *genomes, "--min-length", 300, "--mean-length", length),
    ]
    contigs = mix_up(out / "truth.tsv", out / "bins.tsv")
    evaluate = ["evaluate", "--truth", out / "truth.tsv", out / "bins.tsv", "--json", "-t", args.threads]
    rows.append(row(f"evaluate, {contigs:,} contigs", [*harness.METABAT_RS, *evaluate]))

    largest = max(genomes, key=lambda path: path.stat().st_size)
    reads = f"{largest.stat().st_size / 1e6:.0f} Mb at depth {READ_DEPTH}"
    one = [largest, "--samples", 1, "--depth", READ_DEPTH, "--genome-spread", 0]
    rows += [simulation(f"{reads}, FASTQ.gz", *one, "--reads"), simulation(f"{reads}, BAM", *one, "--bam")]
    art = ["art_illumina", "-ss", "HS25", "-p", "-na", "-l", 150, "-m", 360, "-s", 45, "-f", READ_DEPTH]
    rows.append(row(f"ART, {reads}, plain FASTQ", [*art, "-i", largest, "-o", out / "art"]))
    shutil.rmtree(out)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
