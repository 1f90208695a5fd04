"""The medoid method beside `metabat1 -B 1`, and its cost on large inputs."""

import tempfile
from pathlib import Path

import harness

COMPARED = ("infant-gut", "assembled")
LARGE = ("scale-100k", "paper")


def ours(folder, out, threads):
    files = folder / "contigs.fa", folder / "depth.tsv"
    cost = harness.measure(
        [*harness.METABAT_RS, "bin", *files, "-o", out, "--method", "medoid", "-t", threads]
    )
    return cost, out / "contig2bin.tsv"


def metabat1(folder, out, threads):
    files = "-i", folder / "contigs.fa", "-a", folder / "depth.tsv"
    cost = harness.measure(
        ["metabat1", *files, "-o", out / "bin", "-B", 1, "--seed", 1, "-t", threads], cwd=out
    )
    return cost, harness.write_contig2bin(out.glob("bin.*.fa"), out / "contig2bin.tsv")


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=COMPARED + LARGE, help="default: %(default)s")
    args = parser.parse_args()
    rows = []
    for name in harness.at_hand(args.data, args.sets):
        folder = harness.yardstick_set(args.data, args.work, name)
        binners = {"medoid": ours} | ({} if name in LARGE else {"metabat1 -B 1": metabat1})
        for binner, run in binners.items():
            with tempfile.TemporaryDirectory(dir=args.work) as out:
                cost, bins = run(folder, Path(out), args.threads)
                # The scale sets repeat genomes, so their scores mean nothing.
                score = {} if name.startswith("scale") else harness.score(folder, bins)
            costs = {"wall s": cost.wall_s, "CPU s": cost.cpu_s, "peak MB": cost.peak_mb}
            rows.append({"set": name, "binner": binner, **costs, **score})
    harness.print_table(rows)


if __name__ == "__main__":
    main()
