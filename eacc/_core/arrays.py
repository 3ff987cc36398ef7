"""What NumPy and scikit-learn's validation leave to us."""

import numpy as np

from eacc._core.types import Array, DataLike


def masked_as_nan(values: DataLike) -> DataLike:
    """Make masked entries fail as NaN does. Validation would read the values beneath the mask."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.ma.filled(values.astype(np.float64), np.nan)
    return values


def enlarged(array: Array, size: int) -> Array:
    """A longer copy of a vector, whose new part is not yet written."""
    result = np.empty(size, dtype=array.dtype)
    result[: len(array)] = array
    return result
