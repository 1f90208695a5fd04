"""The thread budget and the progress display of one long call into the core."""

import os
import resource
import sys
import time
from contextlib import suppress
from typing import Self

from metabat_rs import _core
from metabat_rs.errors import ParameterError

MAX_THREADS = 1024
_RESERVED_DESCRIPTORS = 8
_BAR_AFTER_SECONDS = 0.5
_LINE_EVERY_SECONDS = 5.0
_BAR_WIDTH = 24
_shown = True


def show_progress(shown: bool) -> None:
    """Turn the progress of long calls on standard error on (the default) or off."""
    global _shown
    _shown = shown


def peak_memory_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def spare_descriptors() -> int:
    """How many more files may be open at once."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return 1 << 20
    with suppress(OSError):
        limit -= len(os.listdir("/dev/fd"))  # noqa: PTH208
    return max(0, limit - _RESERVED_DESCRIPTORS)


def thread_count(threads: int | None) -> int:
    """None and 0 mean every core that the CPU affinity and the cgroup allow."""
    if threads is not None and not 0 <= threads <= MAX_THREADS:
        raise ParameterError(f"threads must be from 0 (all) to {MAX_THREADS}, not {threads}")
    # Each thread may hold a file open, and another that it has put aside to help a neighbour.
    return min(threads or _core.available_threads(), max(1, spare_descriptors() // 2))


class Job:
    """Use as `with Job(threads) as job: _core.call(job, ...)`."""

    def __init__(self, threads: int | None) -> None:
        self.threads = thread_count(threads)
        self._started = self._last_line = time.monotonic()
        self._bar_drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def report(self, stage: str, done: int, total: int) -> None:
        """The core calls this ten times a second; a total of 0 is unknown."""
        if not (_shown and stage and sys.stderr):
            return
        now = time.monotonic()
        share = min(1.0, done / total) if total else 0.0
        amount = f"{share:.0%}, " if total else ""
        status = f"{amount}{now - self._started:.0f} s, {peak_memory_mb():.0f} MB"
        if not sys.stderr.isatty():
            if now - self._last_line >= _LINE_EVERY_SECONDS:
                self._last_line = now
                print(f"{stage}: {status}", file=sys.stderr, flush=True)
        elif now - self._started >= _BAR_AFTER_SECONDS:
            self._bar_drawn = True
            bar = "#" * round(share * _BAR_WIDTH)
            print(f"\r\x1b[K{stage} [{bar:-<{_BAR_WIDTH}}] {status}\r", end="", file=sys.stderr, flush=True)
