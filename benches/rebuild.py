"""Rebuild the benchmarks' data and sets from git copies of public repositories. See docs/datasets.md.

The copies go in the folder `mirrors` under --work. If some are missing, this prints the commands that
clone them. What exists is kept. The status is 1 if a genome or a set differs from the recorded one.
"""

import shlex
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import harness
from datasets import checksums, genomes, mouse_gut, repositories, sets, stored
from datasets.pool import Pool
from datasets.tsv import SOURCES, read_tsv

COSTLY = ("scale-1m", "wild")


def require_copies(args: Namespace) -> None:
    needed = {study["repo"] for study in read_tsv(args.sources / "published.tsv")}
    for part, listing in ("genomes", "genomes.tsv"), ("assemblies", "mouse-gut.tsv"):
        if not (args.data / part).exists():
            needed |= {row["source_repo"] for row in read_tsv(args.sources / listing)}
    mirrors = harness.mirrors(args.work)
    if missing := sorted(name for name in needed if not repositories.git_folder(name, mirrors)):
        for name in missing:
            copy = shlex.quote(str(repositories.copy_of(name, mirrors)))
            print(f"git clone --bare https://github.com/{name} {copy}", flush=True)
        raise SystemExit(
            f"{mirrors} lacks {len(missing)} of the repositories; clone them, then run this again"
        )


def fill_data(args: Namespace) -> None:
    mirrors = harness.mirrors(args.work)

    def fill_genomes(folder: Path) -> None:
        genomes.write(read_tsv(args.sources / "genomes.tsv"), mirrors, folder, args.threads)

    def fill_assemblies(folder: Path) -> None:
        shutil.copyfile(args.sources / "published.tsv", folder / "published.tsv")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            mouse_gut.write(read_tsv(args.sources / "mouse-gut.tsv"), mirrors, Path(scratch))
            stored.pack(Path(scratch), folder / "mouse-gut")

    harness.cached(args.data / "genomes", fill_genomes)
    harness.cached(args.data / "assemblies", fill_assemblies)


def check_genomes(args: Namespace) -> list[str]:
    """Return those that differ."""
    pool, rows = Pool.open(args.data), read_tsv(args.sources / "genomes.tsv")
    different = [row["id"] for row in rows if checksums.of_genome(pool, row["id"]) != row["checksum"]]
    print(f"genomes: {len(rows) - len(different)} of {len(rows)} as recorded", file=sys.stderr)
    return different


def make_sets(args: Namespace) -> Iterator[str]:
    """Yield those that differ."""
    recorded = {row["set"]: row["checksum"] for row in read_tsv(args.sources / "sets.tsv")}
    for name in harness.at_hand(args.data, args.sets):
        folder = harness.yardstick_set(args.data, args.work, name)
        if name not in recorded:
            print(f"{name}: made; no checksum is recorded", file=sys.stderr)
        elif checksums.of_set(folder) == recorded[name]:
            print(f"{name}: as recorded", file=sys.stderr)
        else:
            yield name


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument(
        "--sets",
        nargs="*",
        choices=sets.NAMES,
        default=[name for name in sets.NAMES if name not in COSTLY],
        metavar="SET",
        help=f"default: all but {' and '.join(COSTLY)}",
    )
    parser.add_argument("--sources", type=Path, default=SOURCES, help="a changed copy of datasets/sources")
    args = parser.parse_args()
    if args.data == args.work:
        parser.error("DATA and --work must differ, since each gets a folder named genomes")
    require_copies(args)
    fill_data(args)
    if different := [*check_genomes(args), *make_sets(args)]:
        raise SystemExit(f"these differ from the recorded ones, so figures may too: {', '.join(different)}")


if __name__ == "__main__":
    main()
