"""A method's preferences: each row's cluster, and what the row would lose in any other."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from eacc._core.memory import require_memory
from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Floats, Indices

# From a slice of the groups to a matrix of the clusters that they may not join
Barred = Callable[[slice], sparse.csr_array] | None

_JITTER = 0.03
_LEAST_LOSS = 1e-12  # so that a row stays where it is in a tie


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


class Losses(ABC):
    """A row loses nothing in the cluster of its label. A row labelled -1 has no such cluster."""

    labels: Indices
    n_clusters: int
    point_of_row: Indices | None = None  # rows of one point and label have the same losses
    n_terms: int  # that one row's losses are computed from

    @abstractmethod
    def of_rows(self, rows: Indices) -> Array:
        """A column for each cluster. What it says of a row's own cluster is ignored."""

    def options(
        self, group_of_row: Indices, weights: Floats, width: int, barred: Barred = None
    ) -> Options:
        """The ``width`` cheapest clusters for each group. Rows of group -1 are left out."""
        rows, width = np.flatnonzero(group_of_row >= 0), min(width, self.n_clusters)
        importance = np.maximum(weights[rows] / weights.mean(), 1e-6)  # weightless rows go near too
        members = sparse.csr_array((importance, (group_of_row[rows], rows)))
        require_memory(
            64 * members.shape[0] * width,
            "Meeting the size bounds and hard constraints",
            "Loosen them, or cluster a sample.",
        )
        return Options(*self._cheapest(members, width, barred), self.n_clusters)

    def _cheapest(
        self, members: sparse.csr_array, width: int, barred: Barred
    ) -> tuple[Indices, Floats]:
        step = 1 + 2**18 // self.n_terms

        def of_rows(rows: Indices) -> Array:
            own = self.labels[rows, None] == np.arange(self.n_clusters)
            return np.where(own, 0, np.maximum(self.of_rows(rows), 0) + _LEAST_LOSS)

        def of_groups(start: int, stop: int) -> tuple[Indices, Floats]:
            block = members[start:stop]
            parts = np.array_split(block.indices, 1 + block.nnz // step)
            weighted = np.concatenate([of_rows(part) for part in parts]) * block.data[:, None]
            means = np.add.reduceat(weighted, block.indptr[:-1]) / block.sum(axis=1)[:, None]
            if barred:
                means[barred(slice(start, stop)).nonzero()] = means.max() + 1
            cheapest = _least(means, width)
            return cheapest.T, np.take_along_axis(means, cheapest, axis=1).T

        clusters, losses = zip(*map_blocks(of_groups, members.shape[0], 16 * step, 1), strict=True)
        return np.hstack(clusters), np.hstack(losses)


def _least(table: Floats, count: int) -> Indices:
    """The columns of each row's least values, as a stable sort would list them."""
    rows, columns = np.nonzero(table <= np.partition(table, count - 1)[:, [count - 1]])
    order = np.lexsort([table[rows, columns], rows])
    return columns[order][np.searchsorted(rows, range(len(table)))[:, None] + np.arange(count)]


@dataclass
class LossTable(Losses):
    """Losses that a method has worked out, with a row for each point."""

    labels: Indices
    table: Array
    point_of_row: Indices

    def __post_init__(self) -> None:
        self.n_clusters = self.n_terms = self.table.shape[1]

    def of_rows(self, rows: Indices) -> Array:
        losses = self.table[self.point_of_row[rows]].astype(np.float64)
        return losses - np.take_along_axis(losses, self.labels[rows, None], axis=1)

    def resized(self, n_clusters: int, weights: Floats) -> Self:
        """The same without its lightest clusters, or with new ones that no row wants."""
        labels, table = self.labels, self.table
        if n_clusters < self.n_clusters:
            sizes = np.bincount(labels, weights, self.n_clusters)
            kept = np.sort(np.argsort(-sizes, kind="stable")[:n_clusters])
            table = table[:, kept]
            nearest = table.argmin(axis=1)[self.point_of_row]
            labels = np.where(np.isin(labels, kept), np.searchsorted(kept, labels), nearest)
        elif n_clusters > self.n_clusters:
            table = np.pad(table, [(0, 0), (0, n_clusters - self.n_clusters)], "maximum")
        return replace(self, labels=labels, table=table)

    def filled(self, constrained: Array) -> Self:
        """Give each empty cluster the point that loses least, if possible an unconstrained one.

        The rows of a point part only when no cluster has two points left.
        """
        labels, points = self.labels.copy(), self.point_of_row
        for empty in np.flatnonzero(np.bincount(labels, minlength=self.n_clusters) == 0):
            _, twins, n_twins = np.unique(
                points * self.n_clusters + labels, return_inverse=True, return_counts=True
            )
            counts, tied = np.bincount(labels)[labels], np.bincount(twins, constrained)[twins] > 0
            whole = n_twins[twins] < counts
            losses = self.table[points, empty] - self.table[points, labels]
            row = np.lexsort([losses, constrained, tied, ~whole, counts == 1])[0]
            labels[twins == twins[row] if whole[row] else row] = empty
        return replace(self, labels=labels)
