import logging
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

import metabat_rs

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def default_log_level():
    """A command that ran in this process has changed it."""
    logging.getLogger("metabat_rs").setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def community(tmp_path_factory):
    """The demo's six genomes and three samples: contigs, truth, depth, bams and fastqs. Read-only."""
    return metabat_rs.demo_community(tmp_path_factory.mktemp("community"))


@pytest.fixture(scope="session")
def cli():
    """Run `metabat-rs` in a child process and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "metabat_rs", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def demo(cli, tmp_path_factory):
    """The `folder` that `metabat-rs demo -o demo` left, and its `output`. Read-only."""
    parent = tmp_path_factory.mktemp("demo")
    return SimpleNamespace(output=cli("demo", "-o", "demo", cwd=parent).stdout, folder=parent / "demo")
