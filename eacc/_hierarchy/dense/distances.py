"""The distances that `linkage` is given, or measures between observations."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from eacc._core.inputs.distances import (
    check_matrix,
    check_square,
    clip_condensed,
    read_graph,
    read_numbers,
)
from eacc._core.inputs.features import read_features
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.notices import warn
from eacc._core.types import Array, DataLike, Floats, Indices
from eacc._hierarchy.dense.condensed import survey
from eacc._hierarchy.dense.euclidean import euclidean_distances

# Metrics that square the features, and the power of the features' scale that each carries.
_DEGREES = dict.fromkeys(["correlation", "cosine", "mahalanobis", "seuclidean"], 0) | {
    "euclidean": 1,
    "minkowski": 1,
    "sqeuclidean": 2,
}


def read_dense(y: DataLike, metric: str | Callable) -> tuple[Array, int]:
    """Check the shape of condensed distances, observations or a square matrix; count the rows."""
    y = read_numbers(y, "y")
    if y.ndim == 1:
        n_rows = (1 + math.isqrt(1 + 8 * len(y))) // 2
        if n_rows < 2 or n_rows * (n_rows - 1) // 2 != len(y):
            raise ValueError(
                f"y has shape {y.shape}, but the condensed distances of n >= 2 rows have length "
                "n * (n - 1) / 2. Pass observations of one feature with shape (n, 1)."
            )
        return y, n_rows
    if metric == "precomputed":
        check_square(y.shape)
    elif len(y) < 2:
        raise ValueError(f"y must hold at least 2 observations; got shape {y.shape}.")
    return y, len(y)


def condense(y: Array, metric: str | Callable) -> Floats:
    """Condensed float64 distances from `read_dense`: either ``y`` itself or a new array."""
    if y.ndim == 1:
        return np.require(y, np.float64, ["C", "A"])
    if metric == "precomputed":
        return _upper_triangle(y)
    X = read_features(y, "linkage", name="y")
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


def surveyed(distances: Floats, n_rows: int) -> tuple[Floats, Indices, Floats, float]:
    """The distances, or a copy if some were rounded below 0, and their `survey`."""
    with suppress(ValueError):  # looking for negative ones beforehand would take a whole pass
        return distances, *survey(distances, n_rows)
    distances = clip_condensed(distances, n_rows)
    return distances, *survey(distances, n_rows)


def read_sparse(y: sparse.sparray, missing: float | None) -> sparse.csr_array:
    """Both triangles of sparse distances, with no diagonal. A stored 0 stays stored."""
    matrix = read_graph(y, directed=False)
    largest = matrix.data.max(initial=0)
    if missing is None or missing < largest:
        raise ValueError(
            "Sparse distances need missing=, the distance of every absent pair, and it must be no "
            f"less than the largest stored one, {largest}; got missing={missing}."
        )
    return matrix


def _upper_triangle(matrix: Array) -> Floats:
    check_matrix(matrix)
    distances = np.concatenate([row[i + 1 :] for i, row in enumerate(matrix)], dtype=np.float64)
    return np.maximum(distances, 0, out=distances)
