"""Sort a metagenome's contigs into genomes. Start with `bin_contigs`."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from metabat_rs._core import __version__ as __version__

if TYPE_CHECKING:
    from metabat_rs.api import *  # noqa: F403
    from metabat_rs.api import __all__ as __all__
else:

    def __getattr__(name: str) -> Any:
        # Loading on first use keeps NumPy out of `metabat-rs --help`.
        # `from metabat_rs import presets` asks here first, and must go on to load just that module.
        if (name.startswith("_") and name != "__all__") or find_spec(f"{__name__}.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("metabat_rs.api"), name)

    def __dir__() -> list[str]:
        return [*import_module("metabat_rs.api").__all__, "__version__"]
