"""Type aliases."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
Features: TypeAlias = Any  # validated: a 2-D array of floats, or a SciPy CSR array of them
Seed: TypeAlias = int | np.random.RandomState | None

# As users hold them: lists, sets, arrays, data frames, sparse matrices. Validation narrows them.
DataLike: TypeAlias = Any
PairsLike: TypeAlias = Any
LabelsLike: TypeAlias = Any
