"""Names for the array types that cross into the core."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metabat_rs import _core
from metabat_rs.errors import InputError

_core.load_numpy()

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]
Labels: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]


def checked_matrix(values: ArrayLike, shape: tuple[int, int], what: str, limit: float) -> Floats:
    """Contigs by samples, from 0 to `limit`. `what` names the values in a message."""
    given = np.asarray(values)
    if given.dtype.kind not in "fiu":
        raise InputError(f"{what}: expected numbers, not {given.dtype}")
    if given.shape != shape and (*given.shape, 1) != shape:
        wanted = shape if given.shape[:1] == shape[:1] else f"({shape[0]}, any)"
        raise InputError(f"{what}: the shape is {given.shape}, but contigs x samples is {wanted}")
    given = given.reshape(shape)
    if not 0 <= float(given.min(initial=0)) <= float(given.max(initial=0)) <= limit:
        row, column = np.argwhere(~((given >= 0) & (given <= np.float64(limit))))[0]
        raise InputError(f"{what}: {given[row, column]} at [{row}, {column}] is not from 0 to {limit:g}")
    return np.ascontiguousarray(given, np.float32)


def name_lines(names: list[str]) -> str:
    """Names as the core takes them: one text, with a line feed after each."""
    return "\n".join([*names, ""])
