"""Runs the Rust tests, so that `pytest` is the one test command."""

import re
import subprocess
from pathlib import Path


def test_cargo_test_passes():
    command = ["cargo", "test", "--locked", "--profile", "quick", "--package", "metabat-core"]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"test result: ok\. [1-9]\d* passed", done.stdout)
