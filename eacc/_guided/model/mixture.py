"""Gaussian clusters with one shared covariance: a metric learned from all the rows."""

import numpy as np
from scipy import linalg

from eacc._core.types import Indices
from eacc._guided.model.arithmetic import Table, sample, softmax

N_SAMPLED = 5000  # rows enough for a covariance on a hundred axes
SAMPLED_PER_CLUSTER = 100
SHRINKAGE = 0.05  # mean variances added to each, so that no faint direction decides alone
_TINY = 1e-6  # stands in for the size of an empty cluster, and the variance of identical rows


def refine(view: Table, start: Table, n_steps: int, fixed: Indices | None = None) -> Table:
    """Improve shares by expectation-maximisation, in which the ``fixed`` rows keep their start.

    Each cluster has the same prior, so that a large one does not swallow the rest.
    """
    n_rows, n_features = view.shape
    rows = sample(max(N_SAMPLED, SAMPLED_PER_CLUSTER * start.shape[1]), n_rows)
    is_fixed = np.isin(rows, [] if fixed is None else fixed)[:, None]
    points, start = view[rows].astype(np.float64), start[rows]
    scatter, shares = points.T @ points, start.astype(np.float64)
    for _ in range(n_steps):
        sizes = shares.sum(axis=0) + _TINY
        centres = points.T @ shares / sizes
        covariance = (scatter - centres * sizes @ centres.T) / len(rows)
        covariance += (SHRINKAGE * covariance.trace() + _TINY) / n_features * np.eye(n_features)
        slopes = linalg.cho_solve(linalg.cho_factor(covariance), centres)
        offsets = -0.5 * (centres * slopes).sum(axis=0)
        shares = np.where(is_fixed, start, softmax(points @ slopes + offsets))
    return softmax(view @ slopes.astype(np.float32) + offsets.astype(np.float32))
