"""Growing clusters under constraints, shortest edge first."""

import numpy as np

from cnbc._index.balls import require_room

cimport cython

from cnbc._graph cimport Graph
from cnbc._sort cimport Entry, new_entries, sort_key
from eacc._core.sets cimport ConstrainedSets
from eacc._core.signals cimport poll


@cython.final
cdef class Growth:
    """Prim's algorithm with refusals, along edges from placed dense sites to open ones.

    ``item_of`` gives each site's item in ``sets``, and ``constrained`` marks the sites that hold
    a constrained row.
    """

    cdef Graph graph
    cdef ConstrainedSets sets
    cdef const Py_ssize_t[::1] item_of
    cdef const unsigned char[::1] constrained
    cdef unsigned char[::1] is_open
    cdef double[::1] shortest  # queued edge to each site without constraints, which takes its first
    cdef Entry[::1] heap
    cdef Py_ssize_t size, work

    def __init__(self, Graph graph, ConstrainedSets sets, item_of, constrained):
        self.graph, self.sets, self.item_of = graph, sets, item_of
        self.constrained = constrained.view(np.uint8)
        self.shortest = np.full(graph.n_sites, np.inf)
        self.heap = new_entries(1024)

    def run(self, const Py_ssize_t[::1] sources, const Py_ssize_t[::1] seeds, open_sites):
        """Grow from all the sources at once, then from each seed that is still open in turn.

        Returns a mask of the open sites that were placed.
        """
        cdef Py_ssize_t i
        self.is_open = open_sites.astype(np.uint8)
        with nogil:
            for i in range(sources.shape[0]):
                self._offer_edges(sources[i])
            self._grow()
            for i in range(seeds.shape[0]):
                if self.is_open[seeds[i]]:
                    self._place(seeds[i])
                    self._grow()
        return open_sites & (self.is_open.base == 0)

    cdef int _grow(self) except -1 nogil:
        cdef Entry edge
        cdef Py_ssize_t a, b
        while self.size:
            edge = self._pop()
            poll(&self.work, 64)
            if not self.is_open[edge.second]:
                continue
            a = self.sets.find(self.item_of[edge.first])
            b = self.sets.find(self.item_of[edge.second])
            if a == b or self.sets.try_join(a, b):
                self._place(edge.second)
        return 0

    cdef inline int _place(self, Py_ssize_t site) except -1 nogil:
        self.is_open[site] = False
        return self._offer_edges(site) if self.graph.is_dense[site] else 0

    cdef int _offer_edges(self, Py_ssize_t site) except -1 nogil:
        cdef Py_ssize_t edge, other
        cdef Py_ssize_t start = self.graph.offsets[site], stop = self.graph.offsets[site + 1]
        cdef double length
        for edge in range(start, stop):
            other = self.graph.members[edge]
            if not self.is_open[other]:
                continue
            length = self.graph.length(site, edge)
            if length <= self.shortest[other]:
                self._push(Entry(sort_key(length), site, other))
                if not self.constrained[other]:
                    self.shortest[other] = length
        return poll(&self.work, 8 * (stop - start))

    cdef int _push(self, Entry edge) except -1 nogil:
        if self.size == self.heap.shape[0]:
            with gil:
                require_room(2 * self.heap.base.nbytes)
                self.heap = np.tile(self.heap.base, 2)
        self._raise(self.size, edge)
        self.size += 1
        return 0

    cdef Entry _pop(self) noexcept nogil:
        """Sink the hole to the bottom, which needs no unpredictable branch, and refill it there."""
        cdef Entry *heap = &self.heap[0]
        cdef Entry first = heap[0]
        cdef Py_ssize_t hole = 0, child = 1
        self.size -= 1
        while child < self.size:
            child += self.graph.precedes(heap[child + 1], heap[child])
            heap[hole] = heap[child]
            hole, child = child, 2 * child + 1
        if hole < self.size:
            self._raise(hole, heap[self.size])
        return first

    cdef inline void _raise(self, Py_ssize_t hole, Entry edge) noexcept nogil:
        cdef Entry *heap = &self.heap[0]
        while hole > 0 and self.graph.precedes(edge, heap[(hole - 1) // 2]):
            heap[hole] = heap[(hole - 1) // 2]
            hole = (hole - 1) // 2
        heap[hole] = edge
