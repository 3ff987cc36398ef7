"""Spreading known memberships by kernel ridge regression.

The kernel is exact for up to a few hundred known points. Of more, a sample serves as its basis
(Nyström's method), so that the cost is linear. Leave-one-out values have a closed form.
"""

import numpy as np
from scipy import linalg

from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, block_size, indicator, sample, squared_distances

_JITTER = 1e-4  # keeps the kernel of points that nearly coincide positive in single precision


class Regression:
    """Regressions in one view, one for each ridge, on examples that lie at the ``known`` points.

    Examples may share a point. Each counts by its weight.
    """

    def __init__(self, table: Table, known: Indices, weights: Table, width: int) -> None:
        points, self._places = np.unique(known, return_inverse=True)
        self._table, self._weights = table, weights
        self._sum_up = indicator(self._places, len(points), weights).T
        self._basis = table[points[sample(basis_size(width), len(points))]]
        among = _kernel(*[self._basis.astype(np.float64)] * 2) + _JITTER * np.eye(len(self._basis))
        self._root = linalg.cholesky(among, lower=True).astype(np.float32)
        # The products of these features are the kernel, so the rest is linear ridge regression.
        features = _solve(self._root, _kernel(table[points], self._basis).T)
        scaled = features * np.sqrt(self._sum_up.sum(axis=1))
        gram = (scaled @ scaled.T).astype(np.float64)
        self._factors = [
            linalg.cholesky(gram + ridge * np.eye(len(gram)), lower=True).astype(np.float32)
            for ridge in settings.RIDGES
        ]
        self._whitened = [_solve(factor, features) for factor in self._factors]

    def left_out(self, targets: Table, count: int) -> Table:
        """For each ridge, what the other examples predict for each of the first ``count``."""
        sums, places, results = self._sum_up @ targets, self._places[:count], []
        for whitened in self._whitened:
            fitted = (whitened.T @ (whitened @ sums))[places]
            own = np.einsum("ij,ij->j", whitened, whitened)[places] * self._weights[:count]
            own = own.clip(max=0.999)[:, None]
            results.append((fitted - own * targets[:count]) / (1 - own))
        return np.array(results)

    def predict(self, targets: list[Table], n_jobs: int | None) -> Table:
        """For all points, the sum of the regressions, each on targets of its own."""
        coefficients = sum(
            _solve(factor, whitened @ (self._sum_up @ part), "T")
            for factor, whitened, part in zip(self._factors, self._whitened, targets, strict=True)
        )
        coefficients = _solve(self._root, coefficients, "T")

        def of_block(start: int, stop: int) -> Table:
            return _kernel(self._table[start:stop], self._basis) @ coefficients

        step = block_size(len(self._basis))
        return np.concatenate(map_blocks(of_block, len(self._table), step, n_jobs))


def basis_size(width: int) -> int:
    return max(settings.BASIS, 4 * width)


def _solve(lower: Table, right: Table, trans: str = "N") -> Table:
    return linalg.solve_triangular(lower, right, trans, lower=True, check_finite=False)


def _kernel(first: Table, second: Table) -> Table:
    """Matérn's kernel of order 3/2, ``(1 + r) exp(-r)``. The views have unit size."""
    r = squared_distances(first, second)
    r *= settings.KERNEL_DECAY
    np.sqrt(r, out=r)
    falloff = np.exp(-r)
    r += 1
    r *= falloff
    return r
