"""The indexes for points that a tree cannot prune: they read balls off lists of nearest sites."""

from copy import copy

import numpy as np

from eacc._core.types import Array, Floats
from eacc._neighbors.balls import TOLERANCE, Balls
from eacc._neighbors.index import Index
from eacc._neighbors.inverted import InvertedSearch
from eacc._neighbors.lists import Lists
from eacc._neighbors.points import DensePoints, Points
from eacc._neighbors.quantized.search import COVERAGE, QuantizedSearch

_SPARE = 2  # sites past a ball, which show that it is whole unless they tie with its last

WideSearch = QuantizedSearch | InvertedSearch


def wide_search(points: Points, coverage: float, n_jobs: int | None = 1) -> WideSearch:
    """The search that needs no tree. Among sparse points it is always exact."""
    if isinstance(points, DensePoints):
        return QuantizedSearch(points, coverage, n_jobs)
    return InvertedSearch(points)


class BruteIndex(Index):
    """Compares each query with every site that a bound does not rule out."""

    coverage = 1.0

    def __init__(self, sites: Points) -> None:
        self.sites, self._search = sites, wide_search(sites, self.coverage)
        self._own: Lists | None = None
        self.block_size = max(32, 2**32 // (sites.values.size + 32 * len(sites)))

    def prepared(self, k: int, n_jobs: int | None) -> Index:
        """Search for all the sites at once, so that each pair is compared only once."""
        index = copy(self)
        if k + _SPARE < len(self.sites):
            index._own = self._search.among_themselves(k + _SPARE, n_jobs)
        return index

    def propose(self, queries: Points, start: int, stop: int, balls: Balls) -> None:
        """Ask for ever more of the nearest sites, until the last is outside the ball."""
        starts, stops = np.empty((2, stop - start), dtype=np.int64)
        candidates = np.empty(0, dtype=np.int32)
        pending, count, own = np.arange(start, stop), balls.k + 1 + _SPARE, self._own
        while len(pending):
            count = min(count, len(self.sites))
            if own is None:
                lists = self._search.find(queries.take(pending), count, 1)
                sites, lengths = lists.points, lists.lengths
            else:
                sites = np.column_stack([pending.astype(np.int32), own.points[start:stop]])
                lengths = np.column_stack([np.zeros(len(pending)), own.lengths[start:stop]])
            sizes = self._ball_sizes(sites, lengths, balls, queries.rounding)
            starts[pending - start] = len(candidates) + count * np.arange(len(pending))
            stops[pending - start] = starts[pending - start] + sizes
            candidates = np.append(candidates, sites)
            unsure = (sizes == count) & (count < len(self.sites)) & self._search.exact
            pending, count, own = pending[unsure], 4 * count, None
        balls.add_candidates(queries, start, self.sites, starts, stops, candidates)

    def _ball_sizes(self, sites: Array, lengths: Floats, balls: Balls, rounding: float) -> Array:
        """How many sites of each list may be in the ball, given that the lengths are rounded."""
        last = np.argmax(balls.site_weights[sites].cumsum(axis=1) > balls.k, axis=1)
        radii = np.sqrt(lengths[np.arange(len(last)), last])
        reach = radii * TOLERANCE + 2 * (rounding + self.sites.rounding) + 1e-150
        return np.count_nonzero(np.sqrt(lengths) <= reach[:, None], axis=1)


class ApproximateIndex(BruteIndex):
    """Compares each site with those in the nearest cells, and so may miss a few of a ball."""

    coverage = COVERAGE
