"""Spreading known memberships by kernel ridge regression.

The kernel is exact for up to a few hundred known points. Of more, a sample serves as its basis
(Nyström's method), so that the cost is linear. Leave-one-out values have a closed form.
"""

import numpy as np
from scipy import linalg

from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, in_blocks, indicator, sample, squared_distances

_JITTER = 1e-4  # keeps the kernel of points that nearly coincide positive in single precision


class Regression:
    """On examples that lie at the ``known`` points. They may share one, and count by weight."""

    def __init__(self, table: Table, known: Indices, weights: Table, width: int) -> None:
        points, self._places = np.unique(known, return_inverse=True)
        self._table, self._weights = table, weights
        self._sum_up = indicator(self._places, len(points), weights).T
        self._basis = table[points[sample(basis_size(width), len(points))]]
        self._root = _root(_kernel(*[self._basis.astype(np.float64)] * 2), _JITTER)
        # The products of these features are the kernel, so the rest is linear ridge regression.
        features = _solve(self._root, _kernel(table[points], self._basis).T)
        scaled = features * np.sqrt(self._sum_up.sum(axis=1))
        self._factor = _root(scaled @ scaled.T, settings.RIDGE + 1e-6 * weights.sum())
        self._whitened = _solve(self._factor, features)

    def left_out(self, targets: Table, count: int) -> Table:
        """What the other examples predict for each of the first ``count``."""
        whitened, places = self._whitened, self._places[:count]
        fitted = (whitened.T @ (whitened @ (self._sum_up @ targets)))[places]
        own = np.einsum("ij,ij->j", whitened, whitened)[places] * self._weights[:count]
        own = own.clip(max=0.999)[:, None]
        return (fitted - own * targets[:count]) / (1 - own)

    def predict(self, targets: Table, n_jobs: int | None) -> Table:
        """For all points."""
        coefficients = _solve(self._factor, self._whitened @ (self._sum_up @ targets), "T")
        coefficients = _solve(self._root, coefficients, "T")

        def of_block(rows: slice) -> Table:
            return _kernel(self._table[rows], self._basis) @ coefficients

        return in_blocks(of_block, (len(self._table), targets.shape[1]), n_jobs, len(self._basis))


def basis_size(width: int) -> int:
    return max(600, 4 * width)


def _root(matrix: Table, ridge: float) -> Table:
    return linalg.cholesky(matrix + ridge * np.eye(len(matrix)), lower=True).astype(np.float32)


def _solve(lower: Table, right: Table, trans: str = "N") -> Table:
    return linalg.solve_triangular(lower, right, trans, lower=True, check_finite=False)


def _kernel(first: Table, second: Table) -> Table:
    """Matérn's kernel of order 3/2, ``(1 + r) exp(-r)``, at the views' own scale of 1."""
    r = squared_distances(first, second)
    r *= 3
    np.sqrt(r, out=r)
    falloff = np.exp(-r)
    r += 1
    r *= falloff
    return r
