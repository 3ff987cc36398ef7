"""The nearest training row, which gives a new row its label.

scikit-learn's brute-force search would do, but it uses OpenMP, which hangs in a forked child.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from eacc._core.inputs.labels import first_rows
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._ensemble.kmeans.leaves import distinct_rows

_FAR = 1e100  # from this far outside the unit box all training rows are equally near, to rounding
_MOST_TREE_FEATURES = 12


class NearestRows:
    """An index of training rows. Of equal rows, it finds the first."""

    def __init__(self, X: Floats) -> None:
        self._rows = first_rows(distinct_rows(X)[1])  # a tree cannot prune among equal rows
        self._X, self._points = X, to_unit_box(X[self._rows], like=X)
        self._squares = np.einsum("ij,ij->i", self._points, self._points)
        self._tree = KDTree(self._points) if X.shape[1] <= _MOST_TREE_FEATURES else None

    def find(self, X: Floats, n_jobs: int | None) -> Indices:
        """The position of the nearest training row to each row of X."""
        with np.errstate(over="ignore"):
            queries = to_unit_box(X, like=self._X).clip(-_FAR, _FAR)

        def search(start: int, stop: int) -> Indices:
            block = queries[start:stop]
            return self._tree.query(block)[1] if self._tree else self._compare_with_all(block)

        block_size = 512 if self._tree else max(1, 2**22 // len(self._points))
        return self._rows[np.concatenate(map_blocks(search, len(X), block_size, n_jobs))]

    def _compare_with_all(self, queries: Floats) -> Indices:
        """By a matrix product, and again exactly wherever its rounding leaves a doubt."""
        scores = (-2 * queries) @ self._points.T
        scores += self._squares
        nearest = scores.argmin(axis=1)
        rounding = 1e-12 * (np.einsum("ij,ij->i", queries, queries) + self._squares[nearest])
        doubtful = (scores <= (scores.min(axis=1) + rounding)[:, None]).sum(axis=1) > 1
        nearest[doubtful] = cdist(queries[doubtful], self._points, "sqeuclidean").argmin(axis=1)
        return nearest
