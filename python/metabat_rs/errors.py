"""The exceptions of metabat_rs. Each holds one line of text, so it survives pickling."""


class MetabatError(Exception):
    """The base of every error that metabat_rs raises on purpose."""


class InputError(MetabatError):
    """An input is unreadable, malformed, past a limit, or does not match the others."""


class OutputError(MetabatError):
    """A result could not be written."""


class ParameterError(MetabatError, ValueError):
    """An argument is out of range or contradicts another."""
