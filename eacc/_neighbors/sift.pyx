"""Sifting tiles of approximate distances for the candidates of each query."""

import numpy as np

from eacc._neighbors.balls import require_room
from eacc._core.simd.cpu import instruction_set

cimport cython
from libc.stdint cimport int32_t, int64_t


cdef extern from * nogil:
    """
    #define KERNELS "sift.h"
    #include "dispatch.h"
    #define find_within(isa, ...) DISPATCH(isa, find_within, __VA_ARGS__)
    """
    Py_ssize_t find_within(
        int isa, const float *values, Py_ssize_t n, float limit, int32_t *positions
    )


@cython.final
cdef class Sieve:
    """Keeps, for each query, the sites that may be among its nearest ``k + 1``, ties included.

    It sees only lower bounds on d². Adding the query's slack and the site's gives an upper bound,
    tolerance included.
    """

    cdef int isa
    cdef const float[::1] query_slack, site_slack
    cdef const int32_t[::1] numbers  # of the site in each column
    cdef float[:, ::1] heaps    # of each query: the smallest upper bounds, largest first
    cdef int32_t[:, ::1] sites  # of each query: the candidates
    cdef float[:, ::1] bounds   # and their lower bounds
    cdef int64_t[::1] counts

    def __init__(self, query_slack, site_slack, numbers, Py_ssize_t k):
        n_queries, size = len(query_slack), min(k + 1, len(site_slack))
        self.isa = instruction_set()
        self.query_slack, self.site_slack, self.numbers = query_slack, site_slack, numbers
        self.heaps = np.full((n_queries, size), np.inf, dtype=np.float32)
        self.sites = np.empty((n_queries, 4 * size + 64), dtype=np.int32)
        self.bounds = np.empty((n_queries, 4 * size + 64), dtype=np.float32)
        self.counts = np.zeros(n_queries, dtype=np.int64)

    def sift(self, const float[:, ::1] tile, Py_ssize_t first_site):
        """Take lower bounds from every query to consecutive sites."""
        cdef Py_ssize_t query, i, n
        cdef const float *bounds
        cdef int32_t[::1] found = np.empty(tile.shape[1], dtype=np.int32)
        with nogil:
            for query in range(tile.shape[0]):
                bounds = &tile[query, 0]
                n = find_within(self.isa, bounds, tile.shape[1], self.heaps[query, 0], &found[0])
                for i in range(n):
                    if bounds[found[i]] <= self.heaps[query, 0]:
                        self._admit(query, first_site + found[i], bounds[found[i]])

    def candidates(self):
        """Where each query's candidates start and stop, and the array that holds them."""
        cdef Py_ssize_t query
        for query in range(self.counts.shape[0]):
            self._prune(query)
        starts = np.arange(self.counts.shape[0], dtype=np.int64) * self.sites.shape[1]
        return starts, starts + self.counts.base, self.sites.base.ravel()

    cdef int _admit(self, Py_ssize_t query, Py_ssize_t site, float bound) except -1 nogil:
        if self.counts[query] == self.sites.shape[1]:
            self._prune(query)
            if 2 * self.counts[query] > self.sites.shape[1]:
                with gil:
                    self._widen()
        self.sites[query, self.counts[query]] = self.numbers[site]
        self.bounds[query, self.counts[query]] = bound
        self.counts[query] += 1
        bound += self.query_slack[query] + self.site_slack[site]
        if bound < self.heaps[query, 0]:
            _replace_largest(&self.heaps[query, 0], self.heaps.shape[1], bound)
        return 0

    cdef void _prune(self, Py_ssize_t query) noexcept nogil:
        cdef Py_ssize_t i, kept = 0
        for i in range(self.counts[query]):
            self.sites[query, kept] = self.sites[query, i]
            self.bounds[query, kept] = self.bounds[query, i]
            kept += self.bounds[query, i] <= self.heaps[query, 0]
        self.counts[query] = kept

    cdef int _widen(self) except -1:
        require_room(4 * self.sites.base.nbytes)
        self.sites, self.bounds = np.tile(self.sites.base, 2), np.tile(self.bounds.base, 2)
        return 0


cdef inline void _replace_largest(float *heap, Py_ssize_t size, float value) noexcept nogil:
    cdef Py_ssize_t hole = 0, child = 1
    while child < size:
        child += heap[min(child + 1, size - 1)] > heap[child]
        if heap[child] <= value:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = value
