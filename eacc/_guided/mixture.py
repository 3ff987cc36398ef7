"""Gaussian clusters with one shared covariance: a metric learned from all the rows."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from eacc._core.types import Indices
from eacc._guided.arithmetic import Table, at_most, softmax

SHRINKAGE = 0.05


@dataclass(frozen=True)
class Mixture:
    """The clusters' log-odds are linear in the features."""

    slopes: Table
    offsets: Table

    def shares(self, view: Table) -> Table:
        return softmax(view @ self.slopes + self.offsets)


def fit_mixture(view: Table, start: Table, n_steps: int, fixed: Indices | None = None) -> Mixture:
    """Run expectation-maximisation on a sample of rows. The ``fixed`` ones keep their start."""
    n_rows, n_features = view.shape
    rows = at_most(max(5000, 100 * start.shape[1]), n_rows)
    is_fixed = np.isin(rows, [] if fixed is None else fixed)[:, None]
    sample, start = view[rows].astype(np.float64), start[rows].astype(np.float64)
    scatter, shares = sample.T @ sample, start
    for _ in range(n_steps):
        sizes = shares.sum(axis=0) + 1e-6
        centres = sample.T @ shares / sizes
        covariance = (scatter - centres * sizes @ centres.T) / len(rows)
        covariance += (SHRINKAGE * covariance.trace() + 1e-6) / n_features * np.eye(n_features)
        slopes = linalg.cho_solve(linalg.cho_factor(covariance), centres)
        offsets = -0.5 * (centres * slopes).sum(axis=0)
        shares = np.where(is_fixed, start, Mixture(slopes, offsets).shares(sample))
    return Mixture(slopes.astype(np.float32), offsets.astype(np.float32))
