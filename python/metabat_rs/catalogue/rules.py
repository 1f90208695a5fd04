"""What a catalogue's genomes are chosen and named by."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from metabat_rs import presets
from metabat_rs.catalogue.taxonomy import summary_files
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.sources import StrPath, path_list
from metabat_rs.results.scores import checkm2_files


@dataclass(frozen=True, kw_only=True)
class CatalogueRules:
    """The numbers are in per cent."""

    ani: float = presets.CATALOGUE_ANI
    min_aligned: float = presets.CATALOGUE_MIN_ALIGNED
    """A bin joins a representative at `ani` over this much of the smaller of the two."""
    min_completeness: float = 0
    max_contamination: float | None = None
    """Only bins within these two limits may be representatives."""
    checkm2: StrPath | Sequence[StrPath] = ()
    gtdbtk: StrPath | Sequence[StrPath] = ()
    """Those tools' tables, or their folders."""

    def __post_init__(self) -> None:
        for what, value, least in (
            ("ANI", self.ani, presets.LOWEST_ANI),
            ("aligned fraction", self.min_aligned, presets.LOWEST_ALIGNED),
            ("least completeness", self.min_completeness, 0),
        ):
            if not least <= value <= 100:
                raise ParameterError(f"the {what} is in per cent, from {least} to 100; not {value:g}")
        if not (most := self.max_contamination or 0) >= 0:
            raise ParameterError(f"the most contamination is in per cent, and 0 or more; not {most:g}")

    @property
    def thresholds(self) -> dict[str, float | None]:
        numbers = {name: value for name, value in vars(self).items() if name not in ("checkm2", "gtdbtk")}
        return {name: None if value is None else float(value) for name, value in numbers.items()}

    @property
    def checkm2_files(self) -> list[Path]:
        return checkm2_files(self.checkm2)

    @property
    def gtdbtk_files(self) -> list[Path]:
        return summary_files(map(Path, path_list(self.gtdbtk)))

    @property
    def files(self) -> list[Path]:
        return self.checkm2_files + self.gtdbtk_files

    def check_files(self) -> None:
        for path in self.files:
            if not path.is_file():
                raise InputError(f"{path}: no such file")
