"""What an ensemble's votes say of flat clusters, and of moving a row between them."""

from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from eacc._core.types import Array, Floats, Indices
from eacc._decision.geometry import Geometry, LandmarkLosses
from eacc._evidence import Evidence

_LEAST_SHARE = 1e-3  # of a row's votes: what a cluster with none counts as having


class Votes:
    """The co-association between nodes, times the weights of the rows."""

    def __init__(self, evidence: Evidence, weights: Floats) -> None:
        self.counts, self.node_of_row = evidence.counts, evidence.node_of_row
        self.weights = weights

    @cached_property
    def matrix(self) -> Array | sparse.csr_array:
        counts = self.counts
        return counts.values.reshape(counts.size, -1) if counts.dense else counts.to_csr()

    def members(self, labels: Indices) -> sparse.csr_array:
        """The weight of each node in each cluster."""
        rows, shape = labels >= 0, (self.counts.size, labels.max() + 1)
        weights = self.weights[rows] / self.weights.mean()
        return sparse.csr_array((weights, (self.node_of_row[rows], labels[rows])), shape)

    def modularity(self, labels: Indices) -> float:
        """The share of the votes that stay within a cluster, less that expected by chance."""
        members, within, totals = self.members(labels), 0.0, np.zeros(labels.max() + 1)
        for nodes in gen_batches(self.counts.size, 1 + 2**22 * self.counts.size // self.n_entries):
            between = members[nodes].T @ (self.matrix[nodes] @ members)
            within += between.diagonal().sum()
            totals += between.sum(axis=1)
        total = totals.sum() or 1
        return float(within / total - np.square(totals / total).sum())

    @property
    def n_entries(self) -> int:
        return max(len(self.counts.values), 1)


class VoteLosses(LandmarkLosses):
    """The log odds of a row's votes, which reach only near clusters, plus its squared distance."""

    def __init__(self, geometry: Geometry, labels: Indices, votes: Votes) -> None:
        super().__init__(geometry, labels)
        self.votes, self.members = votes, votes.members(labels)
        self.unit = self.spacing()
        self.n_terms += votes.n_entries // votes.counts.size

    def of_rows(self, rows: Indices) -> Array:
        counts = self.votes.matrix[self.votes.node_of_row[rows]]
        votes = safe_sparse_dot(counts, self.members, dense_output=True)
        shares = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)
        own = shares[np.arange(len(rows)), self.labels[rows]]
        own = np.where(self.labels[rows] >= 0, own, 1)[:, None]
        odds = np.log((own + _LEAST_SHARE) / (shares + _LEAST_SHARE))
        squares = super().of_rows(rows) / self.unit
        return np.maximum(odds + squares, _LEAST_SHARE * squares)
