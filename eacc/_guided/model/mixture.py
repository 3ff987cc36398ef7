"""Gaussian clusters with one shared covariance: a metric learned from all the rows."""

import numpy as np
from scipy import linalg, sparse

from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, indicator, sample, softmax

_SAMPLED_PER_CLUSTER = 40
_TINY = 1e-6  # stands in for the size of an empty cluster, and the variance of identical rows


class Gaussians:
    """Fits them to a sample of the points. All have one prior, so that none swallows the rest."""

    def __init__(self, points: Table, weights: Table, width: int) -> None:
        self.sampled = sample(max(settings.N_SAMPLED, _SAMPLED_PER_CLUSTER * width), len(points))
        self._weights, some = weights[self.sampled], points[self.sampled]
        self._weighted = some.T * self._weights
        self._scatter = (self._weighted @ some).astype(np.float64)

    def fit(self, memberships: Table, shrinkage: float) -> tuple[Floats, Floats]:
        """The centres, as columns, and the covariance, from the sampled points' memberships."""
        sizes = self._weights @ memberships + np.float64(_TINY)
        centres = self._weighted @ memberships / sizes
        covariance = (self._scatter - centres * sizes @ centres.T) / sizes.sum()
        floor = shrinkage * abs(covariance.trace()) / len(covariance) + _TINY
        return centres, covariance + floor * np.eye(len(covariance))

    def log_odds(self, points: Table, memberships: Table, shrinkage: float) -> Table:
        """Fit, and score any points by linear discriminants."""
        centres, covariance = self.fit(memberships, shrinkage)
        slopes = linalg.solve(covariance, centres, assume_a="pos", check_finite=False)
        scores = points @ slopes.astype(np.float32)
        scores -= (centres * slopes).sum(axis=0).astype(np.float32) / 2
        return scores


def refine(
    points: Table, weights: Table, start: Table, n_steps: int, fixed: Indices | None = None
) -> Table:
    """Improve memberships by expectation-maximisation, in which ``fixed`` points keep theirs."""
    gaussians = Gaussians(points, weights, start.shape[1])
    sampled = gaussians.sampled
    kept = np.flatnonzero(np.isin(sampled, [] if fixed is None else fixed))
    some, memberships = points[sampled], start[sampled]
    for _ in range(n_steps - 1):
        memberships = softmax(gaussians.log_odds(some, memberships, settings.SHRINKAGE))
        memberships[kept] = start[sampled[kept]]
    return softmax(gaussians.log_odds(points, memberships, settings.SHRINKAGE))


def polish(
    points: Table,
    weights: Table,
    walk: sparse.csr_array,
    log_odds: Table,
    fixed: Indices,
    targets: Table,
) -> Table:
    """Memberships of wide points, with the discriminants and the neighbours as further evidence.

    In many dimensions the Gaussians are too sure of themselves to run free, as in `refine`.
    """
    gaussians, memberships = Gaussians(points, weights, log_odds.shape[1]), softmax(log_odds)
    for _ in range(settings.POLISHING_STEPS):
        memberships[fixed] = targets
        # Squared, or the faint memberships of a large cluster would drown a small one.
        firm = np.square(memberships[gaussians.sampled])
        firm /= firm.sum(axis=1, keepdims=True)
        scores = gaussians.log_odds(points, firm, settings.WIDE_SHRINKAGE)
        scores *= settings.DISCRIMINANT_SAY
        scores += log_odds
        softmax(scores, out=memberships)
        del scores
        memberships[fixed] = targets
        memberships += walk @ memberships
        memberships /= 2
    return memberships


def sphere(points: Table, weights: Table, labels: Indices) -> Table:
    """The points in units in which the clusters are round."""
    gaussians = Gaussians(points, weights, labels.max() + 1)
    memberships = indicator(labels[gaussians.sampled], labels.max() + 1).toarray()
    variances, axes = linalg.eigh(gaussians.fit(memberships, settings.SHRINKAGE)[1])
    return points @ (axes / np.sqrt(variances.clip(_TINY))).astype(np.float32)
