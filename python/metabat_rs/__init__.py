"""Sort a metagenome's contigs into genomes. Start with `bin_contigs`."""

# Nothing is imported yet, not even `typing`: the command can handle Ctrl-C only after this file has run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from metabat_rs._core import __version__ as __version__
    from metabat_rs.api import *  # noqa: F403
    from metabat_rs.api import __all__ as __all__
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module
        from importlib.util import find_spec

        if name == "__version__":
            return import_module("metabat_rs._core").__version__
        # Loading on first use keeps NumPy out of `metabat-rs --help`.
        # `from metabat_rs import presets` asks here first, and must go on to load just that module.
        if (name.startswith("_") and name != "__all__") or find_spec(f"{__name__}.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("metabat_rs.api"), name)

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
