"""What NumPy and scikit-learn's validation leave to us."""

from collections.abc import Iterable
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from eacc._core.types import Array, DataLike, Floats


def masked_as_nan(values: DataLike) -> DataLike:
    """Make masked entries fail as NaN does. Validation would read the values beneath the mask."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.ma.filled(values.astype(np.float64), np.nan)
    return values


def as_list(values: Iterable[Any]) -> list[Any]:
    """Python's own values, with None for nulls and masked entries.

    Iterating over Arrow or a tensor gives wrappers that equal no plain value, and NumPy rounds
    whole numbers that have gaps. So a container's own conversion comes first.
    """
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        return list(values)  # `tolist` makes integers of nanoseconds
    for method in "to_pylist", "tolist", "to_list":
        if hasattr(values, method):
            return getattr(values, method)()
    return as_list(np.asarray(values)) if hasattr(values, "__array__") else list(values)


def seconds(times: Array) -> Floats:
    """Dates since 1970, or durations. Equal times give equal bits, whatever their unit."""
    whole, second = times.astype(f"{times.dtype.kind}8[s]"), np.timedelta64(1, "s")
    return (whole - np.zeros((), whole.dtype)) / second + (times - whole) / second


def enlarged(array: Array, size: int) -> Array:
    """A longer copy of a vector, whose new part is not yet written."""
    result = np.empty(size, dtype=array.dtype)
    result[: len(array)] = array
    return result


def realigned(value: Any) -> Any:
    """A value that came through Dask, which leaves arrays at any address within its message."""
    if isinstance(value, np.ndarray):
        return np.require(value, requirements="A")
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: realigned(part) for name, part in vars(value).items()})
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))([realigned(part) for part in value])
    return value
