"""Clusters to start from. A row outside them has the label -1."""

from collections.abc import Iterator

import numpy as np

from eacc._core.inputs.labels import number_by_first_row
from eacc._core.structures.union_find import components
from eacc._core.types import Floats, Indices
from eacc._decision.geometry import Geometry
from eacc._decision.sizes import Sizes
from eacc._hierarchy import sum_up

_STEP = 0.9  # from one limit on the weight of a subtree to the next


class Subtrees:
    """The nodes of a dendrogram that lie within one of the clusters cut from it."""

    def __init__(self, Z: Floats, n_clusters: int, weights: Floats) -> None:
        self.n_rows = len(weights)
        self.children = Z[: self.n_rows - n_clusters, :2].astype(np.intp, order="C")
        self.weights = sum_up(self.children, np.pad(weights, (0, len(self.children))))
        self.above = np.full(len(self.weights), np.inf)  # the weight of each node's parent
        self.above[self.children] = self.weights[self.n_rows :, None]

    def sizes(self, limit: float) -> Floats:
        """The weights of the largest subtrees that weigh at most ``limit``."""
        return self.weights[(self.weights <= limit) & (limit < self.above)]

    def labels(self, limit: float) -> Indices:
        """Those subtrees as clusters."""
        merges = np.flatnonzero(self.weights[self.n_rows :] <= limit)
        edges = np.column_stack([self.children[merges].ravel(), self.n_rows + merges.repeat(2)])
        return components(len(self.weights), edges)[: self.n_rows]


def propose_seeds(
    labels: Indices, tree: Subtrees | None, n_clusters: int, sizes: Sizes, geometry: Geometry
) -> Iterator[Indices]:
    """The heaviest pieces of the clusters, and the pieces that would lose most by dissolving."""
    if tree:
        labels = tree.labels(_best_limit(tree, n_clusters, sizes))
    while labels.max() + 1 < n_clusters:
        labels = _halve_heaviest(labels, sizes, geometry)
    weights = sizes.of_clusters(labels)
    heaviest = _keep(labels, weights, n_clusters)
    yield heaviest
    if len(weights) > n_clusters:
        shortlist = _keep(labels, weights, 4 * n_clusters)
        kept = shortlist >= 0
        losses = np.bincount(shortlist[kept], sizes.weights[kept]) * geometry.gaps(shortlist)
        remote = _keep(shortlist, losses, n_clusters)
        if not np.array_equal(remote, heaviest):
            yield remote


def _best_limit(tree: Subtrees, n_clusters: int, sizes: Sizes) -> float:
    """Split the heaviest clusters for as long as that lets more weight stay where it is.

    Only the ``n_clusters`` heaviest pieces will last. One that is too heavy must shed its excess,
    and one that is too light must take what it lacks from the others.
    """
    limit = best_limit = float(tree.weights.max())
    most_kept, heaviest_row = -np.inf, sizes.weights.max()
    while limit >= heaviest_row and limit * n_clusters > most_kept:
        pieces = np.append(tree.sizes(limit), np.zeros(n_clusters))
        lasting = -np.partition(-pieces, n_clusters - 1)[:n_clusters]
        kept = min(
            np.minimum(lasting, sizes.high).sum(),
            lasting.sum() - np.maximum(sizes.low - lasting, 0).sum(),
        )
        if kept > most_kept * (1 + 1e-9):
            best_limit, most_kept = limit, kept
        limit = _STEP * lasting.max()
    return best_limit


def _halve_heaviest(labels: Indices, sizes: Sizes, geometry: Geometry) -> Indices:
    heaviest = np.where(np.bincount(labels) > 1, sizes.of_clusters(labels), -1).argmax()
    rows = geometry.from_end_to_end(np.flatnonzero(labels == heaviest))
    labels = labels.copy()
    labels[rows[len(rows) // 2 :]] = labels.max() + 1
    return labels


def _keep(labels: Indices, merits: Floats, count: int) -> Indices:
    """Only the ``count`` clusters of highest merit."""
    kept = np.zeros(len(merits) + 1, dtype=bool)
    kept[np.argsort(-merits, kind="stable")[:count]] = True
    return number_by_first_row(np.where(kept[labels], labels, -1))
