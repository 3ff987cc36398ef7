"""Spreading known memberships by kernel ridge regression, in the views that predict them best.

Each view has two experts: one starts from nothing, and one corrects the vote. A known row's
leave-one-out prediction has a closed form, so weighing the experts costs no further fits.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from eacc._core.threads import map_blocks
from eacc._core.types import Floats, Indices
from eacc._guided.arithmetic import Table, softmax, squared_distances
from eacc._guided.views import first_alike, normalise

RIDGE = 0.03
WIDTH = 1.5
POWER = 0.25
MOST_KNOWN = 2500  # in one system of equations
_ENTRIES_PER_BLOCK = 100_000


class Committee:
    """The experts for one set of known rows, whose memberships may still change."""

    def __init__(self, views: list[Table], votes: Table, known: Indices) -> None:
        self.views, self.votes, self.known = views, votes, known
        self.inverses = [_inverse_kernel(view[known]) for view in views]

    def fit(self, targets: Floats) -> Floats:
        """Weigh the experts, and return their prediction for each known row from the others."""
        residuals = targets - 1 / targets.shape[1], targets - self.votes[self.known]
        duals = np.array([[inverse @ part for part in residuals] for inverse in self.inverses])
        diagonals = np.array([inverse.diagonal() for inverse in self.inverses])
        misses = duals / diagonals[:, None, :, None]
        errors = (misses**2).sum(axis=(2, 3)) + 1e-3 * len(targets)
        weights = softmax(-POWER * len(targets) * np.log(errors).ravel()).reshape(errors.shape)
        weights[weights.sum(axis=1) < 0.03] = 0
        self.weights = weights / weights.sum()
        self.duals = np.einsum("ve,veij->vij", self.weights, duals).astype(np.float32)
        return targets - np.einsum("ve,veij->ij", self.weights, misses)

    def predict(self, rows: Indices, n_jobs: int | None) -> Table:
        """Scores near 1 for a row's own cluster, and near 0 for the others."""
        from_nothing, from_votes = self.weights.sum(axis=0).tolist()
        experts = [
            (self.views[v], self.views[v][self.known], self.duals[v])
            for v in np.flatnonzero(self.weights.any(axis=1))
        ]

        def predict_block(start: int, stop: int) -> Table:
            block = rows[start:stop]
            scores = from_votes * self.votes[block] + from_nothing / self.votes.shape[1]
            for view, known, duals in experts:
                scores += kernel(view[block], known) @ duals
            return scores

        block_size = max(64, _ENTRIES_PER_BLOCK // len(self.known))
        return np.concatenate(map_blocks(predict_block, len(rows), block_size, n_jobs))


def kernel(first: Table, second: Table) -> Table:
    """Matérn's kernel of order 3/2, plus a constant."""
    r = squared_distances(first, second)
    r *= WIDTH
    np.sqrt(r, out=r)
    decay = np.exp(-r)
    r += 1
    r *= decay
    r += 0.1
    return r


def by_relevance(standard: Table, known: Indices, targets: Floats) -> Table:
    """A view that stretches each feature by how much of its variance the clusters explain."""
    sample = standard[known].astype(np.float64)
    centres = targets.T @ sample / np.maximum(targets.sum(axis=0), 1e-3)[:, None]
    explained = np.minimum((targets @ centres).var(axis=0) / (sample.var(axis=0) + 1e-9), 1)
    return normalise(standard * np.sqrt(explained / (1.1 - explained)))


def distinct(views: list[Table]) -> list[Table]:
    return [views[i] for i in sorted(set(first_alike(views)))]


def regions(view: Table, known: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Split the space until each part's equations are small, so that the cost is near-linear.

    Yields the rows of each part, and the positions in ``known`` of those in it or just outside.
    """
    limit = min(MOST_KNOWN * min(1, MOST_KNOWN / len(known)) ** 0.5, 200 * view.shape[1])
    parts = [(np.arange(len(view)), np.arange(len(known)))]
    while parts:
        rows, near = parts.pop()
        if len(near) <= max(limit, 400):
            yield rows, near
            continue
        sample = view[known[near]]
        axis = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))[1][:, -1].astype(np.float32)
        positions = sample @ axis
        near = near[np.argsort(positions, kind="stable")]
        # A known row stays with a part that knows it, also where many tie with the median.
        low = view[rows] @ axis < np.median(positions)
        low[np.isin(rows, known[near[: len(near) // 2]])] = True
        low[np.isin(rows, known[near[len(near) // 2 :]])] = False
        reach = len(near) * 11 // 20
        halves = (rows[low], near[:reach]), (rows[~low], near[-reach:])
        parts += [half for half in halves if len(half[0])]


def _inverse_kernel(sample: Table) -> Floats:
    sample = sample.astype(np.float64)
    matrix = kernel(sample, sample)
    matrix[np.diag_indices_from(matrix)] += RIDGE
    lower, _ = linalg.lapack.dpotri(
        linalg.cholesky(matrix.T, lower=True, overwrite_a=True), lower=1
    )
    return lower + np.tril(lower, -1).T
