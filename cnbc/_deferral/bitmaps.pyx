"""Wide neighbourhoods with a bit for each row, which counts their shared rows 64 at a time.

Near sites have near numbers, so a bitmap spans only from its lowest row to its highest.
"""

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.simd.cpu import instruction_set

cimport cython
from libc.stdint cimport int32_t, uint64_t

from cnbc._graph cimport SiteGraph
from eacc._core.signals cimport poll


cdef extern from * nogil:
    """
    #define KERNELS "bit_loops.h"
    #include "dispatch.h"
    #define common_bits(isa, ...) DISPATCH(isa, common_bits, __VA_ARGS__)
    """
    Py_ssize_t common_bits(int isa, const uint64_t *a, const uint64_t *b, Py_ssize_t n)

WIDE = 48  # sites in the mean neighbourhood, above which bitmaps may pay


cdef Bitmaps make_bitmaps(SiteGraph graph, const Py_ssize_t[::1] clusters):
    """Those of the sites that have a cluster, or None if lists of sites are read faster."""
    if graph.offsets[graph.n_sites] <= WIDE * graph.n_sites:
        return None
    cdef Bitmaps bitmaps = Bitmaps()
    cdef const Py_ssize_t[::1] sites = np.flatnonzero(np.asarray(clusters) >= 0)
    cdef const Py_ssize_t[::1] first_bit = np.append(0, np.cumsum(graph.weights)).astype(np.intp)
    cdef Py_ssize_t k, i, site, bit, start, stop, n_words = 0, n_members = 0, work = 0
    cdef const int32_t *near
    cdef int32_t low, high
    cdef uint64_t *words
    bitmaps.first_bit, bitmaps.isa = first_bit, instruction_set()
    bitmaps.spans = np.zeros(graph.n_sites, dtype=[("", np.intp)] * 3)
    for k in range(sites.shape[0]):
        low = high = site = sites[k]
        near = graph.near(site)
        for i in range(graph.size(site)):
            low, high = min(low, near[i]), max(high, near[i])
        start, stop = first_bit[low] // 64, (first_bit[high + 1] + 63) // 64
        bitmaps.spans[site] = Span(n_words - start, start, stop)
        n_words += stop - start
        n_members += graph.size(site)
        poll(&work, graph.size(site))
    if n_words > n_members:
        return None

    require_memory(8 * n_words, "Splitting the deferred clusters", "Lower n_neighbors.")
    bitmaps.words = np.zeros(n_words, dtype=np.uint64)
    words = &bitmaps.words[0]
    for k in range(sites.shape[0]):
        near, start = graph.near(sites[k]), bitmaps.spans[sites[k]].base
        for i in range(graph.size(sites[k])):
            for bit in range(first_bit[near[i]], first_bit[near[i] + 1]):
                words[start + (bit >> 6)] |= 1ULL << (bit & 63)
        poll(&work, 4 * graph.size(sites[k]))
    return bitmaps


@cython.final
cdef class Bitmaps:
    cdef Py_ssize_t shared(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """The rows that are near both sites."""
        cdef Span one = self.spans[a], other = self.spans[b]
        cdef Py_ssize_t start = max(one.start, other.start), stop = min(one.stop, other.stop)
        return common_bits(
            self.isa, &self.words[one.base + start], &self.words[other.base + start], stop - start
        )

    cdef bint is_near(self, Py_ssize_t site, Py_ssize_t other) noexcept nogil:
        """Whether the other is in the site's neighbourhood."""
        cdef Span span = self.spans[site]
        cdef Py_ssize_t bit = self.first_bit[other], word = bit >> 6
        return span.start <= word < span.stop and self.words[span.base + word] >> (bit & 63) & 1
