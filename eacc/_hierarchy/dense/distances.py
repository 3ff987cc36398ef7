"""Reading the distances that `linkage` is given, in each of their forms."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.utils import check_array

from eacc._core.arrays import masked_as_nan
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.notices import warn
from eacc._core.types import Array, DataLike, Floats
from eacc._hierarchy.dense.condensed import refuse_distance
from eacc._hierarchy.dense.euclidean import euclidean_distances

# Metrics that square the features, and the power of the features' scale that each carries.
_DEGREES = dict.fromkeys(["correlation", "cosine", "mahalanobis", "seuclidean"], 0) | {
    "euclidean": 1,
    "minkowski": 1,
    "sqeuclidean": 2,
}

# Distances that were computed twice differ by rounding, in float32 by about this share.
_ROUNDING = 1e-6


def read_dense(y: DataLike, metric: str | Callable) -> tuple[Array, int]:
    """Check the shape of condensed distances, observations or a square matrix; count the rows."""
    y = check_array(
        masked_as_nan(y),
        ensure_2d=False,
        ensure_all_finite=False,
        ensure_min_samples=0,
        input_name="y",
    )
    if y.ndim == 1:
        n_rows = (1 + math.isqrt(1 + 8 * len(y))) // 2
        if n_rows < 2 or n_rows * (n_rows - 1) // 2 != len(y):
            raise ValueError(
                f"y has shape {y.shape}, but the condensed distances of n >= 2 rows have length "
                "n * (n - 1) / 2. Pass observations of one feature with shape (n, 1)."
            )
        return y, n_rows
    if metric == "precomputed":
        _check_square(y.shape)
    elif len(y) < 2:
        raise ValueError(f"y must hold at least 2 observations; got shape {y.shape}.")
    return y, len(y)


def condense(y: Array, metric: str | Callable) -> Floats:
    """Condensed float64 distances from `read_dense`: either ``y`` itself or a new array."""
    if y.ndim == 1:
        return np.require(y, np.float64, ["C", "A"])
    if metric == "precomputed":
        return _upper_triangle(y)
    with np.errstate(over="ignore", invalid="ignore"):
        X = check_array(y, dtype=np.float64, order="C", input_name="y")
    if X.shape[0] == X.shape[1] and not X.diagonal().any() and np.allclose(X, X.T, atol=0):
        warn(
            "y is square and symmetric with a zero diagonal, but is being read as observations. "
            "If it holds distances, pass metric='precomputed'."
        )
    if metric == "cosine" and not (nonzero := X.any(axis=1)).all():
        raise ValueError(f"Row {nonzero.argmin()} is all zeros, so it has no cosine distance.")
    measure = euclidean_distances if metric == "euclidean" else partial(pdist, metric=metric)
    exponent = unit_exponent(X)
    if abs(exponent) < 100 or not isinstance(metric, str) or metric not in _DEGREES:
        return measure(X)
    if abs(exponent) * _DEGREES[metric] > 1000:
        raise ValueError(f"The {metric} distances of y are beyond floating point. Rescale y.")
    distances = measure(np.ldexp(X, exponent))
    return np.ldexp(distances, -exponent * _DEGREES[metric], out=distances)


def read_sparse(y: sparse.sparray, missing: float | None) -> sparse.csr_array:
    """Both triangles of sparse distances, with no diagonal. A stored 0 stays stored."""
    _check_square(y.shape)
    entries = y.tocoo()
    values = entries.data.astype(np.float64, casting="same_kind")
    rows, columns = entries.coords
    for bad in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
        refuse_distance(values[bad], rows[bad], columns[bad])
    largest = values.max(initial=0)
    if missing is None or missing < largest:
        raise ValueError(
            "Sparse distances need missing=, the distance of every absent pair, and it must be no "
            f"less than the largest stored one, {largest}; got missing={missing}."
        )

    n_rows = y.shape[0]
    keys = np.minimum(rows, columns).astype(np.int64) * n_rows + np.maximum(rows, columns)
    for bad in np.flatnonzero((rows == columns) & (values > _ROUNDING * largest))[:1]:
        raise _not_zero(rows[bad], values[bad])
    order = np.argsort(keys, kind="stable")
    order = order[(rows != columns)[order]]
    keys, values = keys[order], values[order]
    repeated = np.diff(keys, prepend=-1) == 0
    for bad in np.flatnonzero(repeated[1:] & (np.abs(np.diff(values)) > _ROUNDING * largest))[:1]:
        i, j = divmod(keys[bad], n_rows)
        raise _not_symmetric(i, j, values[bad], values[bad + 1])

    ends = np.array(np.divmod(keys[~repeated], n_rows), dtype=np.int32)
    both_ways = ends.ravel(), ends[::-1].ravel()
    return sparse.csr_array((np.tile(values[~repeated], 2), both_ways), shape=y.shape)


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 2:
        raise ValueError(
            f"Precomputed distances must be a square matrix of at least 2 rows; got shape {shape}."
        )


def _upper_triangle(matrix: Array) -> Floats:
    """Condense a square matrix, checking it a band of rows at a time."""
    n_rows = len(matrix)
    distances = np.empty(n_rows * (n_rows - 1) // 2)
    filled = 0
    for start in range(0, n_rows, 64):
        band = matrix[start : start + 64, start:].astype(np.float64)
        mirror = matrix[start:, start : start + 64].astype(np.float64).T
        for values in band, mirror:
            for i, j in np.argwhere(~np.isfinite(values))[:1]:
                refuse_distance(values[i, j], start + i, start + j)
        tolerance = _ROUNDING * np.abs(matrix[start : start + 64].astype(np.float64)).max()
        for i, j in np.argwhere(np.abs(band - mirror) > tolerance)[:1]:
            raise _not_symmetric(start + i, start + j, band[i, j], mirror[i, j])
        for i, row in enumerate(band):
            if abs(row[i]) > tolerance:
                raise _not_zero(start + i, row[i])
            distances[filled : filled + len(row) - i - 1] = row[i + 1 :]
            filled += len(row) - i - 1
    return distances


def _not_symmetric(i: int, j: int, one: float, other: float) -> ValueError:
    return ValueError(
        f"Precomputed distances must be symmetric, but the entry ({i}, {j}) is given as both "
        f"{one} and {other}."
    )


def _not_zero(i: int, value: float) -> ValueError:
    return ValueError(
        f"Precomputed distances must have a zero diagonal, but the entry ({i}, {i}) is {value}. "
        "If these are similarities, turn them into distances first."
    )
