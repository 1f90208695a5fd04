"""The numbers behind TDP, and their file."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from metabat_rs.arrays import Counts, Floats
from metabat_rs.errors import InputError, ParameterError
from metabat_rs.files.sources import StrPath
from metabat_rs.files.staging import staged_file

_FORMAT = "metabat-rs TDP model 1"
_MAX_LENGTHS = 64
_MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class TdpModel:
    """TDP is `1 / (1 + exp(-(b + c * D)))` for two contigs whose TNF vectors are D apart.

    `b[i, j]` and `c[i, j]` hold for `lengths[i]` and `lengths[j]`. In between, they are linear in
    the logarithms of both lengths; a length off the grid counts as its nearest end.
    """

    lengths: Counts
    b: Floats
    c: Floats
    source: str = "fitted"
    """Where the numbers came from, for the record of a run."""

    def __post_init__(self) -> None:
        for field, kind in (("lengths", np.int64), ("b", np.float32), ("c", np.float32)):
            object.__setattr__(self, field, np.ascontiguousarray(getattr(self, field), kind))
        size = len(self.lengths)
        if self.lengths.ndim != 1 or not 2 <= size <= _MAX_LENGTHS or min(np.diff([0, *self.lengths])) <= 0:
            raise ParameterError(f"a TDP model needs 2 to {_MAX_LENGTHS} rising, positive lengths")
        for table in (self.b, self.c):
            if table.shape != (size, size) or not np.isfinite(table).all() or (table != table.T).any():
                raise ParameterError(f"b and c must be symmetric {size} by {size} tables of finite numbers")
        if self.c.min() <= 0:
            raise ParameterError("c must be positive")

    def __repr__(self) -> str:
        return f"<TdpModel {self.source!r}: {self.lengths[0]:,} to {self.lengths[-1]:,} bases>"

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """Read what `write` or `metabat-rs fit` wrote."""
        try:
            with Path(path).open("rb") as file:
                fields = json.loads(file.read(_MAX_FILE_BYTES))
            if fields["format"] == _FORMAT:
                return cls(fields["lengths"], fields["b"], fields["c"], str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ParameterError as error:
            raise InputError(f"{path}: {error}") from None
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            pass
        raise InputError(f"{path}: not a whole TDP model, as `metabat-rs fit` writes it")

    def write(self, path: StrPath) -> None:
        """Save as JSON, with a line for each row of a table."""
        parts = [f'"format": "{_FORMAT}"', f'"lengths": {self.lengths.tolist()}']
        for name, table in (("b", self.b), ("c", self.c)):
            rows = ",\n".join(f"    [{', '.join(map(str, row))}]" for row in table)
            parts.append(f'"{name}": [\n{rows}\n  ]')
        with staged_file(path) as draft:
            draft.write_text("{\n  " + ",\n  ".join(parts) + "\n}\n")


def load_tdp_model(model: TdpModel | StrPath | None = None) -> TdpModel:
    """A model from its file or, for None, the one that comes with metabat_rs."""
    if model is None:
        return _built_in()
    return model if isinstance(model, TdpModel) else TdpModel.read(model)


@cache
def _built_in() -> TdpModel:
    stored = TdpModel.read(Path(__file__).with_name("tdp_model.json"))
    return TdpModel(stored.lengths, stored.b, stored.c, "built-in")
