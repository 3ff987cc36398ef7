"""Losses for a method that gives only labels: a row's squared distance to each other cluster.

Squares make many short moves cheaper than one long one, so the clusters stay in one piece.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Array, Features, Floats, Indices
from eacc._decision.losses import Losses

_LANDMARKS = 32  # the rows that stand for a cluster, whose shape a centre alone would lose
_N_PROBES, _ROUNDING = 64, 1e-5
_MOST_PARTITIONS = 32  # that stand in for features


class Geometry:
    """Distances between the rows."""

    def __init__(self, points: Features, weights: Floats) -> None:
        dense = not sparse.issparse(points)
        self.points = to_unit_box(points) if dense else points / (abs(points).max() or 1)
        self.norms, self.weights = row_norms(self.points, squared=True), weights

    def gaps(self, clusters: Indices) -> Floats:
        """The mean loss of each cluster's rows in the nearest other cluster."""
        losses, groups = LandmarkLosses(self, clusters), np.full(len(clusters), -1)
        groups[losses.landmarks] = clusters[losses.landmarks]
        return losses.options(groups, self.weights, 2).losses[-1]

    def from_end_to_end(self, rows: Indices) -> Indices:
        """The rows in order along the line between two that are far apart."""

        def squares(row: int) -> Array:
            products = safe_sparse_dot(self.points[rows], self.points[[row]].T, dense_output=True)
            return self.norms[rows] - 2 * products.ravel()

        from_one = squares(rows[squares(rows[0]).argmax()])
        return rows[np.argsort(from_one - squares(rows[from_one.argmax()]), kind="stable")]


class LandmarkLosses(Losses):
    """The distance to a cluster is that to the nearest of its evenly spaced ``landmarks``."""

    def __init__(self, geometry: Geometry, labels: Indices) -> None:
        self.geometry, self.labels, self.n_clusters = geometry, labels, int(labels.max()) + 1
        weighty = geometry.weights > 0
        order, starts = np.lexsort([~weighty, labels]), np.bincount(labels + 1).cumsum()[:-1]
        usable = np.maximum(np.bincount(labels + 1, weighty)[1:], 1).astype(np.intp)
        length = min(_LANDMARKS, int(usable.mean()))
        # One cluster a column. A small one repeats its rows.
        self.landmarks = order[starts + np.arange(length)[:, None] * usable // length]
        self.n_terms = self.landmarks.size
        self._targets = geometry.points[self.landmarks.ravel()].T * -2

    def of_rows(self, rows: Indices) -> Array:
        return self._squares(rows).reshape(len(rows), *self.landmarks.shape).min(axis=1)

    def spacing(self) -> float:
        """The typical squared distance from a row to the nearest landmark that differs from it."""
        rows = np.arange(0, len(self.labels), 1 + len(self.labels) // _N_PROBES)
        squares = self._squares(rows)
        squares[squares <= _ROUNDING * self.geometry.norms[rows, None]] = np.inf
        return min(float(np.median(squares.min(axis=1))), self.geometry.norms.max() or 1.0)

    def _squares(self, rows: Indices) -> Array:
        points, norms = self.geometry.points, self.geometry.norms
        squares = safe_sparse_dot(points[rows], self._targets, dense_output=True)
        squares += norms[self.landmarks.ravel()]
        squares += norms[rows, None]
        return squares


def squares_to_clusters(points: Array, weights: Array, labels: Indices) -> Array:
    """Each point's squared distance to each cluster, in units of that to a near point."""
    losses = LandmarkLosses(Geometry(points, weights), labels)
    blocks = np.array_split(np.arange(len(labels)), 1 + len(labels) * losses.n_terms // 2**20)
    return np.concatenate([losses.of_rows(rows) for rows in blocks if len(rows)]) / losses.spacing()


def points_of_partitions(partitions: Array) -> sparse.csr_array:
    """Stand-ins for features: two rows are as far apart as the partitions that part them say."""
    labels = partitions[:, :: 1 + partitions.shape[1] // (_MOST_PARTITIONS + 1)].astype(np.intp)
    rows, columns = np.nonzero(labels >= 0)
    width = max(labels.max() + 1, 1)
    entries = np.ones(len(rows)), (rows, columns * width + labels[rows, columns])
    return sparse.csr_array(entries, shape=(len(labels), labels.shape[1] * width))
