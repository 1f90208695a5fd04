"""What the tables and the report cost, and how large and slow to open the report is. Times are CPU time.

With --picture RESULTS it only draws docs/report.png from that folder's report.
"""

import dataclasses
import sys
import time
from pathlib import Path

import numpy as np

import harness
import metabat_rs

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
import browser

# Reading a pixel back makes the browser finish its drawing before the clock is read.
_FINISH = (
    'for (const one of document.querySelectorAll("canvas")) one.getContext("2d").getImageData(0, 0, 1, 1)'
)
_ACTIONS = {
    "Opens in, s": "",
    "Lights a bin in, s": "choose(bins.find(isEditable))",
    "Splits it in, s": "move(pointsOf(state.chosen).filter((_, at) => at % 2), newBin('half').id)",
}


def repeated(binning: metabat_rs.Binning, contigs: int) -> metabat_rs.Binning:
    """Copies of a binning side by side, each with its own contig names, bins and depths."""
    assembly, coverage, size = binning.assembly, binning.coverage, len(binning.labels)
    copy, rows = np.divmod(np.arange(contigs), size)
    copies = int(copy[-1]) + 1
    hits = np.tile(assembly.marker_hits, copies)
    hits["contig"] += np.repeat(np.arange(copies, dtype=np.uint32) * size, len(assembly.marker_hits))
    names = [f"NODE_{row}_length_{length}_cov_12.345678" for row, length in enumerate(assembly.lengths[rows])]
    fields = ("lengths", "known_bases", "gc_bases", "circular", "digests")
    arrays = {field: getattr(assembly, field)[rows] for field in fields}
    arrays["originals"] = (assembly.originals[rows] + copy * size).astype(np.int32)
    ends = np.tile(np.diff(assembly.homology_ends, prepend=0), copies).cumsum()
    arrays["homology_ends"] = ends[: (arrays["lengths"] >= assembly.min_length).sum()]
    arrays["homology_seeds"] = np.tile(assembly.homology_seeds, copies)
    scales = np.random.default_rng(1).lognormal(0, 1, (copies, len(coverage.samples))).astype(np.float32)
    mean = coverage.mean[rows] * scales[copy]
    binned = binning.labels[rows] >= 0
    labels = np.full(contigs, -1, np.int32)
    labels[binned] = np.unique((binning.labels[rows] * copies + copy)[binned], return_inverse=True)[1]
    return dataclasses.replace(
        binning,
        assembly=dataclasses.replace(
            assembly, names=names, marker_hits=hits[hits["contig"] < contigs], **arrays
        ),
        coverage=metabat_rs.Coverage(names, None, coverage.samples, mean, mean, coverage.missing[rows]),
        labels=labels,
        clusters=labels,
        confidence=binning.confidence[rows],
        reasons=binning.reasons[rows],
        composition=binning.composition[rows],
        merged_coverage=None,
        groups=None,
    )


def writing_time(binning: metabat_rs.Binning, out: Path, *, report: bool) -> float:
    times = []
    for _ in range(3):
        started = time.process_time()
        dataclasses.replace(binning).write(out, labels_only=True, report=report)
        times.append(time.process_time() - started)
    return min(times)


def in_browser(report: Path) -> dict[str, float]:
    with browser.opened(report) as tab:
        figures, before = {"Editable bins": tab.value("bins.filter(isEditable).length")}, 0.0
        for title, script in _ACTIONS.items():
            tab.value(
                f"{script}; {_FINISH}; new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
            )
            metrics = tab.send("Performance.getMetrics")["metrics"]
            now = next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")
            figures[title], before = now - before, now
    return figures


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--picture", type=Path, metavar="RESULTS")
    parser.add_argument("--bin", default="", metavar="N", help="the bin that the picture lights up")
    args = parser.parse_args()
    if args.picture:
        page, fragment = (args.picture / "report.html").resolve(), f"#{args.bin}"
        height = browser.ask(page, 'return Math.ceil($("map").getBoundingClientRect().bottom);', fragment)
        shot = f"--screenshot={harness.DOCS / 'report.png'}"
        browser.chromium(page.as_uri() + fragment, shot, size=(browser.WINDOW[0], height + 16))
        return
    trio = harness.yardstick_set(args.data, args.work, "trio")
    inputs, out = (trio / "contigs.fa", trio / "depth.tsv"), args.work / "report"
    whole = harness.measure([*harness.METABAT_RS, "bin", *inputs, "-o", out, "-t", args.threads], repeats=2)
    binning = metabat_rs.bin_contigs(*inputs, threads=args.threads)
    rows = []
    for name, result in (("trio", binning), ("trio, repeated", repeated(binning, 1_000_000))):
        tables = writing_time(result, out, report=False)
        report = writing_time(result, out, report=True) - tables
        rows.append(
            {
                "Set": name,
                "Contigs": len(result.labels),
                "Bins": result.bins.height,
                "Tables, s": tables,
                "Report, s": report,
                "Report, % of the run": 100 * report / whole.cpu_s if result is binning else None,
                "Report, MB": (out / "report.html").stat().st_size / 1e6,
                **in_browser(out / "report.html"),
            }
        )
    harness.print_table(rows, "Tables and report")


if __name__ == "__main__":
    main()
