"""Gaussian clusters with one shared covariance: a metric learned from all the rows."""

import numpy as np
from scipy import linalg
from sklearn.cluster import kmeans_plusplus

from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, centres, indicator, sample, softmax, squared_distances
from eacc._guided.model.members import Members

_SAMPLED_PER_CLUSTER = 40
_TINY = 1e-6  # stands in for the size of an empty cluster, and the variance of identical rows


class Gaussians:
    """Fits them to a sample of the points. All have one prior, so that none swallows the rest."""

    def __init__(self, points: Table, weights: Table, width: int) -> None:
        self.sampled = sample(max(settings.N_SAMPLED, _SAMPLED_PER_CLUSTER * width), len(points))
        self._weights, some = weights[self.sampled], points[self.sampled]
        self._weighted = some.T * self._weights
        self._scatter = (self._weighted @ some).astype(np.float64)

    def log_odds(self, points: Table, memberships: Table, shrinkage: float) -> Table:
        """Fit to the sampled points' memberships, and score any points by linear discriminants."""
        sizes = self._weights @ memberships + np.float64(_TINY)
        centres = self._weighted @ memberships / sizes
        covariance = (self._scatter - centres * sizes @ centres.T) / sizes.sum()
        floor = shrinkage * abs(covariance.trace()) / len(covariance) + _TINY
        covariance += floor * np.eye(len(covariance))
        slopes = linalg.solve(covariance, centres, assume_a="pos", check_finite=False)
        scores = points @ slopes.astype(np.float32)
        scores -= (centres * slopes).sum(axis=0).astype(np.float32) / 2
        return scores


def refine(points: Table, weights: Table, start: Table, n_steps: int) -> Table:
    """Improve memberships by expectation-maximisation."""
    gaussians = Gaussians(points, weights, start.shape[1])
    some, memberships = points[gaussians.sampled], start[gaussians.sampled]
    for _ in range(n_steps - 1):
        memberships = softmax(gaussians.log_odds(some, memberships, settings.SHRINKAGE))
    return softmax(gaussians.log_odds(points, memberships, settings.SHRINKAGE))


def lloyd(points: Table, weights: Table, labels: Indices, width: int, fixed: Indices) -> Indices:
    """The k-means clusters that grow from these. The ``fixed`` points count for their first one."""
    start = labels[fixed]
    for _ in range(settings.LLOYD):
        members = indicator(labels, width, weights)
        middles = (members.T @ points) / (members.sum(axis=0)[:, None] + np.float32(_TINY))
        scores = points @ middles.T
        scores -= np.square(middles).sum(axis=1) / 2
        nearest, before = scores.argmax(axis=1), labels
        labels = nearest.copy()
        labels[fixed] = start
        if np.mean(labels != before) < 1e-3:
            break
    return nearest


def kmeans(points: Table, weights: Table, width: int) -> Indices:
    """The best of a few runs on a sample."""
    some = sample(max(2000, _SAMPLED_PER_CLUSTER * width), len(points))
    runs = []
    for seed in range(3):
        count = min(width, len(some))
        starts = kmeans_plusplus(points[some], count, sample_weight=weights[some], random_state=seed)[0]
        labels = squared_distances(points[some], starts).argmin(axis=1)
        runs.append(lloyd(points[some], weights[some], labels, width, some[:0]))
    best = max(runs, key=lambda labels: explained(points[some], weights[some], labels))
    return squared_distances(points, centres(points[some], best, weights[some])).argmin(axis=1)


def explained(points: Table, weights: Table, labels: Indices) -> float:
    """The sum of squares between the clusters."""
    offsets = centres(points, labels, weights) - weights @ points / weights.sum()
    return float(np.bincount(labels, weights) @ np.square(offsets).sum(axis=1)) + _TINY


def polish(members: Members, log_odds: Table, fixed: Indices, targets: Table) -> Table:
    """Memberships, with the discriminants and the neighbours as further evidence.

    In many dimensions the Gaussians are too sure of themselves to run free, as in `refine`.
    """
    points, wide = members.table(members.main_view), members.main_view.by_direction
    gaussians = Gaussians(points, members.weights, log_odds.shape[1])
    memberships = softmax(log_odds)
    for _ in range(settings.POLISHING_STEPS if wide else settings.NARROW_STEPS):
        memberships[fixed] = targets
        # Squared, or the faint memberships of a large cluster would drown a small one.
        firm = np.square(memberships[gaussians.sampled])
        firm /= firm.sum(axis=1, keepdims=True)
        scores = gaussians.log_odds(points, firm, settings.WIDE_SHRINKAGE if wide else settings.NARROW_SHRINKAGE)
        scores *= settings.DISCRIMINANT_SAY if wide else settings.NARROW_SAY
        scores += log_odds
        if settings.BAL and (wide or settings.NBAL):
            u, S = 0, scores[gaussians.sampled]
            for _ in range(10):
                u = .75 * u - .25 * settings.BAL * np.log(softmax(S + u).mean(axis=0) * S.shape[1] + .1)
            scores += u
        softmax(scores, out=memberships)
        del scores
        memberships[fixed] = targets
        walk = settings.WALK if wide else settings.NARROW_WALK
        memberships += walk * (members.walk @ memberships - memberships)
    memberships[fixed] = targets
    return memberships
