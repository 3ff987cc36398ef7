"""Constrained single link on a sparse graph: Kruskal's algorithm without a list of edges."""

cimport cython
from libc.math cimport INFINITY

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll
from eacc._evidence.graph cimport Graph, Row, value_at
from eacc._core.structures.heap cimport Heap, Heaps, discard, put
from eacc._hierarchy.merges cimport Merges


def single_link(Graph graph, parts, ConstrainedSets sets, double floor):
    """Join along the entries above ``floor``, highest first. Returns pairs and similarities.

    Each node waits in a heap with its best entry that could still join two sets. Most entries
    fall inside a set before their turn comes, and are never queued.
    """
    cdef SetEdges edges = SetEdges(graph, parts, sets)
    cdef Heaps memory = Heaps(graph.size, [graph.size])
    cdef Heap *heap = memory.heaps
    cdef Py_ssize_t node
    cdef double level
    with nogil:
        for node in range(graph.size):
            put(heap, node, -edges.next_level(node, INFINITY, floor), node)
        while heap.length and -heap.entries[0].key > floor:
            node, level = heap.entries[0].item, -heap.entries[0].key
            edges.join_level(node, level)
            level = edges.next_level(node, level, floor)
            if level > floor:
                put(heap, node, -level, node)
            else:
                discard(heap, node)
    return edges.merges.arrays()


@cython.final
cdef class SetEdges:
    """The graph's entries as edges between sets. An entry links all parts of its two nodes."""

    cdef Graph graph
    cdef const Py_ssize_t[::1] starts, clusters
    cdef ConstrainedSets sets
    cdef Merges merges
    cdef Py_ssize_t work

    def __init__(self, Graph graph, parts, ConstrainedSets sets):
        self.graph, self.starts, self.clusters = graph, parts.starts, parts.clusters
        self.sets, self.merges = sets, Merges(sets.n_items)

    cdef double next_level(self, Py_ssize_t node, double level, double floor) except? -1 nogil:
        """The node's highest entry below ``level`` that could join two sets, or else the floor."""
        cdef Row row = self.graph.row(node)
        cdef Py_ssize_t k
        cdef double value, best = floor
        for k in range(row.length):
            value = value_at(row, k)
            if best < value < level and self.owns(node, row.columns[k]):
                if self.could_join(node, row.columns[k]):
                    best = value
        poll(&self.work, 30 + row.length)
        return best

    cdef int join_level(self, Py_ssize_t node, double level) except -1 nogil:
        cdef Row row = self.graph.row(node)
        cdef Py_ssize_t k, other, own, part
        for k in range(row.length):
            other = row.columns[k]
            if value_at(row, k) != level or not self.owns(node, other):
                continue
            for own in range(self.starts[node], self.starts[node + 1]):
                for part in range(self.starts[other], self.starts[other + 1]):
                    if self.sets.try_join(self.clusters[own], self.clusters[part]):
                        self.merges.add(self.clusters[own], self.clusters[part], level)
                poll(&self.work, self.starts[other + 1] - self.starts[other])
        return 0

    cdef inline bint owns(self, Py_ssize_t node, Py_ssize_t other) noexcept nogil:
        """Only the end with fewer entries looks after an edge, which spares a star's hub."""
        cdef Py_ssize_t excess = self.graph.degree(node) - self.graph.degree(other)
        return excess < 0 or (excess == 0 and node <= other)

    cdef inline bint could_join(self, Py_ssize_t node, Py_ssize_t other) noexcept nogil:
        cdef Py_ssize_t own, part, a, previous = -1
        for own in range(self.starts[node], self.starts[node + 1]):
            a = self.sets.find(self.clusters[own])
            if a == previous:
                continue
            previous = a
            for part in range(self.starts[other], self.starts[other + 1]):
                if self.sets.may_join(a, self.clusters[part]):
                    return True
            self.work += self.starts[other + 1] - self.starts[other]
        return False
