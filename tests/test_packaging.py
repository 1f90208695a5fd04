"""The files in packaging/ agree with the project, and their command lines bin the demo."""

import csv
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from string import Template
from xml.etree import ElementTree

import pytest

import metabat_rs
from metabat_rs import presets

ROOT = Path(__file__).parent.parent
RECIPE = (ROOT / "packaging/conda/recipe.yaml").read_text()
MODULE = ROOT / "packaging/nextflow/metabatrs"
WRAPPER = ElementTree.parse(ROOT / "packaging/galaxy/metabat_rs.xml").getroot()
ODD_NAME = """-lake 'a' "b"=$(touch ran);`touch ran`\n*"""


def run_job(script, folder):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-euc", script], cwd=folder, env=environment, check=True, timeout=300)
    assert not (folder / "ran").exists()


def samples(results):
    with (results / "abundance.tsv").open(newline="") as table:
        headings = next(csv.reader(table, delimiter="\t"))
    return [heading.removeprefix("depth_") for heading in headings if heading.startswith("depth_")]


def test_every_file_names_this_version():
    version = metabat_rs.__version__
    assert f'version: "{version}"' in RECIPE
    assert f'container "metabat-rs:{version}"' in (MODULE / "main.nf").read_text()
    assert f"- metabat-rs={version}\n" in (MODULE / "environment.yml").read_text()
    assert WRAPPER.findtext("macros/token") == version


def test_the_recipe_asks_for_what_the_project_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    rust = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["rust-version"]
    wanted = {
        f"rust>={rust}",
        f"python{project['project']['requires-python']}",
        *project["project"]["dependencies"],
        *project["build-system"]["requires"],
    }
    assert set(map("".join, re.findall(r"- (\S+) (>=\S+)", RECIPE))) == wanted


def test_the_wrapper_has_our_presets_and_defaults():
    assert tuple(option.get("value") for option in WRAPPER.iter("option")) == presets.PRESETS
    assert wrapper_defaults() == {
        "preset": presets.DEFAULT_PRESET,
        "min_contig": str(presets.MIN_CONTIG[presets.DEFAULT_METHOD]),
        "min_bin_size": str(presets.MIN_BIN_SIZE),
    }


def wrapper_defaults():
    return {
        param.get("argument")[2:].replace("-", "_"): param.get("value")
        or param.find("option[@selected]").get("value")
        for param in WRAPPER.findall("inputs/param[@argument]")
    }


class Dataset(str):
    """As in Galaxy's templates: a path, and the name that the user sees."""

    element_identifier = ODD_NAME


def test_the_wrapper_s_command(community, tmp_path):
    cheetah = pytest.importorskip("Cheetah.Template")
    files = {"assembly": Dataset(community.contigs), "coverage": list(map(Dataset, community.bams))}
    command = cheetah.Template(WRAPPER.findtext("command"), searchList=[files, wrapper_defaults()])
    run_job(" ".join(str(command).splitlines()), tmp_path)
    assert len(list((tmp_path / "results/bins").glob("lake_a_b_*.fa"))) == 6
    assert len(samples(tmp_path / "results")) == 3
    assert all((tmp_path / output.get("from_work_dir")).is_file() for output in WRAPPER.iter("data"))


@pytest.mark.parametrize("count", [0, 3])
def test_the_module_s_command(community, tmp_path, count):
    """Nextflow does not run here: this test stages the files and fills in the script."""
    files = {f"coverage{n + 1:04}": bam for n, bam in enumerate(community.bams[:count])}
    for folder, file in (files | {"assembly": community.contigs}).items():
        (tmp_path / folder).mkdir()
        shutil.copy(file, tmp_path / folder / f".{ODD_NAME}")
    module = (MODULE / "main.nf").read_text()
    script = module.split('"""')[1].replace("\\\\", "\\").replace("${task.cpus}", "1")
    run_job(Template(script).substitute(prefix="-lake", args=""), tmp_path)
    assert len(samples(tmp_path / "-lake_binning")) == count
    outputs = re.findall(r'path\("\$\{prefix\}(.*?)"\)', module)
    assert [len(list(tmp_path.glob(f"-lake{pattern}"))) for pattern in outputs] == [6, 1, 1, 1]
