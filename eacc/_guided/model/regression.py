"""Spreading known memberships by kernel ridge regression, in the views that predict them best.

Each view has two experts, which correct the vote. Both start from it for clusters that have no
answers. For the others, one starts from nothing and one from a share of it. A known point's
leave-one-out prediction has a closed form, so weighing the experts costs no further fits.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.optimize import nnls

from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, block_size, squared_distances

MOST_KNOWN = 2000  # in one system of equations, whose cost is cubic
KNOWN_PER_AXIS = 100  # in few dimensions, distant points add nothing
_MOST_WORK = 1e10  # known points times the square of a system's size: many get small systems
_NEGLIGIBLE = 0.05  # a view with less weight is not worth its time


class Committee:
    """The experts, fitted to the ``known`` points' ``targets`` and weighted by their errors."""

    def __init__(self, views: list[Table], votes: Table, known: Indices, targets: Table) -> None:
        self.views, self.votes, self.known = views, votes, known
        inverses = [_inverse_kernel(view[known]) for view in views]
        unanswered = np.exp(-targets.sum(axis=0))
        self._trust = np.array([unanswered, unanswered + settings.VOTE_KEPT * (1 - unanswered)])
        residuals = [targets - _faded(votes[known], trust) for trust in self._trust]
        # The axes are the view, the kind of expert, the known point and the cluster.
        duals = np.array([[inverse @ part for part in residuals] for inverse in inverses])
        misses = duals / np.array([inverse.diagonal() for inverse in inverses])[:, None, :, None]
        weights = _blend(misses.reshape(-1, targets.size), settings.EVENNESS / len(targets))
        weights = weights.reshape(-1, 2)
        weights[weights.sum(axis=1) < _NEGLIGIBLE] = 0
        self.weights = weights / weights.sum()
        self._duals = np.einsum("ve,veij->vij", self.weights, duals).astype(np.float32)

    def predict(self, points: Indices, n_jobs: int | None) -> Table:
        """Scores near 1 for a point's own cluster, and near 0 for the others."""
        trust = (self.weights.sum(axis=0) @ self._trust).astype(np.float32)
        experts = [
            (self.views[v], self.views[v][self.known], self._duals[v])
            for v in np.flatnonzero(self.weights.any(axis=1))
        ]

        def predict_block(start: int, stop: int) -> Table:
            block = points[start:stop]
            scores = _faded(self.votes[block], trust)
            for view, known, duals in experts:
                scores += _kernel(view[block], known) @ duals
            return scores

        step = block_size(len(self.known))
        return np.concatenate(map_blocks(predict_block, len(points), step, n_jobs))


def regions(view: Table, known: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Halve the space until each part's equations are small, so that the cost is near-linear.

    Yields the points of each part, and the positions in ``known`` of those in it or just outside.
    """
    affordable = max(np.sqrt(_MOST_WORK / len(known)), KNOWN_PER_AXIS)
    limit = min(MOST_KNOWN, KNOWN_PER_AXIS * view.shape[1], affordable)
    parts = [(np.arange(len(view)), np.arange(len(known)))]
    while parts:
        inside, near = parts.pop()
        if len(near) <= limit:
            yield inside, near
            continue
        points = view[known[near]]
        longest_axis = linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, -1].astype(np.float32)
        positions = points @ longest_axis
        near = near[np.argsort(positions, kind="stable")]
        low = view[inside] @ longest_axis < np.median(positions)
        # A known point stays with a part that knows it, also where many tie with the median.
        half, overlap = len(near) // 2, len(near) // 20
        low[np.isin(inside, known[near[:half]])] = True
        low[np.isin(inside, known[near[half:]])] = False
        halves = (inside[low], near[: half + overlap]), (inside[~low], near[half - overlap :])
        parts += [part for part in halves if len(part[0])]


def _faded(votes: Table, trust: Table) -> Table:
    """The votes for each cluster, drawn towards an even chance as far as they are not trusted."""
    return trust * votes + (1 - trust) / len(trust)


def _blend(misses: Floats, evenness: float) -> Floats:
    """The weights, not negative and summing to 1, that give the least squared miss."""
    products = misses @ misses.T
    products /= products.diagonal().min() + 0.01  # the best expert may miss nothing
    root = linalg.cholesky(products + evenness * np.eye(len(misses)))
    # This minimises w'Pw - 2 sum(w), whose solution is a multiple of the one that sums to 1.
    weights, _ = nnls(root, linalg.solve_triangular(root, np.ones(len(misses)), trans="T"))
    return weights / weights.sum()


def _kernel(first: Table, second: Table) -> Table:
    """Matérn's kernel of order 3/2, ``(1 + r) exp(-r)``, plus a constant."""
    r = squared_distances(first, second)
    r *= settings.KERNEL_DECAY
    np.sqrt(r, out=r)
    falloff = np.exp(-r)
    r += 1
    r *= falloff
    r += settings.KERNEL_CONSTANT
    return r


def _inverse_kernel(points: Table) -> Floats:
    points = points.astype(np.float64)
    matrix = _kernel(points, points)
    matrix[np.diag_indices_from(matrix)] += settings.RIDGE
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True)
    lower, _ = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)
    return lower + np.tril(lower, -1).T
