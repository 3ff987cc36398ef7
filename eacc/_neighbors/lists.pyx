"""Each query's nearest points so far."""

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.parallel import count_threads

cimport cython
from libc.stdint cimport int32_t

from eacc._core.signals cimport poll
from eacc._neighbors.points cimport Points

EMPTY = 2**31 - 1  # the point in a place that is not yet filled


@cython.final
cdef class Lists:
    """For each of ``n`` queries, the ``k`` smallest (d², point) that it was offered, in order.

    The order of the offers does not matter, so threads cannot change the result.
    Points beyond the d² ``within``, which may differ by query, are refused from the start.
    Only a `Scan` fills ``estimated`` lists. They keep a d² to 21 bits, in one key with its point,
    so that an insertion is a few vector instructions.
    """

    def __init__(
        self, Py_ssize_t n, Py_ssize_t k, *, own=False, estimated=False, n_jobs=1, within=np.inf
    ):
        require_memory(
            12 * n * (k + 1), "The neighbour graph", "Ask for fewer neighbours, or take a sample."
        )
        self.k, self.own, self.estimated, self.shared = k, own, estimated, count_threads(n_jobs) > 1
        self._lengths = np.full((n, k), np.reshape(within, (-1, 1)))
        self._points = np.full((0 if estimated else n, k), EMPTY, dtype=np.int32)
        self.limits = np.full(n, within)
        self.locks = np.zeros(n, dtype=np.byte)

    @property
    def lengths(self):
        if not self.estimated:
            return self._lengths.base
        bits = self._lengths.base.view(np.int64) & ~<int>POINT_BITS
        return bits.view(np.float64).astype(np.float32).astype(np.float64)

    @property
    def points(self):
        if not self.estimated:
            return self._points.base
        points = self._lengths.base.view(np.int64).astype(np.int32)
        points &= POINT_BITS
        points[self._lengths.base == np.inf] = EMPTY
        return points

    def add(self, const Py_ssize_t[::1] queries, const int32_t[:, :] points, lengths):
        """Offer each of some queries a row of points, with their d²."""
        cdef const double[:, :] given = np.asarray(lengths, dtype=np.float64)
        cdef Py_ssize_t i, j, work = 0
        with nogil:
            for i in range(points.shape[0]):
                for j in range(points.shape[1]):
                    self.offer(queries[i], points[i, j], given[i, j])
                poll(&work, 16 * points.shape[1])

    def add_balls(
        self, Points queries, Py_ssize_t start, const Py_ssize_t[::1] query_numbers,
        Points sites, const Py_ssize_t[::1] site_numbers,
        const int32_t[::1] sizes, const int32_t[::1] members,
    ):
        """Measure the balls of consecutive queries, and offer them under other numbers."""
        cdef Py_ssize_t i, j, site, first = 0, work = 0
        cdef double[::1] lengths = np.empty(np.max(sizes))
        with nogil:
            for i in range(sizes.shape[0]):
                queries.measure(start + i, sites, &members[first], sizes[i], &lengths[0])
                for j in range(sizes[i]):
                    site = site_numbers[members[first + j]]
                    self.offer(query_numbers[start + i], site, lengths[j])
                first += sizes[i]
                poll(&work, 32 * sizes[i])
