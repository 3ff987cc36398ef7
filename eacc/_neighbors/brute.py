"""Blocked brute force, for data on which a tree cannot prune.

Matrix products in float32 bound every distance, and `Balls` measures the few that may matter.
"""

import numpy as np

from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Array, Floats
from eacc._neighbors.balls import Balls
from eacc._neighbors.sift import Sieve
from eacc._neighbors.tree import Tree

_TILE = 512  # sites in one product, whose result should stay in the cache
_STRETCH = 2.0**40  # puts the squares of the unit box high in the range of float32
_UNDERFLOW = 2.0**-100  # more than a sum of products can lose below that range


class BruteIndex:
    """Compares each query with every site. The queries must be among the sites."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._points = tree, tree.points
        n, d = self._points.shape
        # In a spatial order, ever nearer sites would keep displacing each other.
        self._order = np.random.default_rng(0).permutation(n).astype(np.int32)
        # Three rows that `to_unit_box` treats as it would all: the extremes and a median.
        self._box = np.vstack([tree.box, np.median(self._points[self._order[:63]], axis=0)])
        self._sites = np.ones((n, d + 2), dtype=np.float32)
        self._slack = np.empty(n, dtype=np.float32)
        for start in range(0, n, 4096):
            part = slice(start, start + 4096)
            rounded = self._round(self._points[self._order[part]])
            self._sites[part, :d], self._sites[part, d], self._slack[part] = rounded
        self.block_size = min(256, 2**33 // self._sites.size)

    @staticmethod
    def least_cost(tree: Tree, n_queries: int, k: int) -> float:
        """The cost of the products and the sifting, in the units of ``Balls.cost``."""
        n, d = tree.points.shape
        return n_queries * (n * (d + 12) / 3 + 4_000 * (k + 1))

    def propose(self, queries: Floats, balls: Balls) -> None:
        coordinates, squares, slack = self._round(queries)
        factors = np.column_stack([-2 * coordinates, np.ones_like(squares), squares])
        sieve = Sieve(slack, self._slack, self._order, balls.k)
        for start in range(0, len(self._sites), _TILE):
            sieve.sift(factors @ self._sites[start : start + _TILE].T, start)
        balls.cost += self.least_cost(self._tree, len(queries), balls.k)
        balls.add_candidates(queries, self._points, *sieve.candidates())

    def _round(self, points: Floats) -> tuple[Array, Array, Array]:
        """In float32: centred points, their squared norms less the error, and twice that error.

        A d² computed from these is off by less than the errors of its two points, whatever the
        order of its sum, with room left for the tolerance of a ball.
        """
        centred = to_unit_box(points, like=self._box) * _STRETCH
        squares = np.einsum("ij,ij->i", centred, centred)
        error = (points.shape[1] + 16) * 2.0**-23 * squares + _UNDERFLOW
        lowered, slack = np.array([squares - error, 2 * error], dtype=np.float32)
        return centred.astype(np.float32), lowered, slack
