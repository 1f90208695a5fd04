"""What the benchmarks share: arguments, timing, the sets and their scores, and tables."""

import math
import shlex
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import metabat_rs
from datasets import sets
from datasets.pool import Pool
from datasets.tsv import read_tsv as read_tsv
from metabat_rs.presets import MIN_BIN_SIZE

METABAT_RS = [sys.executable, "-m", "metabat_rs"]
DOCS = Path(__file__).resolve().parent.parent / "docs"

# A child's peak memory starts at its parent's, so a bare interpreter starts and measures it.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.perf_counter() - started
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
with open(sys.argv[1], "w") as file:
    print(wall, usage.ru_utime + usage.ru_stime, peak, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    """User and system time, with that of the command's children."""
    peak_mb: float
    """Resident memory of the largest process."""


def arguments(description: str | None) -> ArgumentParser:
    """A parser that has `data`, `--work` and `--threads`."""
    parser = ArgumentParser(description=description)
    parser.add_argument("data", metavar="DATA", type=absolute, help="the folder that rebuild.py fills")
    parser.add_argument("--work", type=absolute, required=True, help="keeps inputs and results between runs")
    parser.add_argument("-t", "--threads", type=int, default=2, help="default: %(default)s")
    return parser


def absolute(path: str) -> Path:
    return Path(path).resolve()


def run(command: Iterable[object], **options: Any) -> str:
    """Return a command's output, or stop with its messages. `options` go to `subprocess.run`."""
    words = [str(word) for word in command]
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(words, stderr=subprocess.PIPE, text=True, errors="replace", **options)
    if done.returncode:
        shown = shlex.join(word for word in words if word != _STOPWATCH)
        raise SystemExit(f"{shown} failed with status {done.returncode}:\n{done.stderr[-4000:]}")
    return done.stdout or ""


def measure(command: Sequence[object], *, repeats: int = 1, **options: Any) -> Cost:
    """What the quickest of `repeats` runs cost. For a pipeline, pass `["sh", "-c", ...]`."""
    options.setdefault("stdout", subprocess.DEVNULL)
    costs = []
    with tempfile.NamedTemporaryFile() as figures:
        for _ in range(repeats):
            run([sys.executable, "-ISc", _STOPWATCH, figures.name, *command], **options)
            costs.append(Cost(*map(float, Path(figures.name).read_text().split())))
    return min(costs, key=lambda cost: cost.wall_s)


def cached(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Return `folder`, which `fill` makes if it is missing. A stopped `fill` is not taken for done."""
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        fill(partial)
        partial.rename(folder)
    return folder


def yardstick_set(data: Path, work: Path, name: str, seed: int = 1) -> Path:
    """The folder, under `work/sets`, of a set's contigs.fa, depth.tsv and truth.tsv."""
    return cached(
        work / "sets" / (name if seed == 1 else f"{name}-seed{seed}"),
        lambda folder: sets.make(name, folder, seed, data, mirrors(work)),
    )


def at_hand(data: Path, names: Collection[str]) -> list[str]:
    """Leave out, with a note, the sets that cannot be rebuilt and that the data folder lacks."""
    if absent := [name for name in names if sets.is_absent(name, data)]:
        print(f"{data} lacks {', '.join(absent)}, which cannot be rebuilt; going on without", file=sys.stderr)
    return [name for name in names if name not in absent]


def mirrors(work: Path) -> Path:
    """The folder of the git copies of public repositories."""
    return work / "mirrors"


def genomes(data: Path, work: Path) -> Path:
    """A folder with every listed genome as FASTA."""
    return cached(work / "genomes", lambda folder: Pool.open(data).write_fasta(folder))


def genomes_and_drafts(data: Path, work: Path) -> Path:
    """The same, with the published bins of the real assemblies."""
    return cached(
        work / "genomes-and-drafts",
        lambda folder: sets.pool_with_drafts(data, mirrors(work)).write_fasta(folder),
    )


def isolates(data: Path) -> list[dict[str, str]]:
    """The rows of the genomes' table that are cultured genomes."""
    return Pool.open(data).of_kind("isolate")


def score(folder: Path, contig2bin: Path, smallest: int = MIN_BIN_SIZE) -> dict[str, float]:
    """The main figures of `metabat_rs.evaluate` for the bins of a set."""
    found = metabat_rs.evaluate(folder / "truth.tsv", contig2bin, min_size=smallest)
    counts = {key: getattr(found, key) for key in ("genomes", "near_complete", "medium", "bins", "mixed")}
    purity = 0.0 if math.isnan(found.purity) else found.purity
    return counts | {"purity": round(purity, 3), "recall": round(found.recall, 3)}


def peer_bins(work: Path, folder: Path, tool: str, fill: Callable[[Path], object]) -> Path:
    """Another binner's table for a set. It is slow to make, so the scripts share it."""
    return cached(work / "peers" / folder.name / tool, fill) / "contig2bin.tsv"


def write_contig2bin(bins: Iterable[Path], path: Path) -> Path:
    """Turn bins as FASTA files, which is how MetaBAT leaves them, into the table that `score` takes."""
    with path.open("w") as table:
        for fasta in sorted(bins):
            with fasta.open() as lines:
                table.writelines(f"{line[1:].split()[0]}\t{fasta.stem}\n" for line in lines if line[0] == ">")
    return path


def table(rows: Iterable[Mapping[str, object]]) -> str:
    """Markdown, with the rows' keys as the header. Floats get three significant digits."""
    rows = list(rows)
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [header, ["---"] * len(header), *([cell(row.get(key)) for key in header] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def print_table(rows: Iterable[Mapping[str, object]], title: str | None = None) -> None:
    print(f"### {title}\n\n" if title else "", table(rows), sep="", flush=True)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)


def write_section(page: Path, name: str, text: str) -> None:
    """Put `text` between `<!-- name -->` and `<!-- /name -->`, which are appended if the page lacks them."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->\n"
    before, found, rest = page.read_text().partition(start)
    page.write_text(f"{before if found else before + chr(10)}{start}{text}{end}{rest.partition(end)[2]}")
