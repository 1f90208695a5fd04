"""Time `metabat-rs depth` beside jgi_summarize_bam_contig_depths, on every shape of alignment file.

Needs art_illumina, pbsim, minimap2 and samtools. Making the inputs takes about eight CPU-minutes, once.
"""

import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pysam

from harness import METABAT_RS, arguments, cached, measure, print_table, run, yardstick_set

JGI = "jgi_summarize_bam_contig_depths"
SHORT_READ_DEPTH = 20
LONG_READ_DEPTH = 8
SHALLOW_FILES = 262
SHALLOW_READS = 20_000
END_MARKER_BYTES = 28


def shell(script: str, folder: Path) -> None:
    run(["bash", "-euo", "pipefail", "-c", script], cwd=folder)


def make_short_reads(folder: Path, contigs: Path) -> None:
    shutil.copy(contigs, folder / "contigs.fa")
    shell(
        f"""
        art_illumina -ss HS25 -i contigs.fa -p -l 150 -f {SHORT_READ_DEPTH} -m 400 -s 50 -rs 1 -na -q -o r
        minimap2 -ax sr -t 2 contigs.fa r1.fq r2.fq | samtools view -b -o unsorted.bam
        rm r1.fq r2.fq
        samtools sort -m 2G -o sorted.bam unsorted.bam
        samtools view -C -T contigs.fa -o sorted.cram sorted.bam
        samtools view -h -o sorted.sam sorted.bam
        for copy in 1 2 3; do cp sorted.bam copy$copy.bam; done
        """,
        folder,
    )


def make_long_reads(folder: Path, contigs: Path) -> None:
    with pysam.FastxFile(str(contigs)) as records:
        longest = sorted(records, key=lambda record: -len(record.sequence))[:30]
    (folder / "contigs.fa").write_text("".join(f">{r.name}\n{r.sequence}\n" for r in longest))
    model = next(Path("/usr/share/pbsim").rglob("model_qc_clr"))
    shell(
        f"""
        pbsim --depth {LONG_READ_DEPTH} --model_qc {model} --accuracy-mean 0.93 --length-mean 8000 \\
            --length-sd 5000 --seed 1 contigs.fa
        cat sd_*.fastq | minimap2 -ax map-ont -t 2 contigs.fa - | samtools sort -o sorted.bam
        rm sd_*
        """,
        folder,
    )


def make_shallow_files(folder: Path, depths: Path) -> None:
    """Error-free 100-base reads, placed on a set's contigs by its depth table."""
    rows = [line.split("\t", 2) for line in depths.read_text().splitlines()[1:]]
    lengths = np.array([float(row[1]) for row in rows], np.int64)
    means = np.array([row[2].split("\t")[1::2] for row in rows], np.float32)
    names = [row[0] for row in rows]
    path = folder / "header"
    pysam.AlignmentFile(path, "wb", reference_names=names, reference_lengths=lengths.tolist()).close()
    header = path.read_bytes()[:-END_MARKER_BYTES]
    tail = struct.pack("<BBHHHiiii2sI", 2, 60, 0, 1, 0, 100, -1, -1, 0, b"r", 100 << 4)
    tail += b"\x12" * 50 + b"\x28" * 100 + b"NMC\0"
    records = np.zeros(SHALLOW_READS, [("size", "<i4"), ("at", "<i4", 2), ("tail", f"V{len(tail)}")])
    records["size"], records["tail"] = 8 + len(tail), tail
    random = np.random.default_rng(1)
    for sample in range(SHALLOW_FILES):
        weights = means[:, sample % means.shape[1]] * lengths
        contigs = random.choice(len(names), SHALLOW_READS, p=weights / weights.sum())
        places = np.column_stack([contigs, random.integers(lengths[contigs] - 100)])
        records["at"] = places[np.lexsort(places.T[::-1])]
        with pysam.BGZFile(str(path), "wb") as body:
            body.write(records.tobytes())
        (folder / f"sample{sample:03}.bam").write_bytes(header + path.read_bytes())
    path.unlink()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    args = parser.parse_args()
    work, threads = args.work / "depth", args.threads
    gut, paper = (yardstick_set(args.data, args.work, name) for name in ("infant-gut", "paper"))
    short = cached(work / "short", lambda folder: make_short_reads(folder, gut / "contigs.fa"))
    long = cached(work / "long", lambda folder: make_long_reads(folder, gut / "contigs.fa"))
    shallow = cached(work / "shallow", lambda folder: make_shallow_files(folder, paper / "depth.tsv"))
    many = sorted(shallow.iterdir())
    # MetaBAT's tool finds a CRAM's reference by the path in its header, which was a temporary one.
    with pysam.AlignmentFile(short / "sorted.cram", reference_filename=str(short / "contigs.fa")) as cram:
        recorded = Path(cram.header["SQ"][0]["UR"]).parent
    if not recorded.exists():
        recorded.symlink_to(short)
    offline = {name: str(work / "no-references" / "%s") for name in ("REF_PATH", "REF_CACHE")}
    environment = os.environ | offline | {"OMP_NUM_THREADS": str(threads)}

    # A name, the files, our options, and the peer's (None where it refuses the input).
    shapes = [
        ("sorted BAM", [short / "sorted.bam"], [], []),
        ("four sorted BAMs", [short / "sorted.bam", *short.glob("copy*.bam")], [], []),
        ("unsorted BAM", [short / "unsorted.bam"], [], None),
        ("SAM", [short / "sorted.sam"], [], []),
        ("CRAM", [short / "sorted.cram"], ["--contigs", short / "contigs.fa"], []),
        ("long reads", [long / "sorted.bam"], [], ["--percentIdentity", 85]),
        (f"{len(many)} shallow BAMs", many, [], []),
    ]
    out, rows = work / "depth.tsv", []
    for name, files, ours, theirs in (shape for shape in shapes if args.only in shape[0]):
        command = [*METABAT_RS, "depth", *files, *ours, "-o", out, "-t"]
        repeats = 2 if files[0].suffix == ".bam" and len(files) == 1 else 1
        one, cost = (measure([*command, count], repeats=repeats) for count in (1, threads))
        row = {"input": name, "MB": sum(file.stat().st_size for file in files) / 1e6, "wall s": cost.wall_s}
        row |= {"CPU s": cost.cpu_s, "peak MB": cost.peak_mb, "speed-up over -t 1": one.wall_s / cost.wall_s}
        if theirs is not None:
            # The peer takes minutes on all the shallow files, so it gets the first few.
            timed = files[:16]
            peer = measure([JGI, "--outputDepth", out, *theirs, *timed], repeats=repeats, env=environment)
            if timed != files:
                rows.append(row)
                cost = measure([*METABAT_RS, "depth", *timed, "-o", out, "-t", threads])
                row = {"input": f"{len(timed)} of them", "wall s": cost.wall_s, "CPU s": cost.cpu_s}
            row |= {"jgi wall s": peer.wall_s, "jgi CPU s": peer.cpu_s, "jgi peak MB": peer.peak_mb}
            row["CPU / jgi's"] = cost.cpu_s / peer.cpu_s
        rows.append(row)
    print_table(rows, f"`depth` at {threads} threads")

    if args.only in "bin":
        cost = measure([*METABAT_RS, "bin", paper / "contigs.fa", *many, "-o", work / "bins", "-t", threads])
        row = {"files": len(many), "wall s": cost.wall_s, "CPU s": cost.cpu_s, "peak MB": cost.peak_mb}
        print_table([row], "`bin` on the `paper` assembly and the shallow BAMs")


if __name__ == "__main__":
    main()
