"""Names for the array types that cross into the core."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from metabat_rs import _core

_core.load_numpy()

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]
Labels: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]
