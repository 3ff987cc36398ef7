"""Spreading known shares by kernel ridge regression, in the views that predict them best.

Each view has two experts: one starts from nothing, and one corrects the vote. A known row's
leave-one-out prediction has a closed form, so weighing the experts costs no further fits.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.optimize import nnls

from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._guided.model.arithmetic import Table, squared_distances

# The views have unit size, so one kernel suits them all. Accuracy is flat around these values.
RIDGE = 0.03
DECAY = 1.5
CONSTANT = 0.1

RUNOFF_SAY = 0.5  # it sees fewer rows than the experts do, so it does not replace them
EVENNESS = 2.0  # keeps the weights even until the errors differ by more than a few rows' worth
NEGLIGIBLE = 0.01  # a view with less weight is not worth its time
MOST_KNOWN = 2000  # in one system of equations, whose cost is cubic
KNOWN_PER_AXIS = 100  # in few dimensions, distant rows add nothing
MOST_WORK = 1e10  # known rows times the square of a system's size: many rows get small systems
_ENTRIES_PER_BLOCK = 100_000


class Committee:
    """The experts for one set of known rows, whose shares may still change."""

    def __init__(self, views: list[Table], votes: Table, known: Indices) -> None:
        self.views, self.votes, self.known = views, votes, known
        self.inverses = [_inverse_kernel(view[known]) for view in views]

    def fit(self, targets: Table) -> Floats:
        """Weigh the experts, and return their prediction for each known row from the others."""
        residuals = targets - 1 / targets.shape[1], targets - self.votes[self.known]
        # The axes are the view, the kind of expert, the known row and the cluster.
        duals = np.array([[inverse @ part for part in residuals] for inverse in self.inverses])
        misses = (
            duals / np.array([inverse.diagonal() for inverse in self.inverses])[:, None, :, None]
        )
        weights = _blend(misses.reshape(-1, targets.size), EVENNESS / len(targets)).reshape(-1, 2)
        weights[weights.sum(axis=1) < NEGLIGIBLE] = 0
        self.targets, self.weights = targets, weights / weights.sum()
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
                scores += _kernel(view[block], known) @ duals
            return scores

        block_size = max(64, _ENTRIES_PER_BLOCK // len(self.known))
        scores = np.concatenate(map_blocks(predict_block, len(rows), block_size, n_jobs))
        if scores.shape[1] > 2:
            self._hold_runoffs(rows, scores)
        return scores

    def _hold_runoffs(self, rows: Indices, scores: Table) -> None:
        """Adjust each row's two best scores by a regression on just those two clusters.

        It can follow their border more closely than one that must also fit all the others.
        """
        view = self.views[self.weights.sum(axis=1).argmax()]
        labels = self.targets.argmax(axis=1)
        finalists = np.sort(np.argpartition(scores, -2, axis=1)[:, -2:], axis=1)
        contests = finalists @ [scores.shape[1], 1]
        order = np.argsort(contests, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(contests[order])) + 1):
            first, second = finalists[group[0]]
            if first not in labels or second not in labels:
                continue
            judges = (labels == first) | (labels == second)
            points = view[self.known[judges]]
            leads = self.targets[judges, first] - self.targets[judges, second]
            duals = (_inverse_kernel(points) @ leads).astype(np.float32)
            for block in np.array_split(group, 1 + len(group) * len(points) // _ENTRIES_PER_BLOCK):
                lead = (_kernel(view[rows[block]], points) @ duals).clip(-1, 1)
                shift = RUNOFF_SAY * (lead - scores[block, first] + scores[block, second]) / 2
                scores[block, first] += shift
                scores[block, second] -= shift


def regions(view: Table, known: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Halve the space until each part's equations are small, so that the cost is near-linear.

    Yields the rows of each part, and the positions in ``known`` of those in it or just outside.
    """
    affordable = max(np.sqrt(MOST_WORK / len(known)), KNOWN_PER_AXIS)
    limit = min(MOST_KNOWN, KNOWN_PER_AXIS * view.shape[1], affordable)
    parts = [(np.arange(len(view)), np.arange(len(known)))]
    while parts:
        rows, near = parts.pop()
        if len(near) <= limit:
            yield rows, near
            continue
        points = view[known[near]]
        longest_axis = linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, -1].astype(np.float32)
        positions = points @ longest_axis
        near = near[np.argsort(positions, kind="stable")]
        low = view[rows] @ longest_axis < np.median(positions)
        # A known row stays with a part that knows it, also where many tie with the median.
        half, overlap = len(near) // 2, len(near) // 20
        low[np.isin(rows, known[near[:half]])] = True
        low[np.isin(rows, known[near[half:]])] = False
        halves = (rows[low], near[: half + overlap]), (rows[~low], near[half - overlap :])
        parts += [part for part in halves if len(part[0])]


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
    r *= DECAY
    np.sqrt(r, out=r)
    falloff = np.exp(-r)
    r += 1
    r *= falloff
    r += CONSTANT
    return r


def _inverse_kernel(points: Table) -> Floats:
    points = points.astype(np.float64)
    matrix = _kernel(points, points)
    matrix[np.diag_indices_from(matrix)] += RIDGE
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True)
    lower, _ = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)
    return lower + np.tril(lower, -1).T
