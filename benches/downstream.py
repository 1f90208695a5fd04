"""Feeds our files to the real MultiQC, AMBER and dRep, each installed from PyPI in a venv of its own."""

import json
import shutil
import sys
from pathlib import Path

import harness
import metabat_rs

# dRep's own loading and filtering, with the fall-back to CheckM made an error.
_DREP = """
import sys, drep.d_cluster.utils, drep.d_filter as f
f.run_checkM = f._run_checkM_wrapper = f.run_prodigal = lambda *a, **k: sys.exit("dRep fell back to CheckM")
genomes = drep.d_cluster.utils.load_genomes([sys.argv[1]])
info = f._get_run_genomeInfo(None, genomes, genomeInfo=sys.argv[2])
kept = f.filter_bdb(genomes, info, completeness=75, contamination=25)
print("\\n".join(kept["genome"]))
"""


def install(work: Path, package: str) -> tuple[Path, str]:
    """The venv's bin folder and the package's version."""
    programs = work / "venvs" / package / "bin"
    version = [programs / "python", "-c", f"import importlib.metadata as m; print(m.version({package!r}))"]
    if not (programs / "installed").exists():
        harness.run([sys.executable, "-m", "venv", programs.parent])
        harness.run([programs / "python", "-m", "pip", "install", "--no-compile", package])
        (programs / "installed").touch()
    return programs, f"{package} {harness.run(version).strip()}"


def multiqc(programs: Path, out: Path, binning: metabat_rs.Binning) -> str:
    harness.run(
        [programs / "python", "-m", "multiqc", "--strict", "--no-version-check", out, "-o", out / "mqc"]
    )
    data = json.loads((out / "mqc/multiqc_data/multiqc_data.json").read_text())["report_saved_raw_data"]
    (table,) = (rows for key, rows in data.items() if "metabat_rs" in key)
    assert {name: row["bins"] for name, row in table.items()} == {"gut": binning.bins.height, "none": 0}, (
        table
    )
    return "one table with a row for each of two runs, one of them without bins"


def amber(programs: Path, out: Path, truth: Path) -> str:
    gold = out / "gold.binning"
    gold.write_text("@Version:0.9.0\n@SampleID:gut\n@@SEQUENCEID\tBINID\tLENGTH\n" + truth.read_text())
    harness.run(
        [programs / "python", programs / "amber.py", "-g", gold, out / "gut/gut.binning", "-o", out / "amber"]
    )
    theirs = harness.read_tsv(out / "amber/results.tsv")[-1]
    ours = metabat_rs.evaluate(truth, out / "gut/contig2bin.tsv").to_dict()
    for key in ("accuracy_bp", "precision_avg_bp", "adjusted_rand_index_bp"):
        assert abs(float(theirs[key]) - ours[key]) < 1e-6, (key, theirs[key], ours[key])
    return "scores the CAMI file as `evaluate` scores contig2bin.tsv"


def drep(programs: Path, out: Path, binning: metabat_rs.Binning) -> str:
    metabat_rs.export([out / "gut", out / "none"], out / "next")
    files = (out / "next/drep_genomes.txt", out / "next/drep_genome_info.csv")
    kept, bins = harness.run([programs / "python", "-c", _DREP, *files]).split(), binning.bins
    expected = bins["bin"][(bins["completeness"] >= 75) & (bins["contamination"] <= 25)] + ".fa"
    assert sorted(kept) == sorted(expected), kept
    return f"its reader and filter keep the expected {len(kept)} of {bins.height} bins, without CheckM"


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    gut, out = harness.yardstick_set(args.data, args.work, "infant-gut"), args.work / "downstream"
    shutil.rmtree(out, ignore_errors=True)
    binning = metabat_rs.bin_contigs(gut / "contigs.fa", gut / "depth.tsv", name="gut", threads=args.threads)
    binning.write(out / "gut")
    metabat_rs.bin_contigs(["ACGT"], name="none").write(out / "none")
    rows = []
    for package, check, given in (
        ("multiqc", multiqc, binning),
        ("cami-amber", amber, gut / "truth.tsv"),
        ("drep", drep, binning),
    ):
        programs, tool = install(args.work, package)
        rows.append({"Tool": tool, "Result": check(programs, out, given)})
    harness.print_table(rows, "Downstream tools")


if __name__ == "__main__":
    main()
