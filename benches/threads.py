"""Estimate how `bin` would use many cores, from the CPU time of each thread. Needs Linux and perf.

docs/benchmarks.md gives the method.
"""

import json
import sys
import tempfile
from bisect import bisect
from collections import Counter, defaultdict
from pathlib import Path

import harness

SAMPLE_SECONDS = 0.0005
PYTHON = "Python, between these"
STAGES = {
    "read_assembly": "FASTA, words and markers",
    "read_depth_tables": "Depth table",
    **dict.fromkeys(["find_overlaps", "add_up_links", "follow_links"], "Links"),
    "cluster_pooled": "Pooled clustering",
    "duplication": "Duplication",
    **dict.fromkeys(["depth_totals", "write_columns"], "Tables"),
    "split_fasta": "Writing the bins",
}

# Runs the command, and notes when each of these calls into the core starts and ends.
_TRACED = """
import json, sys, time
from metabat_rs import _core, cli
log, names, *arguments = sys.argv[1:]
changes = []
def traced(name, call):
    def wrapper(*values):
        changes.append((time.monotonic(), name))
        result = call(*values)
        changes.append((time.monotonic(), ""))
        return result
    return wrapper
for name in names.split():
    setattr(_core, name, traced(name, getattr(_core, name)))
status = cli.main(arguments)
with open(log, "w") as file:
    json.dump(changes, file)
sys.exit(status)
"""


def calls(arguments, scratch):
    """For each call and each stretch between two, its stage and the CPU seconds of each thread."""
    log, samples = scratch / "calls.json", scratch / "perf.data"
    record = ["perf", "record", "-e", "cpu-clock", "-c", round(SAMPLE_SECONDS * 1e9), "-k", "monotonic"]
    harness.run([*record, "-o", samples, sys.executable, "-c", _TRACED, log, " ".join(STAGES), *arguments])
    starts, names = zip((0, ""), *json.loads(log.read_text()), strict=True)
    seconds = defaultdict(Counter)
    for line in harness.run(["perf", "script", "-i", samples, "-F", "pid,tid,time"]).splitlines():
        thread, time = line.strip(" :").split()
        is_main = len(set(thread.split("/"))) == 1
        seconds[bisect(starts, float(time)) - 1]["main" if is_main else thread] += SAMPLE_SECONDS
    return [(STAGES.get(names[number], PYTHON), threads) for number, threads in seconds.items()]


def stages(arguments, threads, scratch):
    work, chain = Counter(), Counter()
    for stage, seconds in calls([*arguments, "-t", threads], scratch):
        longest = seconds["main"] + max((s for thread, s in seconds.items() if thread != "main"), default=0)
        work[stage] += seconds.total()
        chain[stage] += longest
    return work, chain


def rows(arguments, threads, scratch):
    alone = stages(arguments, 1, scratch)[0]
    work, chain = stages(arguments, threads, scratch)
    names = [name for name in dict.fromkeys([*STAGES.values(), PYTHON]) if alone[name]]
    figures = {name: (alone[name], work[name], chain[name]) for name in names}
    figures["The whole command"] = (alone.total(), work.total(), chain.total())
    for name, (one, many, longest) in figures.items():
        yield {
            "Stage": name,
            "Work on 1 thread, s": one,
            f"Work on {threads}, s": many,
            "Longest chain, s": longest,
            "Serial share": f"{min(1, max(0, (threads * longest / one - 1) / (threads - 1))):.1%}",
        }


def main():
    parser = harness.arguments(__doc__)
    parser.set_defaults(threads=64)
    parser.add_argument("--set", default="scale-100k", help="default: %(default)s")
    parser.add_argument("--write", action="store_true", help="put the table into docs/benchmarks.md")
    args = parser.parse_args()
    folder = harness.yardstick_set(args.data, args.work, args.set)
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        command = ["bin", folder / "contigs.fa", folder / "depth.tsv", "-o", Path(scratch, "bins")]
        found = list(rows(command, args.threads, Path(scratch)))
    harness.print_table(found, f"`bin` on {args.set}")
    if args.write:
        harness.write_section(harness.DOCS / "benchmarks.md", "threads", harness.table(found))


if __name__ == "__main__":
    main()
