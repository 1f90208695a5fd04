"""What a cohort must allow for on the machines that it runs on."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from metabat_rs import presets

_POLL_SECONDS = 0.5


def memory_mb(root: Path = Path("/")) -> int:
    """The machine's memory, or less if a container or a scheduler has set a limit in a cgroup."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(file.read_text()))
    return min(limits) // 10**6


def _limit_files(root: Path) -> Iterable[Path]:
    """Those of our cgroup and of all above it. A container sees its own cgroup as the top one."""
    try:
        lines = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if not controllers or "memory" in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            yield from (root / "sys/fs/cgroup" / controllers / up / name for up in (group, *group.parents))


def wait_for(paths: Iterable[Path]) -> None:
    """A shared file system may show another node's files late. Gives up quietly."""
    deadline = time.monotonic() + presets.COHORT_FILE_DELAY_SECONDS
    for path in paths:
        while not path.exists() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            # Listing a folder makes NFS drop what it has cached about it.
            with suppress(OSError):
                os.listdir(path.parent)  # noqa: PTH208
