"""Growing clusters under constraints, shortest edge first."""

import numpy as np

from eacc._neighbors.balls import require_room
from eacc._core.arrays import enlarged

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport UINT64_MAX, int32_t, uint64_t
from libc.string cimport memcpy

from cnbc._graph cimport SiteGraph
from eacc._core.structures.heap cimport Entry as Queued, Heap, pop, precedes, push
from eacc._core.structures.sort cimport Entry, new_entries, sort_key
from eacc._core.simd.isa cimport lowest_bit
from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll

cdef enum:
    FEW = 128  # edges that are not worth keeping out of the heap


@cython.final
cdef class Growth:
    """Prim's algorithm with refusals, along edges from placed dense sites to open ones.

    ``item_of`` gives each site's item in ``sets``, and ``constrained`` marks the sites that hold
    a constrained row.

    Most long edges are beaten before their turn. So they wait outside the heap, beyond a horizon
    that rises in steps, and are dropped in bulk. That keeps the heap small enough for the cache.
    """

    cdef SiteGraph graph
    cdef ConstrainedSets sets
    cdef const Py_ssize_t[::1] item_of
    cdef const unsigned char[::1] constrained
    cdef unsigned char[::1] is_open
    cdef uint64_t[::1] least  # key offered to each site without constraints, which takes its first
    cdef Heap queue           # by length, and then by the ranks of the two sites
    cdef Entry[::1] room      # for the queue, whose entries are as large
    cdef const Py_ssize_t[::1] by_rank
    cdef Entry[::1] far       # in no order, the edges whose keys reach the horizon
    cdef uint64_t horizon
    cdef Py_ssize_t n_far, work

    def __init__(self, SiteGraph graph, ConstrainedSets sets, item_of, constrained, by_rank):
        self.graph, self.sets, self.item_of, self.by_rank = graph, sets, item_of, by_rank
        self.constrained = constrained.view(np.uint8)
        self.room, self.far = new_entries(1024), new_entries(1024)
        self.queue = Heap(<Queued *>&self.room[0], NULL, 0)

    def run(self, const Py_ssize_t[::1] sources, const Py_ssize_t[::1] seeds, open_sites):
        """Grow from all the sources at once, then from each seed that is still open in turn.

        Returns a mask of the open sites that were placed.
        """
        cdef Py_ssize_t i
        self.is_open = open_sites.astype(np.uint8)
        self.least = np.full(self.graph.n_sites, UINT64_MAX, dtype=np.uint64)
        self.horizon = 0
        for i in range(sources.shape[0]):
            self._offer_edges(sources[i])
        while self.n_far:
            self._grow_along(self._advance_horizon())
        self.horizon = UINT64_MAX
        with nogil:
            for i in range(seeds.shape[0]):
                if self.is_open[seeds[i]]:
                    self._place(seeds[i])
                    self._grow(Queued(INFINITY, 0, 0))
        return open_sites & (self.is_open.base == 0)

    cdef Entry[::1] _advance_horizon(self):
        """Pass about a quarter of the far edges, and return in order those still of use."""
        cdef Entry[::1] passed = new_entries(self.n_far)
        cdef Entry *far = &self.far[0]
        cdef Py_ssize_t i, n_passed = 0, n_far = 0
        cdef bint useful
        cdef Entry edge
        sample = np.sort(self.far.base["key"][: self.n_far : 1 + self.n_far // 64])
        self.horizon = sample[len(sample) // 4] + 1 if self.n_far > FEW else UINT64_MAX
        for i in range(self.n_far):
            edge = passed[n_passed] = far[n_far] = far[i]
            useful = self.is_open[edge.second] & (edge.key <= self.least[edge.second])
            n_passed += useful & (edge.key < self.horizon)
            n_far += useful & (edge.key >= self.horizon)
        self.n_far = n_far
        self.graph.sort_edges(passed[:n_passed])
        return passed[:n_passed]

    cdef int _grow_along(self, Entry[::1] edges) except -1:
        """Follow sorted edges, and those within the horizon that they lead to, each in its turn."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(edges.shape[0]):
                self._grow(self._queued(edges[i]))
                self._follow(edges[i].first, edges[i].second)
            self._grow(Queued(INFINITY, 0, 0))
        return 0

    cdef int _grow(self, Queued until) except -1 nogil:
        """Follow the queued edges, and those that they lead to, while they precede ``until``."""
        cdef Queued edge
        while self.queue.length and precedes(&self.queue, self.queue.entries[0], until):
            edge = pop(&self.queue)
            self._follow(self.by_rank[edge.tie], self.by_rank[edge.item])
        return 0

    cdef int _follow(self, Py_ssize_t placed, Py_ssize_t site) except -1 nogil:
        cdef Py_ssize_t a, b
        if self.is_open[site]:
            a, b = self.sets.find(self.item_of[placed]), self.sets.find(self.item_of[site])
            if a == b or self.sets.try_join(a, b):
                self._place(site)
        return poll(&self.work, 64)

    cdef inline int _place(self, Py_ssize_t site) except -1 nogil:
        self.is_open[site] = False
        return self._offer_edges(site) if self.graph.is_dense[site] else 0

    cdef int _offer_edges(self, Py_ssize_t site) except -1 nogil:
        """Add the site's edges that may be followed to the queue, or to the far ones."""
        cdef const int32_t *near = self.graph.near(site)
        cdef Py_ssize_t i, start, size = self.graph.size(site)
        cdef uint64_t is_open
        if self.queue.length + size >= self.room.shape[0]:
            with gil:
                self.room = _with_room(self.room, size)
            self.queue.entries = <Queued *>&self.room[0]
        if self.n_far + size >= self.far.shape[0]:
            with gil:
                self.far = _with_room(self.far, size)
        for start in range(0, size, 64):
            is_open = 0
            for i in reversed(range(start, min(start + 64, size))):
                is_open = 2 * is_open + self.is_open[near[i]]
            while is_open:
                i = start + lowest_bit(is_open)
                self._offer(Entry(sort_key(self.graph.length(site, i)), site, near[i]))
                is_open &= is_open - 1
        return poll(&self.work, 16 * size)

    cdef inline void _offer(self, Entry edge) noexcept nogil:
        cdef bint useful = edge.key <= self.least[edge.second]
        if useful & (edge.key < self.horizon):
            push(&self.queue, self._queued(edge))
        self.far[self.n_far] = edge
        self.n_far += useful & (edge.key >= self.horizon)
        if not self.constrained[edge.second]:
            self.least[edge.second] = min(self.least[edge.second], edge.key)

    cdef inline Queued _queued(self, Entry edge) noexcept nogil:
        cdef uint64_t bits = edge.key ^ sort_key(0)
        cdef Queued queued = Queued(0, self.graph.rank[edge.first], self.graph.rank[edge.second])
        memcpy(&queued.key, &bits, 8)
        return queued


cdef Entry[::1] _with_room(Entry[::1] edges, Py_ssize_t n_more):
    cdef Py_ssize_t room = 2 * (edges.shape[0] + n_more)
    require_room(2 * room * sizeof(Entry))
    return enlarged(edges.base, room)
