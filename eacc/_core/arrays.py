"""What scikit-learn's validation leaves to us."""

import numpy as np

from eacc._core.types import DataLike


def masked_as_nan(values: DataLike) -> DataLike:
    """Make masked entries fail as NaN does. Validation would read the values beneath the mask."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.ma.filled(values.astype(np.float64), np.nan)
    return values
