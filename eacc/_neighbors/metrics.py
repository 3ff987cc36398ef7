"""Every metric becomes the Euclidean one, on suitable points."""

import numpy as np
from scipy import sparse

from eacc._core.types import Array, DataLike, Floats

METRICS = ("euclidean", "cosine", "haversine")

_BLOCK = 2**15  # values that are widened to float64 at a time


def embed(X: DataLike, metric: str, first_row: int = 0) -> DataLike:
    """Points whose Euclidean distances are in the same order as the metric's.

    Under ``"cosine"`` float32 stays float32 and CSR stays CSR. If X is a part of the user's
    rows, errors count from ``first_row``.
    """
    if metric == "euclidean":
        return X
    if metric == "haversine":
        return _on_the_sphere(X, first_row)
    if sparse.issparse(X):
        return _sparse_directions(X)
    rows = np.empty(X.shape, dtype=X.dtype)
    unit_divisors(X, first_row, out=rows)
    return rows


def unit_divisors(X: Array, first_row: int = 0, out: Array | None = None) -> Floats:
    """The two numbers that, in turn, divide each row to length 1. ``out`` takes the results.

    Dividing by the largest entry first cannot overflow, and makes exact multiples identical.
    """
    divisors = np.empty((len(X), 2))
    step = max(1, _BLOCK // X.shape[1])
    for start in range(0, len(X), step):
        part = slice(start, start + step)
        largest = np.abs(X[part]).max(axis=1).astype(np.float64)
        _require_directions(largest, first_row + start)
        rows = X[part] / largest[:, None]
        divisors[part, 0], divisors[part, 1] = largest, np.sqrt(np.square(rows).sum(axis=1))
        if out is not None:
            out[part] = rows / divisors[part, 1:]
    return divisors


def _sparse_directions(X: sparse.csr_array) -> sparse.csr_array:
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    largest, sizes = abs(rows).max(axis=1).toarray().ravel(), np.diff(rows.indptr)
    _require_directions(largest, 0)
    rows.data /= largest.repeat(sizes)
    rows.data /= np.sqrt(rows.power(2).sum(axis=1)).repeat(sizes)
    return rows


def _require_directions(largest: Array, first_row: int) -> None:
    if not largest.all():
        raise ValueError(
            f"Row {first_row + np.argmin(largest)} is all zeros, so it has no direction for "
            'metric="cosine". Drop such rows.'
        )


def _on_the_sphere(X: DataLike, first_row: int) -> Floats:
    expected = 'metric="haversine" needs two columns, latitude and longitude, in radians'
    if X.shape[1] != 2:
        raise ValueError(f"{expected}; got {X.shape[1]}.")
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)
    limits = np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)  # float32 rounds π up
    outside = (np.abs(X) > limits).any(axis=1)
    if outside.any():
        row, advice = np.argmax(outside), "Convert degrees with np.radians."
        if (np.abs(X) <= limits[::-1]).all():
            advice = "If longitude comes first, swap the columns: X[:, ::-1]. " + advice
        raise ValueError(
            f"{expected}, but row {first_row + row} is {tuple(X[row].tolist())}. {advice}"
        )
    latitude, longitude = X.T
    ring = np.cos(latitude)
    return np.column_stack([np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)])
