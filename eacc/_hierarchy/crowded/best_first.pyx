"""Average link, best first, between a few *mixed* clusters and very many *pure* ones.

A pure cluster is all the rows of some classes and nothing else, so two of them repel each other and
seldom merge. Each cluster waits in a queue with a bound on its best similarity, and a pure one
looks at the others only if its bound comes first. A mixed cluster keeps the pure ones in a heap.
Taking one in raises its sum with any row by at most a known *drift*, so old keys stay bounds.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from eacc._core.signals cimport poll
from eacc._core.structures.heap cimport Entry, Heap, Heaps, discard, pop, push, put
from eacc._core.structures.rings cimport splice
from eacc._core.structures.union_find cimport find_root
from eacc._hierarchy.merges cimport Merges
from eacc._hierarchy.sparse.label_term cimport Partner


def merge_mixed_and_pure(rows, to_nodes, between, labelled, double penalty):
    """Returns pairs and similarities. It stops at 0 if a cluster is still unlabelled, for the ties.

    ``rows`` is CSR, the clusters by the nodes, and ``to_nodes`` their sums with one row of each
    node. The mixed clusters come first, and ``between`` has their sums but for the labels'
    repulsion.
    """
    cdef Clusters clusters = Clusters(rows, to_nodes, between, labelled, penalty)
    cdef Py_ssize_t n = clusters.n, a, n_unlabelled = np.count_nonzero(labelled == 0)
    cdef const double[::1] bounds = to_nodes.max(axis=1) / clusters.sizes.base - penalty
    cdef Heaps memory = Heaps(n, [n])
    cdef Heap *queue = memory.heaps
    cdef Merges merges = Merges(n)
    cdef Partner best
    with nogil:
        for a in range(n):
            put(queue, a, -INFINITY if a < clusters.n_mixed else -bounds[a], a)
        while queue.length > 1 and (queue.entries[0].key < 0 or not n_unlabelled):
            a = queue.entries[0].item
            poll(&clusters.work, 100 + clusters.n_mixed)
            if a < clusters.n_mixed:
                best = clusters.nearest_to_mixed(a)
            else:
                best = clusters.nearest_to_pure(a)
                poll(&clusters.work, clusters.nodes.shape[0])
            put(queue, a, -best.similarity, a)
            if queue.entries[0].item == a and (best.similarity > 0 or not n_unlabelled):
                if not (clusters.labelled[a] and clusters.labelled[best.cluster]):
                    n_unlabelled -= 1
                merges.add(a, best.cluster, best.similarity)
                discard(queue, best.cluster)
                clusters.merge(a, best.cluster)
    return merges.arrays()


@cython.final
cdef class Clusters:
    cdef Py_ssize_t n, n_mixed, work
    cdef double penalty
    cdef Py_ssize_t[::1] parent
    cdef double[::1] sizes, labelled, drifts
    cdef double[:, ::1] to_nodes, between
    cdef const int32_t[::1] nodes     # of each part
    cdef const double[::1] weights
    cdef int32_t[::1] ring, next_part  # of each pure cluster's parts
    cdef Heaps memory                  # keyed by the drift less the sum with a mean row

    def __init__(self, rows, to_nodes, between, labelled, double penalty):
        cdef Py_ssize_t part, a
        self.n, self.n_mixed, self.penalty = rows.shape[0], len(between), penalty
        self.parent, self.drifts = np.arange(self.n, dtype=np.intp), np.zeros(self.n_mixed)
        self.sizes, self.labelled = rows.sum(axis=1), np.array(labelled)
        self.to_nodes, self.between = to_nodes, between
        self.nodes, self.weights = rows.indices.astype(np.int32), rows.data
        self.ring = np.full(self.n, -1, dtype=np.int32)
        self.next_part = np.arange(rows.nnz, dtype=np.int32)
        cdef const Py_ssize_t[::1] owners = np.repeat(self.parent.base, np.diff(rows.indptr))
        for part in range(owners.shape[0]):
            splice(&self.ring[owners[part]], part, &self.next_part[0])
        self.memory = Heaps(0, [self.n - self.n_mixed] * self.n_mixed)
        for a in range(self.n_mixed):
            self._fill_heap(a)

    cdef Partner nearest_to_mixed(self, Py_ssize_t a) noexcept nogil:
        cdef Heap *heap = &self.memory.heaps[a]
        cdef Partner best = Partner(-1, -INFINITY)
        cdef Py_ssize_t b
        cdef double key
        cdef bint first = False
        for b in range(self.n_mixed):
            if b != a and self.parent[b] == b:
                self._compare(a, b, self.between[a, b], &best)
        while heap.length and not first:
            b = find_root(&self.parent[0], pop(heap).item)
            if b >= self.n_mixed:
                key = self.drifts[a] - self._sum(a, b) / self.sizes[b]
                first = not heap.length or key <= heap.entries[0].key
                push(heap, Entry(key, 0, b))
        if first:
            self._compare(a, b, self._sum(a, b), &best)
        return best

    cdef Partner nearest_to_pure(self, Py_ssize_t a) noexcept nogil:
        """Only among the pure clusters: the mixed ones look after their own pairs."""
        cdef Partner best = Partner(-1, -INFINITY)
        cdef Py_ssize_t b
        for b in range(self.n_mixed, self.n):
            if b != a and self.parent[b] == b:
                self._compare(a, b, self._sum(a, b), &best)
        return best

    cdef int merge(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil:
        """``kept`` is mixed if either is."""
        cdef Py_ssize_t k
        cdef double drift = 0
        self.parent[gone] = kept
        self.sizes[kept] += self.sizes[gone]
        self.labelled[kept] += self.labelled[gone]
        for k in range(self.to_nodes.shape[1]):
            self.to_nodes[kept, k] += self.to_nodes[gone, k]
            drift = max(drift, self.to_nodes[gone, k])
        if kept >= self.n_mixed:
            splice(&self.ring[kept], self.ring[gone], &self.next_part[0])
            return 0
        for k in range(self.n_mixed):
            if self.parent[k] == k:
                self.between[kept, k] += (
                    self.between[gone, k] if gone < self.n_mixed else self._sum(k, gone)
                )
                self.between[k, kept] = self.between[kept, k]
        self.drifts[kept] += drift
        if gone < self.n_mixed:
            self._fill_heap(kept)
        return poll(&self.work, 1000 + 10 * self.n_mixed)

    cdef int _fill_heap(self, Py_ssize_t a) except -1 nogil:
        cdef Heap *heap = &self.memory.heaps[a]
        cdef Py_ssize_t b
        heap.length, heap.position, self.drifts[a] = 0, NULL, 0
        for b in range(self.n_mixed, self.n):
            if self.parent[b] == b:
                push(heap, Entry(-self._sum(a, b) / self.sizes[b], 0, b))
        return poll(&self.work, 4 * self.nodes.shape[0])

    cdef inline double _sum(self, Py_ssize_t a, Py_ssize_t pure) noexcept nogil:
        cdef Py_ssize_t part = self.ring[pure]
        cdef double total = 0
        while True:
            total += self.weights[part] * self.to_nodes[a, self.nodes[part]]
            part = self.next_part[part]
            if part == self.ring[pure]:
                return total

    cdef inline void _compare(
        self, Py_ssize_t a, Py_ssize_t b, double total, Partner *best
    ) noexcept nogil:
        total -= self.penalty * self.labelled[a] * self.labelled[b]
        if total / (self.sizes[a] * self.sizes[b]) > best.similarity:
            best[0] = Partner(b, total / (self.sizes[a] * self.sizes[b]))
