"""A dendrogram under construction, which one stage after another adds merges to."""

import numpy as np

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.inputs.labels import first_rows, number_by_first_row
from eacc._core.structures.union_find import components
from eacc._core.types import Floats, Indices
from eacc._hierarchy.merges import linkage_matrix


class Forest:
    """The merges so far and the clusters that they leave, numbered along ``order``.

    Kernels see only the current clusters, numbered from 0, and return merges between those.
    """

    def __init__(self, order: Indices, weights: Floats | None = None) -> None:
        self.weights = weights  # of the rows in the averages, if they are unequal
        self.leaders = order  # the row that stands for each cluster
        self.cluster_of_row = np.empty_like(order)
        self.cluster_of_row[order] = np.arange(len(order))
        self._pairs = [np.empty((0, 2), dtype=np.intp)]
        self._heights = [np.empty(0)]

    @property
    def n_rows(self) -> int:
        return len(self.cluster_of_row)

    @property
    def n_clusters(self) -> int:
        return len(self.leaders)

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.cluster_of_row)

    @property
    def total_weights(self) -> Floats:
        return np.bincount(self.cluster_of_row, self.weights).astype(np.float64)

    def pair_weights(self, pairs: Indices) -> Floats | float:
        """What each of these pairs of rows counts for in a sum between clusters."""
        return 1.0 if self.weights is None else self.weights[pairs].prod(axis=1)

    def merge(self, pairs: Indices, heights: Floats | float) -> None:
        """Record merges between clusters, and number the clusters anew."""
        self._pairs.append(self.leaders[pairs])
        self._heights.append(np.broadcast_to(heights, len(pairs)))
        renumbered = components(self.n_clusters, pairs)
        self.leaders = self.leaders[first_rows(renumbered)]
        self.cluster_of_row = renumbered[self.cluster_of_row]

    def merge_alike(
        self, keys: Indices, heights: Floats | float, sets: ConstrainedSets | None = None
    ) -> None:
        """Merge the clusters that have equal keys, which are small numbers, or -1 for no merge."""
        keys = number_by_first_row(keys)
        first = np.append(first_rows(keys), -1)[keys]
        later = np.flatnonzero((keys >= 0) & (first != np.arange(len(keys))))
        pairs = np.column_stack([first[later], later])
        if sets is not None:
            pairs = pairs[sets.join_pairs(pairs)]
        self.merge(pairs, np.broadcast_to(heights, len(keys))[pairs[:, 1]])

    def linkage_matrix(self, largest: float) -> Floats:
        """Merge what constraints have kept apart, and write the matrix.

        Those merges lie above the ``largest`` distance too, so that no likely threshold makes them.
        """
        top = max(float(heights.max(initial=largest)) for heights in self._heights)
        above = min(2 * top, np.finfo(np.float64).max) or 1.0
        self.merge_alike(np.zeros(self.n_clusters, dtype=np.intp), above)
        pairs, heights = np.concatenate(self._pairs), np.concatenate(self._heights)
        order = np.argsort(heights, kind="stable")
        return linkage_matrix(pairs[order], heights[order])
