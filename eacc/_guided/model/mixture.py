"""Gaussian clusters with one shared covariance: a metric learned from all the rows."""

import numpy as np
from scipy import linalg

from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, sample, softmax

_SAMPLED_PER_CLUSTER = 40
_TINY = 1e-6  # stands in for the size of an empty cluster, and the variance of identical rows


def refine(
    points: Table, weights: Table, start: Table, n_steps: int, fixed: Indices | None = None
) -> Table:
    """Improve memberships by expectation-maximisation, in which ``fixed`` points keep their start.

    Each cluster has the same prior, so that a large one does not swallow the rest.
    """
    n_points, n_axes = points.shape
    chosen = sample(max(settings.N_SAMPLED, _SAMPLED_PER_CLUSTER * start.shape[1]), n_points)
    kept = np.flatnonzero(np.isin(chosen, [] if fixed is None else fixed))
    some, weights, memberships = points[chosen], weights[chosen], start[chosen]
    weighted = some.T * weights
    scatter = (weighted @ some).astype(np.float64)
    for step in range(n_steps):
        sizes = weights @ memberships + np.float64(_TINY)
        centres = weighted @ memberships / sizes
        covariance = (scatter - centres * sizes @ centres.T) / sizes.sum()
        covariance += (settings.SHRINKAGE * abs(covariance.trace()) / n_axes + _TINY) * np.eye(
            n_axes
        )
        slopes = linalg.solve(covariance, centres, assume_a="pos", check_finite=False)
        offsets = -0.5 * (centres * slopes).sum(axis=0)
        scores = (some if step < n_steps - 1 else points) @ slopes.astype(np.float32)
        scores += offsets.astype(np.float32)
        memberships = softmax(scores)
        if step < n_steps - 1:
            memberships[kept] = start[chosen[kept]]
    return memberships
