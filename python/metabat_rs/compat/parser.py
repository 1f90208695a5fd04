"""Parses flags as MetaBAT's programs do."""

import logging
import os
import sys
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from typing import Any, NoReturn

from metabat_rs import __version__
from metabat_rs.errors import MetabatError
from metabat_rs.jobs import thread_count

log = logging.getLogger(__name__)


class Parser(ArgumentParser):
    """Takes `--flag=value` and abbreviations. Help goes to standard error, and bad usage exits with 1."""

    def __init__(self, program: str, *, series: int = 2, **options: Any) -> None:
        super().__init__(prog=program, **options)
        self._series = series
        self._ignored: list[str] = []

    def ignore(self, *flags: str, takes_value: bool = True) -> None:
        """Accept a tuning or cache flag that has no counterpart, with a notice."""
        self.add_argument(*flags, action=_Ignored, nargs=None if takes_value else 0, help=SUPPRESS)
        self._ignored.append(flags[-1])

    def refuse(self, *flags: str, because: str) -> None:
        """Fail on a flag that asks for a result that is not written."""
        self.add_argument(*flags, action=_Refused, nargs="?", const=because, dest=SUPPRESS, help=SUPPRESS)

    def format_help(self) -> str:
        # nf-core takes the version from after the last colon of line 2.
        banner = (
            f"\nmetabat-rs standing in for MetaBAT {self._series} (version {self._series}:{__version__})\n\n"
        )
        self.epilog = f"Accepted without effect: {', '.join(self._ignored)}" if self._ignored else None
        return banner + super().format_help()

    def print_help(self, file: Any = None) -> None:
        super().print_help(file or sys.stderr)

    def error(self, message: str) -> NoReturn:
        raise MetabatError(f"{self.prog}: {message}")


class _Ignored(Action):
    def __call__(self, parser: ArgumentParser, _: Namespace, __: object, flag: str | None = None) -> None:
        notice(flag or "")


class _Refused(Action):
    def __call__(self, parser: ArgumentParser, _: Namespace, __: object, flag: str | None = None) -> None:
        parser.error(f"{flag} is not supported: {self.const}")


def notice(flag: str) -> None:
    log.warning("%s has no counterpart in metabat-rs and is ignored", flag)


def threads_allowed(wanted: int = 0) -> int:
    """0 means all. As in MetaBAT, `OMP_NUM_THREADS` or else the core count is the ceiling."""
    stated = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    ceiling = (int(stated) if stated.isdecimal() else 0) or thread_count(None)
    return min(wanted or ceiling, ceiling)
