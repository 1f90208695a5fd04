"""Keeps what the package passes to `log.warning`, so that results can carry their warnings."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_SHOWN = 10
# One for each `collecting` block that is open in this thread. The keys are the warnings.
_open: ContextVar[tuple[dict[str, None], ...]] = ContextVar("open", default=())


@contextmanager
def collecting() -> Iterator[Iterable[str]]:
    """This thread's warnings within the block, each once and in order. Blocks may nest."""
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("metabat_rs."):
            _listen_to(name)
    found: dict[str, None] = {}
    token = _open.set((*_open.get(), found))
    try:
        yield found.keys()
    finally:
        _open.reset(token)


def carry(warnings: Iterable[str]) -> None:
    """Add warnings that were logged earlier, without logging them again."""
    for warning in warnings:
        for found in _open.get():
            found[warning] = None


def keeps_warnings(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Fill the field `warnings` of the dataclass that `function` returns."""

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        with collecting() as found:
            result: Any = function(*arguments, **keywords)
        filled: _Result = replace(result, warnings=tuple(found))
        return filled

    return call


def recap(warnings: Sequence[str]) -> list[str]:
    """The lines that repeat the warnings at the end of a run."""
    if not warnings:
        return []
    lines = [f"{len(warnings):,} warning{'s' * (len(warnings) > 1)}:"]
    lines += [f"  - {warning}" for warning in warnings[:_SHOWN]]
    return lines + [f"  and {len(warnings) - _SHOWN:,} more"] * (len(warnings) > _SHOWN)


@cache
def _listen_to(name: str) -> None:
    """A handler would not do, since it hears nothing once a program has turned the log down."""
    logger = logging.getLogger(name)
    log_warning = logger.warning

    def warning(message: object, *arguments: object, **options: Any) -> None:
        text = logging.makeLogRecord({"msg": message, "args": arguments}).getMessage()
        # A file's name may hold bytes that are not text.
        carry([re.sub(r"(?i)^warning: ", "", text).encode(errors="replace").decode()])
        log_warning(message, *arguments, **{"stacklevel": 2, **options})

    vars(logger)["warning"] = warning
