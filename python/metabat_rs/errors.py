"""The exceptions of metabat_rs. Each holds only its message, so it survives pickling."""

import re

# No file's name is this long, so paths stay whole.
_LONG_WORD = re.compile(r"([^\s/]{60})[^\s/]{196,}")
_LONG_LINE = re.compile(r"^(.{500}).{200,}(.{300})$", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class MetabatError(Exception):
    """The base of every error that metabat_rs raises on purpose."""

    def __init__(self, message: str = "") -> None:
        """What a message quotes from a file may be a whole contig, or no text at all."""
        message = _CONTROL.sub("?", _LONG_WORD.sub(r"\1...", message))
        super().__init__(_LONG_LINE.sub(r"\1 ... \2", message))


class InputError(MetabatError):
    """An input is unreadable, malformed, past a limit, or does not match the others."""


class OutputError(MetabatError):
    """A result could not be written."""


class ParameterError(MetabatError, ValueError):
    """An argument is out of range or contradicts another."""
