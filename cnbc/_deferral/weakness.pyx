"""The weakness of an edge: its d² over the square of the rows that both its ends have near."""

import numpy as np

from eacc._core.memory import require_memory

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from cnbc._deferral.bitmaps cimport Bitmaps, make_bitmaps
from cnbc._graph cimport Graph
from eacc._core.structures.sort cimport Entry, new_entries, sort_key
from eacc._core.simd.isa cimport lowest_bit, prefetch
from eacc._core.signals cimport poll

cdef enum:
    ROW_BITS = 31  # a count of rows fits in these, which leaves one bit for a flag
    AHEAD = 64     # edges between the one written and the one prefetched


cdef Entry[::1] list_edges(Graph graph, clusters):
    """The edges from dense sites into their own clusters, keyed by weakness. -1 is no cluster.

    An edge and its mirror image are equally weak, and only the earlier can have an effect, so
    with features only that one is listed.
    """
    cdef const Py_ssize_t[::1] sources = np.flatnonzero(graph.dense & (clusters >= 0))
    cdef Py_ssize_t i, room = 0, n_edges = 0
    for i in range(sources.shape[0]):
        room += graph.size(sources[i])
    require_memory(
        2 * room * sizeof(Entry),
        "Splitting the deferred clusters",
        'Lower n_neighbors, or use defer="neighborhood".',
    )
    cdef Entry[::1] edges = new_entries(room)
    cdef _Lister lister = _Lister(graph, clusters)
    with nogil:
        for i in range(sources.shape[0]):
            n_edges += lister.add(sources[i], &edges[n_edges])
    return edges[:n_edges]


@cython.final
cdef class _Lister:
    """Weighs the edges of one dense site after another."""

    cdef Graph graph
    cdef const Py_ssize_t[::1] cluster_of
    cdef double[::1] reach     # of each site that is done: its longest d², or else -1
    cdef double[::1] lengths   # of the current site's edges
    # The rows at each site near the current one, or else 0. Its own entry also has the flag, so a
    # sum over another neighbourhood tells both the shared rows and whether the edge has a mirror.
    cdef uint32_t[::1] inside
    cdef Bitmaps bitmaps       # which take the place of `inside`, unless they are None
    cdef Py_ssize_t work

    def __init__(self, Graph graph, clusters):
        self.graph, self.cluster_of = graph, clusters
        self.reach = np.full(graph.n_sites, -1.0)
        self.inside = np.zeros(graph.n_sites, dtype=np.uint32)
        self.lengths, self.bitmaps = graph.new_lengths(), make_bitmaps(graph, clusters)

    cdef inline Py_ssize_t add(self, Py_ssize_t site, Entry *edges) except -1 nogil:
        """Write a site's edges, and count them."""
        cdef const int32_t *near = self.graph.near(site)
        cdef Py_ssize_t i, start, n = 0, size = self.graph.size(site)
        cdef uint64_t wanted
        self.graph.measure(site, &self.lengths[0])
        self._enter(site)
        for start in range(0, size, 64):
            wanted = self._select(site, near, start, min(start + 64, size))
            while wanted:
                i = start + lowest_bit(wanted)
                prefetch(edges + n + AHEAD)
                edges[n] = self._weigh(site, near[i], self.lengths[i])
                n, wanted = n + 1, wanted & (wanted - 1)
        if self.bitmaps is None:
            for i in range(size):
                self.inside[near[i]] = 0
        if not self.graph.has_features:  # stored distances can differ from their mirror images
            self.reach[site] = -1
        poll(&self.work, size * (n + 16))
        return n

    cdef inline void _enter(self, Py_ssize_t site) noexcept nogil:
        """Fill in ``inside`` and the site's ``reach``, which rules out its edge to itself."""
        cdef const int32_t *near = self.graph.near(site)
        cdef Py_ssize_t i
        cdef double longest = 0
        for i in range(self.graph.size(site)):
            if self.bitmaps is None:
                prefetch(self.graph.near(near[i]))
                self.inside[near[i]] = self.graph.weights[near[i]]
            longest = max(longest, self.lengths[i])
        self.inside[site] |= <uint32_t>self.graph.has_features << ROW_BITS
        self.reach[site] = longest

    cdef inline uint64_t _select(
        self, Py_ssize_t site, const int32_t *near, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        """One bit for each edge that stays in the cluster, and is not listed from its other end."""
        cdef Py_ssize_t i, own = self.cluster_of[site]
        cdef uint64_t wanted = 0
        for i in reversed(range(start, stop)):
            wanted = 2 * wanted + (
                (self.cluster_of[near[i]] == own) & (self.lengths[i] > self.reach[near[i]])
            )
        return wanted

    cdef inline Entry _weigh(self, Py_ssize_t site, Py_ssize_t other, double length) noexcept nogil:
        """The edge with its weakness, or its mirror image if that exists and is earlier."""
        cdef uint32_t total
        cdef double shared
        cdef bint mirrored
        if self.bitmaps is None:
            total = _sum_at(&self.inside[0], self.graph.near(other), self.graph.size(other))
            shared, mirrored = <int32_t>(total & ((1U << ROW_BITS) - 1)), total >> ROW_BITS
        else:
            shared = self.bitmaps.shared(site, other)
            mirrored = self.graph.has_features and self.bitmaps.is_near(other, site)
        mirrored &= self.graph.is_dense[other]
        cdef Py_ssize_t turn = (site ^ other) * (
            mirrored & (self.graph.rank[other] < self.graph.rank[site])
        )
        return Entry(sort_key(length / (shared * shared)), site ^ turn, other ^ turn)


cdef inline uint32_t _sum_at(
    const uint32_t *values, const int32_t *at, Py_ssize_t n
) noexcept nogil:
    cdef uint32_t total = 0
    while n >= 8:
        total += (values[at[0]] + values[at[1]]) + (values[at[2]] + values[at[3]])
        total += (values[at[4]] + values[at[5]]) + (values[at[6]] + values[at[7]])
        at, n = at + 8, n - 8
    while n > 0:
        n -= 1
        total += values[at[n]]
    return total
