"""Exact search among sparse points, through the points that have an entry in each column."""

from functools import partial

import numpy as np

from eacc._core.parallel import map_blocks, progress_bar

cimport cython
from libc.stdint cimport int32_t, int64_t

from eacc._core.signals cimport poll
from eacc._neighbors.lists cimport Lists
from eacc._neighbors.points cimport SparsePoints

cdef double ROUNDING = 1e-9  # more than |a|² + |b|² - 2 a·b can lose, as a share of |a|² + |b|²


@cython.final
cdef class InvertedSearch:
    """Dot products bound all the distances of a query, and those that may matter are measured."""

    exact = True

    cdef SparsePoints points
    cdef const int64_t[::1] offsets  # of each column
    cdef const int32_t[::1] holders
    cdef const double[::1] entries
    cdef const double[::1] squares   # of each point's norm, less the rounding

    def __init__(self, SparsePoints points):
        by_column = points.values.tocsc()
        self.points, self.entries = points, by_column.data
        self.offsets = by_column.indptr.astype(np.int64)
        self.holders = by_column.indices.astype(np.int32, copy=False)
        self.squares = points.values.power(2).sum(axis=1) * (1 - ROUNDING)

    def among_themselves(self, k, n_jobs, verbose=False):
        """The lists of each point's ``k`` nearest others."""
        return self._fill(Lists(self.points.n, k, own=True), self.points, n_jobs, verbose)

    def find(self, queries, k, n_jobs):
        """The lists of each query's ``k`` nearest points."""
        return self._fill(Lists(len(queries), k), queries, n_jobs, False)

    def _fill(self, lists, queries, n_jobs, verbose):
        block_size = max(1, 2**26 // (self.entries.shape[0] + self.points.n))
        with progress_bar("Neighbours", len(queries), verbose) as bar:
            scan = partial(self._scan, lists, queries)
            map_blocks(scan, len(queries), block_size, n_jobs, bar=bar)
        return lists

    def _scan(self, Lists lists, SparsePoints queries, Py_ssize_t start, Py_ssize_t stop):
        cdef double[::1] bounds = np.empty(self.points.n)
        cdef Py_ssize_t query, work = 0
        cdef int32_t point
        cdef double square, length, limit
        with nogil:
            for query in range(start, stop):
                bounds[:] = self.squares
                square = self._subtract_products(queries, query, &bounds[0])
                limit = lists.limits[query]
                for point in range(self.points.n):
                    if not bounds[point] + square > limit:  # an infinite query makes NaN
                        queries.measure(query, self.points, &point, 1, &length)
                        lists.offer(query, point, length)
                        limit = lists.limits[query]
                poll(&work, 4 * self.points.n)

    cdef double _subtract_products(
        self, SparsePoints queries, Py_ssize_t query, double *bounds
    ) noexcept nogil:
        """Take twice its dot product with the query off each bound. Return the query's square."""
        cdef Py_ssize_t at, i, column
        cdef double value, square = 0
        for at in range(queries.offsets[query], queries.offsets[query + 1]):
            column, value = queries.columns[at], queries.entries[at]
            square += value * value
            for i in range(self.offsets[column], self.offsets[column + 1]):
                bounds[self.holders[i]] -= 2 * value * self.entries[i]
        return square * (1 - ROUNDING)
