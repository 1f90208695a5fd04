"""Bin the benchmark sets with each of our methods and with Debian's metabat2, and score the bins.

Results are kept under --work, and a tool runs again only when its code or the threads change. A run
of all the scored sets with the default tools also rewrites its tables in docs/benchmarks.md.
"""

import hashlib
import json
import os
import platform
import random
import shutil
import statistics
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import harness
from labelled import min_bin_size

WITH_PEERS = ("infant-gut", "mouse-gut", "assembled", "single", "trio", "cohort", "strains", "long-read")
CROWDED = ("halite", "sludge", "long-tail", "relatives", "sparse", "crowd", "virome")
UNSEEDED = ("infant-gut", "mouse-gut", "assembled", "halite", "sludge")
SCORED = (*WITH_PEERS, "paper", *CROWDED)
TIMED_ONLY = ("scale-100k", "scale-1m")
METHODS = ("pooled", "medoid")
DEFAULT_TOOLS = (*METHODS, "metabat2")
PEER_OPTIONS = {"metabat2": ["--seed", 1], "metabat1": ["--seed", 1, "-B", 1]}
# The others compare all pairs of contigs, which takes too long here.
TOOLS_FOR = {"paper": METHODS, "scale-100k": METHODS, **dict.fromkeys(("scale-1m", *CROWDED), ("pooled",))}
VARIANTS = ("as made", "reordered", "reverse-complemented")
COMPLEMENT = bytes.maketrans(b"ACGTacgt", b"TGCAtgca")

Result = dict[str, Any]
Row = dict[str, object]


@cache
def fingerprint(tool: str) -> str:
    if tool in METHODS:
        package = Path(find_spec("metabat_rs").origin).parent
        files = sorted(path for path in package.rglob("*.*") if path.suffix != ".pyc" and path.is_file())
    elif program := shutil.which(tool):
        files = [Path(program)]
    else:
        raise SystemExit(f"{tool} is not installed; Debian has it in the package metabat")
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def run_tool(tool: str, folder: Path, args: Namespace) -> Result:
    contigs, depth = folder / "contigs.fa", folder / "depth.tsv"
    smallest = min_bin_size(folder.name.partition("-seed")[0])
    harness.run(["cksum", contigs, depth])  # so that no tool waits for the disk
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        out = Path(scratch)
        if tool in METHODS:
            command = [*harness.METABAT_RS, "bin", contigs, depth, "-o", out, "--method", tool]
            command += ["--min-bin-size", smallest]
        else:
            command = [tool, "-i", contigs, "-a", depth, "-o", out / "bin", *PEER_OPTIONS[tool]]
        cost = harness.measure([*command, "-t", args.threads], cwd=out)
        if tool not in METHODS:
            harness.write_contig2bin(out.glob("bin.*.fa"), out / "contig2bin.tsv")
            if folder.parent == args.work / "sets":
                harness.peer_bins(args.work, folder, tool, partial(shutil.copy, out / "contig2bin.tsv"))
        return harness.score(folder, out / "contig2bin.tsv", smallest) | asdict(cost)


def write_variant(source: Path, variant: str, seed: int, folder: Path) -> None:
    """The same set in another form. A set has each sequence on one line."""
    lines = (source / "contigs.fa").read_bytes().splitlines()
    header, *depths = (source / "depth.tsv").read_bytes().splitlines()
    depth_of = {line.split(b"\t", 1)[0]: line for line in depths}
    records = list(zip(lines[::2], lines[1::2], strict=True))
    if variant == "reordered":
        random.Random(seed).shuffle(records)
    else:
        records = [(name, letters.translate(COMPLEMENT)[::-1]) for name, letters in records]
    (folder / "contigs.fa").write_bytes(b"".join(b"%s\n%s\n" % record for record in records))
    rows = [depth_of[name[1:].split()[0]] for name, _ in records]
    (folder / "depth.tsv").write_bytes(b"\n".join([header, *rows, b""]))
    shutil.copyfile(source / "truth.tsv", folder / "truth.tsv")


def results(name: str, args: Namespace, seed: int = 1, variant: str = VARIANTS[0]) -> dict[str, Result]:
    """Each tool's scores and costs on one form of one set."""
    found = {}
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        for tool in (tool for tool in args.tools if tool in TOOLS_FOR.get(name, args.tools)):
            kept = args.work / "results" / name / f"{tool}-{variant.replace(' ', '-')}-{seed}.json"
            key = {"fingerprint": fingerprint(tool), "threads": args.threads}
            found[tool] = json.loads(kept.read_text()) if kept.exists() and tool not in args.again else {}
            if key.items() <= found[tool].items():
                continue
            print(f"{name}, seed {seed}, {variant}: {tool}", file=sys.stderr, flush=True)
            folder = harness.yardstick_set(args.data, args.work, name, seed)
            if variant != VARIANTS[0]:
                if not any(Path(scratch).iterdir()):
                    write_variant(folder, variant, seed, Path(scratch))
                folder = Path(scratch)
            found[tool] = run_tool(tool, folder, args) | key
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(found[tool]))
    return found


def best_peers(data: Path) -> dict[str, dict[str, str]]:
    """From the recorded results of other binners, which a rebuilt data folder lacks."""
    path = data / "yardstick" / "peers.tsv"
    rows = harness.read_tsv(path) if path.exists() else []
    return {row["set"]: row for row in sorted(rows, key=lambda row: int(row["near_complete"]))}


def headline(sets: dict[str, dict[str, Result]], args: Namespace) -> list[Row]:
    peers, rows = best_peers(args.data), []
    for name, tools in sets.items():
        row = {"Set": name, "Genomes": next(iter(tools.values()))["genomes"]}
        row |= {tool: result["near_complete"] for tool, result in tools.items()}
        if name in peers:
            row |= {"Best peer": int(peers[name]["near_complete"]), "Which": peers[name]["binner"]}
        rows.append(row)
    if len(compared := [row for row in rows if row["Set"] in WITH_PEERS]) > 1:
        columns = [key for key in ("Genomes", *args.tools, "Best peer") if key in compared[0]]
        part = "" if len(compared) == len(WITH_PEERS) else f"{len(compared)} of "
        sums = {key: sum(row[key] for row in compared) for key in columns}
        rows.append({"Set": f"{part}the first eight", **sums})
    return rows


def details(sets: dict[str, dict[str, Result]]) -> Iterable[Row]:
    scores = {"Near-complete": "near_complete", "Medium": "medium", "Bins": "bins", "Mixed": "mixed"}
    scores |= {"Purity": "purity", "Recall": "recall"}
    costs = {"Wall s": "wall_s", "CPU s": "cpu_s", "Peak MB": "peak_mb"}
    for name, tools in sets.items():
        for tool, result in tools.items():
            row = {"Set": name, "Tool": tool}
            row |= {heading: result[key] if name in SCORED else None for heading, key in scores.items()}
            row |= {heading: result[key] for heading, key in costs.items()}
            if tool in METHODS and "metabat2" in tools:
                row["Times as fast as metabat2"] = tools["metabat2"]["wall_s"] / result["wall_s"]
            yield row


def machine(threads: int) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{threads} threads on {next(models, platform.machine())} ({os.cpu_count()} logical cores)"


def standing(args: Namespace) -> str:
    sets = {name: tools for name in args.sets if (tools := results(name, args))}
    scored = {name: tools for name, tools in sets.items() if name in SCORED}
    text = f"Near-complete genomes:\n\n{harness.table(headline(scored, args))}\n" if scored else ""
    return f"{text}Whole commands, with {machine(args.threads)}:\n\n{harness.table(details(sets))}"


def spread(args: Namespace) -> str:
    rows = []
    for name in (name for name in args.sets if name in SCORED and name not in UNSEEDED):
        runs = [results(name, args, seed) for seed in range(1, args.seeds + 1)]
        for tool in args.tools:
            row = {"Set": name, "Tool": tool}
            row["Near-complete at each seed"] = ", ".join(str(run[tool]["near_complete"]) for run in runs)
            for heading, key, digits in [
                ("Near-complete", "near_complete", 1),
                ("Medium", "medium", 1),
                ("Purity", "purity", 3),
            ]:
                values = [run[tool][key] for run in runs]
                row[heading] = f"{statistics.mean(values):.{digits}f} ± {statistics.stdev(values):.{digits}f}"
            rows.append(row)
    return f"Mean and standard deviation:\n\n{harness.table(rows)}"


def steadiness(args: Namespace) -> str:
    rows = []
    for name in (name for name in args.sets if name in SCORED):
        runs = {variant.capitalize(): results(name, args, 1, variant) for variant in VARIANTS}
        for tool in args.tools:
            counts = {form: "{near_complete} / {medium}".format_map(run[tool]) for form, run in runs.items()}
            rows.append({"Set": name, "Tool": tool, **counts})
    return f"Near-complete / medium-quality genomes from the same contigs:\n\n{harness.table(rows)}"


def main() -> None:
    parser = harness.arguments(__doc__)
    every_set, every_tool = (*SCORED, *TIMED_ONLY), (*METHODS, *PEER_OPTIONS)
    parser.add_argument(
        "--sets", nargs="+", choices=(*every_set, "all"), default=SCORED, help="default: all but scale-*"
    )
    parser.add_argument("--tools", nargs="+", choices=every_tool, default=DEFAULT_TOOLS)
    parser.add_argument("--again", nargs="+", choices=every_tool, default=(), help="ignore kept results")
    parser.add_argument(
        "--write", action="store_true", help="rewrite the docs' tables after a partial run too"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--seeds", type=int, default=1, metavar="N", help="show the spread over N seeds")
    mode.add_argument("--variants", action="store_true", help="reorder and reverse-complement the contigs")
    args = parser.parse_args()
    args.sets = harness.at_hand(args.data, every_set if "all" in args.sets else args.sets)
    args.work.mkdir(parents=True, exist_ok=True)

    report = steadiness if args.variants else spread if args.seeds > 1 else standing
    print(text := report(args))
    if args.write or (set(SCORED) <= set(args.sets) and set(DEFAULT_TOOLS) <= set(args.tools)):
        harness.write_section(harness.DOCS / "benchmarks.md", f"yardstick {report.__name__}", text)


if __name__ == "__main__":
    main()
