"""The distances that `linkage` is given, or measures between observations."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics import pairwise_distances
from sklearn.utils import gen_batches

from eacc._core.inputs.distances import (
    check_matrix,
    check_square,
    looks_like_distances,
    read_graph,
    read_numbers,
)
from eacc._core.inputs.features import read_features
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.notices import warn
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.types import Array, DataLike, Floats
from eacc._hierarchy.dense.euclidean import euclidean_distances
from eacc._neighbors import embed

# Metrics that square the features, and the power of the features' scale that each carries.
_DEGREES = dict.fromkeys(["correlation", "cosine", "mahalanobis", "seuclidean"], 0) | {
    "euclidean": 1,
    "minkowski": 1,
    "sqeuclidean": 2,
}

_SCIPY_NAMES = {"l1": "cityblock", "l2": "euclidean", "manhattan": "cityblock"}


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
    X = read_features(y, "linkage", name="y", allow_nan=metric == "nan_euclidean")
    _warn_if_distances(X)
    if metric == "haversine":
        embed(X, "haversine")  # for its checks of the units and the order
    if metric in ("haversine", "nan_euclidean"):
        return _measure_in_bands(X, metric)
    metric = _SCIPY_NAMES.get(metric, metric) if isinstance(metric, str) else metric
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
    distances = _right_of_diagonal(matrix)
    return np.maximum(distances, 0, out=distances)


def _right_of_diagonal(band: Array) -> Floats:
    return np.concatenate([row[i + 1 :] for i, row in enumerate(band)], dtype=np.float64)


def _measure_in_bands(X: Floats, metric: str | Callable) -> Floats:
    """Condensed distances under a metric of scikit-learn's, without the square matrix."""
    distances, filled = np.empty(len(X) * (len(X) - 1) // 2), 0
    for rows in gen_batches(len(X), 64):
        band = _right_of_diagonal(pairwise_distances(X[rows], X[rows.start :], metric=metric))
        distances[filled : filled + len(band)] = band
        filled += len(band)
    return distances


def _warn_if_distances(X: Floats) -> None:
    if looks_like_distances(X):
        warn(
            "y is square and symmetric with a zero diagonal, but is being read as observations. "
            "If it holds distances, pass metric='precomputed'."
        )
    elif _looks_like_scored_pairs(X):
        warn(
            "y looks like pairs of row numbers i and j with their distance d, but is being read "
            "as observations. If it is, pass scipy.sparse.coo_array((d, (i, j)), shape=(n, n)) "
            "with metric='precomputed' and missing=."
        )


def _looks_like_scored_pairs(X: Floats) -> bool:
    """Whether the rows are distinct pairs of most numbers up to some n, each with a distance."""
    if X.shape[1] != 3 or len(X) < 3 or not X.min() >= 0 or (X[:, :2] % 1).any():
        return False
    i, j, distances = X.T
    return bool(
        not distances[i == j].any()
        and ((distances % 1).any() or (i <= j).all() or (i >= j).all())  # unlike three counts
        and 2 * len(np.union1d(i, j)) > X[:, :2].max()
        and number_distinct(X[:, :2])[-1] == len(X) - 1
    )
