"""Time reading and writing depth tables of several shapes, beside NumPy's text reader."""

import gzip
import shutil
import sys
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from metabat_rs.coverage import Coverage, Sample

TALL = 1_000_000
READ = "import sys, metabat_rs; c = metabat_rs.read_coverage(sys.argv[2:], threads=int(sys.argv[1]))"
LOADTXT = """
import sys, numpy
for path in sys.argv[3:]:
    numpy.loadtxt(path, numpy.float32, skiprows=int(sys.argv[1]), usecols=range(1, int(sys.argv[2])))
"""


def invent(contigs: int, samples: int) -> Coverage:
    random = np.random.default_rng(1)
    mean = random.lognormal(1, 1.5, (contigs, samples)).astype(np.float32)
    variance = mean * random.uniform(0.7, 3, mean.shape).astype(np.float32)
    return Coverage(
        [f"k141_{row}" for row in range(contigs)],
        random.integers(1000, 50_000, contigs),
        [Sample(f"s{number}.bam", "") for number in range(samples)],
        mean,
        variance,
        np.zeros(contigs, np.bool_),
    )


def fill(folder: Path) -> None:
    wide = invent(80_000, 256)
    wide.write(folder / "wide.tsv")
    invent(TALL, 3).write(folder / "tall.tsv")
    with (folder / "tall.tsv").open("rb") as plain, gzip.open(folder / "tall.tsv.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    for number in range(64):
        rows = zip(wide.contigs, wide.mean[:, number].tolist(), strict=True)
        (folder / f"aemb{number}.tsv").write_text("".join(f"{name}\t{depth:f}\n" for name, depth in rows))


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    folder = harness.cached(args.work / "tables", fill)
    rows = []
    for shape, paths, header_lines, columns in (
        ("80,000 contigs, 256 samples", [folder / "wide.tsv"], 1, 515),
        ("1,000,000 contigs, 3 samples", [folder / "tall.tsv"], 1, 9),
        ("the same, gzip", [folder / "tall.tsv.gz"], 1, 9),
        ("80,000 contigs, 64 aemb files", sorted(folder.glob("aemb*")), 0, 2),
    ):
        ours = harness.measure([sys.executable, "-c", READ, args.threads, *paths], repeats=3)
        write = f"{READ}; c.write({str(args.work / 'written.tsv')!r}, threads=int(sys.argv[1]))"
        both = harness.measure([sys.executable, "-c", write, args.threads, *paths])
        peer = harness.measure([sys.executable, "-c", LOADTXT, header_lines, columns, *paths])
        rows.append(
            {
                "table": shape,
                "MB": sum(path.stat().st_size for path in paths) / 1e6,
                "read, s": ours.wall_s,
                "read, CPU s": ours.cpu_s,
                "peak MB": ours.peak_mb,
                "read and write, CPU s": both.cpu_s,
                "numpy.loadtxt, CPU s": peer.cpu_s,
            }
        )
    harness.print_table(rows, f"Depth tables, metabat_rs {metabat_rs.__version__}, with Python's start")


if __name__ == "__main__":
    main()
