"""Rebuilding deferred clusters from their strongest edges up, so that weak bridges give way.

The definition is Kruskal's algorithm with refusals. Sorting every edge would cost as much as
finding the neighbours, so Borůvka's rounds come first: a set without constraints is never
refused, so it is sure to follow its own first edge, and may as well do that at once.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport UINT64_MAX, int32_t, uint64_t

from cnbc._graph cimport SiteGraph
from eacc._core.structures.sort cimport Entry
from cnbc._deferral.weakness cimport Lister
from eacc._core.simd.isa cimport prefetch
from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll

# A ticket is the high bits of an edge's key above its position, and nearly always sorts as it does.
cdef enum:
    POSITION_BITS = 36

cdef enum:
    AHEAD = 64  # edges outgrow the cache, so each pass prefetches this many steps on

SIFTED = 64  # sites in the mean neighbourhood, for each axis, above which two passes beat one


def join_deferred(SiteGraph graph, ConstrainedSets sets, cluster_of):
    """Try the edges within clusters in rising order of d² / shared².

    ``cluster_of`` gives the NBC cluster of each deferred site, and -1 for the others. Sites are
    the first items of ``sets``.
    """
    cdef Lister lister = Lister(graph, cluster_of)
    deferred, n_axes = cluster_of >= 0, graph.sites.d if graph.has_features else 2
    if lister.room <= SIFTED * n_axes * len(lister.sources):
        _join_along(lister.edges(None, INFINITY), graph, sets, deferred)
    else:  # the strongest edges leave so few open that most need never be weighed
        for ceiling in lister.low_weakness(), INFINITY:
            _join_along(lister.edges(sets, ceiling), graph, sets, deferred)


cdef _join_along(Entry[::1] edges, SiteGraph graph, ConstrainedSets sets, deferred):
    cdef Py_ssize_t i, work = 0
    edges = _Contraction(graph, sets, deferred).run(edges)
    graph.sort_edges(edges)
    with nogil:
        for i in range(edges.shape[0]):
            sets.try_join(edges[i].first, edges[i].second)
            poll(&work, 32)


@cython.final
cdef class _Contraction:
    """Borůvka's rounds. Only sets without constraints move, by hanging under another."""

    cdef SiteGraph graph
    cdef ConstrainedSets sets
    cdef int32_t[::1] root       # of each site, at the start of the round
    cdef uint64_t[::1] ticket    # of each free root: that of its first edge
    cdef int32_t[::1] free       # the roots without constraints that may still have an edge
    cdef Py_ssize_t n_free, n_bound, work

    def __init__(self, SiteGraph graph, ConstrainedSets sets, deferred):
        roots, free = sets.roots(), sets.free()
        waiting = np.zeros(sets.n_items, dtype=bool)
        waiting[roots[: graph.n_sites][deferred]] = True
        self.graph, self.sets = graph, sets
        self.root = roots[: graph.n_sites].astype(np.int32)
        self.ticket = np.full(sets.n_items, UINT64_MAX, dtype=np.uint64)
        self.free = np.flatnonzero(waiting & free).astype(np.int32)
        self.n_free, self.n_bound = self.free.shape[0], np.count_nonzero(waiting & ~free)

    cdef Entry[::1] run(self, Entry[::1] edges):
        """Return the edges that are still undecided once a round no longer pays."""
        cdef Py_ssize_t n = edges.shape[0]
        with nogil:
            while n and 4 * self.n_free > self.n_bound:
                self._find_first_edges(&edges[0], n)
                self._follow_first_edges(&edges[0])
                n = self._drop_inner_edges(&edges[0], n)
                poll(&self.work, 4 * n)
        return edges[:n]

    cdef Py_ssize_t _drop_inner_edges(self, Entry *edges, Py_ssize_t n) noexcept nogil:
        """Keep the edges between two sets, and count them."""
        cdef const int32_t *root = &self.root[0]
        cdef Py_ssize_t i, kept = 0
        cdef Entry edge
        for i in range(n):
            prefetch(edges + i + AHEAD)
            edge = edges[kept] = edges[i]
            kept += root[edge.first] != root[edge.second]
        return kept

    cdef void _find_first_edges(self, Entry *edges, Py_ssize_t n) noexcept nogil:
        """Note the ticket of each set's first edge."""
        cdef const int32_t *root = &self.root[0]
        cdef uint64_t *tickets = &self.ticket[0]
        cdef uint64_t ticket
        cdef Py_ssize_t i, a, b
        for i in range(n):
            prefetch(edges + i + AHEAD)
            a, b = root[edges[i].first], root[edges[i].second]
            ticket = edges[i].key >> POSITION_BITS << POSITION_BITS | i
            self._keep_earlier(&tickets[a], ticket, edges)
            self._keep_earlier(&tickets[b], ticket, edges)

    cdef inline void _keep_earlier(
        self, uint64_t *kept, uint64_t ticket, const Entry *edges
    ) noexcept nogil:
        if (kept[0] ^ ticket) >> POSITION_BITS:
            kept[0] = min(kept[0], ticket)
        elif self.graph.precedes(edges[_position(ticket)], edges[_position(kept[0])]):
            kept[0] = ticket

    cdef void _follow_first_edges(self, const Entry *edges) noexcept nogil:
        """Hang each free set under the other end of its first edge, and find the new roots."""
        cdef int32_t *root = &self.root[0]
        cdef int32_t *free = &self.free[0]
        cdef Py_ssize_t i, own, other, n_moved = 0
        cdef Entry edge
        for i in range(self.n_free):
            own = free[i]
            prefetch(edges + _position(self.ticket[free[min(i + AHEAD, self.n_free - 1)]]))
            if self.ticket[own] != UINT64_MAX:
                edge = edges[_position(self.ticket[own])]
                other = root[edge.first] ^ root[edge.second] ^ own
                if self.sets.parent[other] != own:  # two may choose one edge
                    self.sets.attach(own, other)
                free[n_moved] = own
                n_moved += 1
        self.n_free = 0
        for i in range(n_moved):
            own = free[self.n_free] = free[i]
            other = self.sets.find(own)
            self.ticket[own] = self.ticket[other] = UINT64_MAX
            self.n_free += other == own
        for i in range(self.root.shape[0]):
            root[i] = self.sets.find(root[i])


cdef inline Py_ssize_t _position(uint64_t ticket) noexcept nogil:
    return ticket & ((1ULL << POSITION_BITS) - 1)
