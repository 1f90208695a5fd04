"""Turns Ctrl-C and SIGTERM into exceptions, so that drafts and spools are deleted on the way out."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_RETRY_SECONDS = 0.01


def _import_depth(frame: FrameType | None) -> int:
    return sum("importlib._bootstrap" in one.f_code.co_filename for one, _ in traceback.walk_stack(frame))


class _Stop:
    """An exception in an import or a finaliser would be printed, changed or lost, so there it waits."""

    def __init__(self) -> None:
        self.number = 0
        self.outer_imports = _import_depth(sys._getframe())
        self.report = sys.unraisablehook

    def exception(self) -> BaseException:
        return KeyboardInterrupt() if self.number == signal.SIGINT else SystemExit(128 + self.number)

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        self.number = self.number if number == signal.SIGALRM else number
        if _import_depth(frame) <= self.outer_imports:
            raise self.exception()
        self._retry()

    def on_unraisable(self, lost: "sys.UnraisableHookArgs") -> None:
        if self.number and isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
            self._retry()
        else:
            self.report(lost)

    def _retry(self) -> None:
        signal.signal(signal.SIGALRM, self.on_signal)
        signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)


@contextmanager
def unwinding_at_signals() -> Iterator[None]:
    """Ctrl-C ends the block with KeyboardInterrupt, and SIGTERM with the exit status 143."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stop = _Stop()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)}
    sys.unraisablehook = stop.on_unraisable
    for number in signal.SIGINT, signal.SIGTERM:
        if before[number] != signal.SIG_IGN:
            signal.signal(number, stop.on_signal)
    try:
        yield
    finally:
        if stop.number:
            signal.setitimer(signal.ITIMER_REAL, 0)
        sys.unraisablehook = stop.report
        for number, handler in before.items():
            signal.signal(number, handler)
        if stop.number:  # Whatever a library has made of the exception.
            raise stop.exception()
