"""The weakness of an edge: its d² over the square of the rows that both its ends have near."""

import numpy as np

from eacc._core.memory import require_memory

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from cnbc._deferral.bitmaps cimport make_bitmaps
from cnbc._graph cimport SiteGraph
from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.structures.sort cimport Entry, new_entries, sort_key
from eacc._core.simd.isa cimport lowest_bit, prefetch
from eacc._core.signals cimport poll

cdef enum:
    ROW_BITS = 31  # a count of rows fits in these, which leaves one bit for a flag
    AHEAD = 64     # edges between the one written and the one prefetched


@cython.final
cdef class Lister:
    """Lists the edges from dense sites into their own clusters, keyed by weakness.

    -1 is no cluster. An edge and its mirror image are equally weak, and only the earlier can have
    an effect, so with features only that one is listed.
    """

    def __init__(self, SiteGraph graph, clusters):
        self.graph, self.cluster_of = graph, clusters
        self.sources = sources = np.flatnonzero(graph.dense & (clusters >= 0))
        self.room = np.diff(graph.offsets)[sources].sum()
        require_memory(
            2 * self.room * sizeof(Entry),
            "Splitting the deferred clusters",
            'Lower n_neighbors, or use defer="neighborhood".',
        )
        self.inside = np.zeros(graph.n_sites, dtype=np.uint32)
        self.lengths, self.bitmaps = graph.new_lengths(), make_bitmaps(graph, clusters)

    cdef double low_weakness(self):
        """One that a few of the edges of most sites are below."""
        lows = []
        for site in np.asarray(self.sources)[:: len(self.sources) // 64 + 1]:
            self.graph.measure(site, &self.lengths[0])
            size = self.graph.size(site)
            lows.append(np.sort(self.lengths[:size])[size // 16] / self._most_shared(site) ** 2)
        return np.sort(lows)[len(lows) * 3 // 4]

    cdef Entry[::1] edges(self, ConstrainedSets sets, double ceiling):
        """Given ``sets``, only those that could join two, and are no weaker than the ceiling."""
        cdef Entry[::1] edges = new_entries(self.room)
        cdef Py_ssize_t i, n_edges = 0
        self.sets, self.ceiling, self.reach = sets, ceiling, np.full(self.graph.n_sites, -1.0)
        with nogil:
            for i in range(self.sources.shape[0]):
                n_edges += self._add(self.sources[i], &edges[n_edges])
        return edges[:n_edges]

    cdef inline Py_ssize_t _add(self, Py_ssize_t site, Entry *edges) except -1 nogil:
        """Write a site's edges, and count them."""
        cdef const int32_t *near = self.graph.near(site)
        cdef Py_ssize_t i, start, n = 0, size = self.graph.size(site)
        cdef uint64_t wanted, last_key = sort_key(self.ceiling)
        cdef double most = 0 if self.sets is None else self._most_shared(site)
        self.graph.measure(site, &self.lengths[0])
        self._enter(site)
        for start in range(0, size, 64):
            wanted = self._select(site, near, start, min(start + 64, size))
            while wanted:
                i, wanted = start + lowest_bit(wanted), wanted & (wanted - 1)
                if self.sets is None or (
                    self.lengths[i] / (most * most) <= self.ceiling
                    and self.sets.may_join(site, near[i])
                ):
                    prefetch(edges + n + AHEAD)
                    edges[n] = self._weigh(site, near[i], self.lengths[i])
                    n += edges[n].key <= last_key
        if self.bitmaps is None:
            for i in range(size):
                self.inside[near[i]] = 0
        if not self.graph.has_features:  # stored distances can differ from their mirror images
            self.reach[site] = -1
        poll(&self.work, size * (n + 16))
        return n

    cdef inline double _most_shared(self, Py_ssize_t site) noexcept nogil:
        cdef const uint32_t *weights = <const uint32_t *>&self.graph.weights[0]
        return _sum_at(weights, self.graph.near(site), self.graph.size(site))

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
