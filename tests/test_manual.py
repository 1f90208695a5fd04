"""Runs the manual's ```sh and ```python blocks, each page in order in a copy of the demo's folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# These install or test the project, which is how this test came to run.
SETUP = re.compile(r"^ *(pip|pipx|uv|git|cargo|maturin|pytest|\.ci/run|python3? -m (pip|venv|pytest))\b")


def runnable(page):
    """Each block's first line number, language and code."""
    text = page.read_text()
    for block in BLOCK.finditer(text):
        indent, language, code = block.groups()
        lines = [line.removeprefix(indent) for line in code.splitlines()]
        if language == "sh":
            lines = [without_setup(line) for line in lines]
        if language in ("sh", "python") and any(lines):
            yield text.count("\n", 0, block.start(3)) + 1, language, "\n".join(lines)


def without_setup(line):
    return "&&".join(command for command in line.split("&&") if not SETUP.match(command))


def as_script(page):
    """One Python program for the page, so that its Python blocks share their names."""
    lines = ["import subprocess as _subprocess"]
    for number, language, code in runnable(page):
        lines.append(f"print('{page.name}, line {number}', flush=True)")
        if language == "sh":
            code = f"_subprocess.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        lines.append(code)
    return "\n".join(lines)


@pytest.mark.parametrize("page", [page for page in PAGES if any(runnable(page))], ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    shutil.copytree(demo.folder, tmp_path / "demo")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, "-c", as_script(page)],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout[-3000:]


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    broken = []
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        target = page.parent / (name or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []
