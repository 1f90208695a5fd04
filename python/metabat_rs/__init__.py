"""Sort a metagenome's contigs into genomes. Start with `bin_contigs`."""

# Nothing is imported yet, not even `typing`: the command can handle Ctrl-C only after this file has run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from metabat_rs._core import __version__ as __version__
    from metabat_rs.api import *  # noqa: F403
    from metabat_rs.api import __all__ as __all__
else:
    _homes = {}

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "__version__":
            return import_module("metabat_rs._core").__version__
        if name == "__all__":
            return import_module("metabat_rs.api").__all__
        # Each name is loaded on first use, so that a command starts without the modules of the others.
        if not _homes:
            _homes.update(_imports_of_api())
        if name not in _homes:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_homes[name]), name)

    def _imports_of_api() -> dict[str, str]:
        """The module from which `api.py` takes each name."""
        import ast
        from importlib.util import find_spec

        spec = find_spec("metabat_rs.api")
        statements = ast.parse(spec.loader.get_source(spec.name)).body
        imports = (statement for statement in statements if isinstance(statement, ast.ImportFrom))
        return {alias.name: statement.module for statement in imports for alias in statement.names}

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
