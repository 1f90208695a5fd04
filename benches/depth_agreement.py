"""Compare depths with those of jgi_summarize_bam_contig_depths, and read the hts-specs test files."""

import logging
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np

import metabat_rs
from harness import METABAT_RS, arguments, print_table, run

JGI = "jgi_summarize_bam_contig_depths"
EXAMPLE = Path("/usr/share/doc/metabat/examples/contigs-1000.fastq.bam")
TOLERANCE = 1e-3


def load(path: Path) -> tuple[list[str], np.ndarray]:
    """The names, and the columns after the total."""
    rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    return [row[0] for row in rows], np.array([row[3:] for row in rows], float)


def compare(ours: Path, theirs: Path) -> dict[str, object]:
    (names, found), (expected_names, expected) = load(ours), load(theirs)
    assert names == expected_names and found.shape == expected.shape, f"{ours} and {theirs} differ in layout"
    gaps = (abs(found - expected) / np.maximum(np.maximum(found, expected), 1e-30)).max(axis=1)
    beyond = [name for name, gap in zip(names, gaps, strict=True) if gap > TOLERANCE]
    return {
        "contigs": len(names),
        "within 0.1%": len(names) - len(beyond),
        "largest gap of those, %": 100 * float(gaps[gaps <= TOLERANCE].max(initial=0)),
        "the others": ", ".join(beyond[:4]) + (", ..." if len(beyond) > 4 else ""),
    }


def made_up_cases(cases: Path, work: Path) -> None:
    for sam in cases.glob("*.sam"):
        run(["samtools", "view", "-b", "-o", work / f"{sam.stem}.bam", sam])
    shutil.copyfile(cases / "reference.fa", work / "reference.fa")
    rows = []
    for table, words in re.findall(r"\| (\S+\.depth\.txt) \| `(.*?)`", (cases / "README.md").read_text()):
        if ".v218." not in table:
            run([*METABAT_RS, JGI, "--outputDepth", "ours.tsv", *words.split()], cwd=work)
            rows.append({"arguments": f"`{words}`", **compare(work / "ours.tsv", cases / table)})
    print_table(rows, "Made-up cases")


def real_files(files: list[Path], work: Path) -> None:
    """The peer gets a sorted copy, and we get the file as it is."""
    rows = []
    for path in files:
        run(["samtools", "sort", "-o", work / "sorted.bam", path])
        run([JGI, "--outputDepth", work / "theirs.tsv", work / "sorted.bam"])
        coverage = metabat_rs.read_coverage(path, rules=metabat_rs.DepthRules(min_identity=97))
        coverage.write(work / "ours.tsv")
        name = f"{path.parent.name}/{path.name}"
        rows.append({"file": name, **compare(work / "ours.tsv", work / "theirs.tsv")})
    print_table(rows, "Files of real mappers, at 97% identity")


def specification(folder: Path) -> None:
    reference = metabat_rs.read_assembly(folder / "cram" / "ce.fa")
    outcomes: Counter[tuple[str, str]] = Counter()
    for path in sorted(folder.rglob("*.[sc]*am")):
        # Files from 0400 on have reads mapped to that reference.
        on_reference = path.suffix == ".cram" and "04" <= path.name < "level"
        try:
            coverage = metabat_rs.read_coverage(path, reference if on_reference else None)
            outcome = "read"
            if on_reference:
                text = metabat_rs.read_coverage(path.with_suffix(".sam"), reference)
                same = np.array_equal(text.mean, coverage.mean)
                outcome += ", same depths as its SAM" if same else f", UNLIKE its SAM ({path.name})"
        except metabat_rs.InputError as error:
            cause = str(error).removeprefix(f"{path}: ")
            outcome = "refused" if path.parent.name == "failed" else f"refused: {cause}"
        outcomes[f"{path.parent.relative_to(folder)}/*{path.suffix}", outcome] += 1
    rows = [
        {"files": files, "outcome": outcome, "count": n} for (files, outcome), n in sorted(outcomes.items())
    ]
    print_table(rows, "hts-specs")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["cases", "files", "hts-specs"])
    args = parser.parse_args()
    work = args.work / "depth-agreement"
    work.mkdir(parents=True, exist_ok=True)
    os.environ["REF_PATH"] = os.environ["REF_CACHE"] = str(work / "no-references" / "%s")
    logging.disable(logging.WARNING)
    samples = args.data / "samples"
    if args.only in (None, "cases"):
        made_up_cases(args.data / "metabat" / "depth-cases", work)
    if args.only in (None, "files"):
        real_files([EXAMPLE, *sorted(samples.glob("alignments/*/*.[bs]am"))], work)
    if args.only in (None, "hts-specs"):
        specification(samples / "hts-specs")


if __name__ == "__main__":
    main()
