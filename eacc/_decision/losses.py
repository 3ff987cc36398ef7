"""What a row loses by a move: nothing in its own cluster, else its squared distance to the other.

Squares make many short moves cheaper than one long one, so the clusters stay in one piece.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from eacc._core.inputs.scaling import to_unit_box
from eacc._core.memory import require_memory
from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Features, Floats, Indices

_LANDMARKS = 32  # the rows that stand for a cluster, whose shape a centre alone would lose
_JITTER = 0.03
_MOST_PARTITIONS = 32  # that stand in for features


@dataclass(frozen=True)
class Options:
    """The clusters that each group may go to, one group a column, and its mean loss in each."""

    clusters: Indices
    losses: Floats
    n_clusters: int

    def best(self, prices: Floats, width: int) -> "Options":
        """The ``width`` cheapest options at these prices, in order."""
        order = np.argsort(self.losses + prices[self.clusters], axis=0, kind="stable")[:width]
        groups = np.arange(order.shape[1])
        return Options(self.clusters[order, groups], self.losses[order, groups], self.n_clusters)

    def without_ties(self) -> "Options":
        """Vary the losses a little. No price could divide many identical rows otherwise."""
        noise = np.random.default_rng(0).random(self.losses.shape)
        return replace(self, losses=self.losses * (1 + _JITTER * noise))

    def typical_loss(self) -> float:
        """The median loss in a group's second-best cluster."""
        return float(np.median(self.losses[:2].max(axis=0))) or 1.0


class Geometry:
    """Distances between the rows."""

    def __init__(self, points: Features, weights: Floats) -> None:
        dense = not sparse.issparse(points)
        self.points = to_unit_box(points) if dense else points / (abs(points).max() or 1)
        self.norms = row_norms(self.points, squared=True)
        self.has_say = weights > 0
        self.importance = np.maximum(weights / weights.mean(), 1e-6)  # weightless rows go near too

    def options(self, seeds: Indices, group_of_row: Indices, width: int) -> Options:
        """The ``width`` cheapest clusters for each group. Rows of group -1 are left out."""
        landmarks, n_clusters = self._landmarks(seeds), int(seeds.max()) + 1
        rows = np.flatnonzero(group_of_row >= 0)
        members = sparse.csr_array((self.importance[rows], (group_of_row[rows], rows)))
        n_groups, width = members.shape[0], min(width, n_clusters)
        require_memory(
            64 * n_groups * width, "Meeting the size bounds", "Loosen them, or cluster a sample."
        )
        clusters, losses = np.empty((width, n_groups), np.intp), np.empty((width, n_groups))
        targets, step = self.points[landmarks.ravel()].T * -2, 1 + 2**18 // landmarks.size

        def of_rows(rows: Indices) -> Array:
            products = safe_sparse_dot(self.points[rows], targets, dense_output=True)
            products += self.norms[landmarks.ravel()]
            nearest = products.reshape(len(rows), *landmarks.shape).min(axis=1)
            squares = np.maximum(nearest + self.norms[rows, None], 0) + 1e-12
            return np.where(seeds[rows, None] == np.arange(n_clusters), 0, squares)

        def of_groups(start: int, stop: int) -> None:
            block = members[start:stop]
            parts = np.array_split(block.indices, 1 + block.nnz // step)
            weighted = np.concatenate([of_rows(part) for part in parts]) * block.data[:, None]
            means = np.add.reduceat(weighted, block.indptr[:-1]) / block.sum(axis=1)[:, None]
            cheapest = np.argsort(means, axis=1, kind="stable")[:, :width]
            clusters[:, start:stop] = cheapest.T
            losses[:, start:stop] = np.take_along_axis(means, cheapest, axis=1).T

        map_blocks(of_groups, n_groups, 16 * step, n_jobs=1)
        return Options(clusters, losses, n_clusters)

    def gaps(self, clusters: Indices) -> Floats:
        """The mean loss of each cluster's rows in the nearest other cluster."""
        landmarks = np.full(len(clusters), -1)
        rows = self._landmarks(clusters)
        landmarks[rows] = clusters[rows]
        return self.options(clusters, landmarks, 2).losses[-1]

    def from_end_to_end(self, rows: Indices) -> Indices:
        """The rows in order along the line between two that are far apart."""

        def squares(row: int) -> Array:
            products = safe_sparse_dot(self.points[rows], self.points[[row]].T, dense_output=True)
            return self.norms[rows] - 2 * products.ravel()

        from_one = squares(rows[squares(rows[0]).argmax()])
        return rows[np.argsort(from_one - squares(rows[from_one.argmax()]), kind="stable")]

    def _landmarks(self, clusters: Indices) -> Indices:
        """Evenly spaced rows of each cluster, one cluster a column. Few rows are repeated."""
        order = np.lexsort([~self.has_say, clusters])
        counts = np.bincount(clusters + 1)
        usable = np.maximum(np.bincount(clusters + 1, self.has_say)[1:], 1).astype(np.intp)
        length = min(_LANDMARKS, int(usable.mean()))
        return order[counts.cumsum()[:-1] + np.arange(length)[:, None] * usable // length]


def points_of_partitions(partitions: Array) -> sparse.csr_array:
    """Stand-ins for features: two rows are as far apart as the partitions that part them say."""
    labels = partitions[:, :: 1 + partitions.shape[1] // (_MOST_PARTITIONS + 1)].astype(np.intp)
    rows, columns = np.nonzero(labels >= 0)
    width = max(labels.max() + 1, 1)
    entries = np.ones(len(rows)), (rows, columns * width + labels[rows, columns])
    return sparse.csr_array(entries, shape=(len(labels), labels.shape[1] * width))
