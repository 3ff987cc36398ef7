"""Average link around *hubs*: clusters with so many neighbours that chains keep reading them.

Here the merges are made best first, on an explicit list of edges. An edge waits in a heap of its
end with more edges, keyed by its sum over the size of the other end, so a hub can grow without
changing its keys. Growth at the other end only lowers a key, which is mended when it comes first.
A merge moves the edges of the cluster that has fewer.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll
from eacc._core.structures.heap cimport Entry, Heap, Heaps, discard, pop, push, put
from eacc._core.structures.pair_set cimport EMPTY, PairSet, add_pair, discard_pair, slot_of
from eacc._core.structures.rings cimport splice
from eacc._hierarchy.merges cimport Merges
from eacc._hierarchy.sparse.adjacency cimport Adjacency

cdef enum:
    REMOVED = -1
    BLOCK = 4096  # the least number of heap entries to allocate at a time


def merge_best_first(
    Adjacency adjacency, const Py_ssize_t[:, :] pairs, const double[:] sums, ConstrainedSets sets,
    double floor, Merges merges,
):
    """Go on merging while a mean is above ``floor >= 0``. Repeated pairs add up."""
    cdef HubEdges edges = HubEdges(adjacency.sizes, pairs.shape[0])
    cdef Heap *owners = edges.owners.heaps
    cdef Py_ssize_t[::1] names = np.arange(adjacency.n_clusters, dtype=np.intp)  # in the adjacency
    cdef Py_ssize_t edge, a, b, work = 0
    cdef double mean
    cdef Entry entry
    with nogil:
        for edge in range(pairs.shape[0]):
            edges.add(edge, pairs[edge, 0], pairs[edge, 1], sums[edge])
            poll(&work, 100)
        for edge in range(pairs.shape[0]):
            edges.offer(edge)
            poll(&work, 100)
        while owners.length and -owners.entries[0].key > floor:
            a, mean = owners.entries[0].item, -owners.entries[0].key
            entry = pop(&edges.heaps[a])
            edges.rank_owner(a)
            edge = entry.item
            b = edges.ends[2 * edge] ^ edges.ends[2 * edge + 1] ^ a
            poll(&work, 100)
            if entry.tie != edges.versions[edge] or not sets.may_join(a, b):
                continue
            if entry.key != -edges.sums[edge] / edges.sizes[b]:
                edges.offer(edge)
                continue
            merges.add(a, b, mean)
            sets.try_join(a, b)
            names[a] = names[b] = adjacency.merge(names[a], names[b])
            edges.merge(a, b)


@cython.final
cdef class HubEdges:
    cdef double[::1] sizes, sums
    cdef int32_t[::1] ends            # the cluster at each; ends 2i and 2i + 1 are one edge
    cdef int32_t[::1] ring, next_end  # of each cluster's ends, removed ones included
    cdef int32_t[::1] degrees         # the length of each ring
    cdef int32_t[::1] versions        # of each edge: the tie of its one true entry, or REMOVED
    cdef int64_t[::1] slots
    cdef int32_t[::1] edge_in_slot
    cdef PairSet adjacent             # the clusters of each edge, the lower first

    cdef Heaps memory, owners         # a heap for each cluster, and one of the clusters
    cdef Heap *heaps
    cdef int32_t[::1] capacities
    cdef list blocks                  # which the heaps grow into
    cdef Entry[::1] block
    cdef Py_ssize_t n_used

    def __init__(self, sizes, n_edges):
        n = len(sizes)
        self.sizes, self.sums = np.array(sizes), np.zeros(n_edges)
        self.ends, self.versions = np.empty(2 * n_edges, np.int32), np.zeros(n_edges, np.int32)
        self.ring, self.next_end = np.full(n, -1, np.int32), np.arange(2 * n_edges, dtype=np.int32)
        self.degrees, self.capacities = np.zeros((2, n), dtype=np.int32)
        self.slots = np.full(1 << (2 * n_edges).bit_length(), EMPTY, dtype=np.int64)
        self.edge_in_slot = np.empty(self.slots.shape[0], dtype=np.int32)
        self.adjacent = PairSet(&self.slots[0], &self.edge_in_slot[0], self.slots.shape[0] - 1)
        self.memory, self.owners = Heaps(0, [0] * n), Heaps(n, [n])
        self.heaps, self.blocks = self.memory.heaps, []
        self._add_block(0)

    cdef void add(self, Py_ssize_t edge, Py_ssize_t a, Py_ssize_t b, double total) noexcept nogil:
        """Put a new edge between two clusters, or add it to theirs."""
        cdef Py_ssize_t end
        if self._connect(edge, a, b, total) == edge:
            for end in range(2 * edge, 2 * edge + 2):
                splice(&self.ring[self.ends[end]], end, &self.next_end[0])
                self.degrees[self.ends[end]] += 1

    cdef int offer(self, Py_ssize_t edge) except -1 nogil:
        """Give an edge a new entry, if its sum is positive."""
        cdef Py_ssize_t a = self.ends[2 * edge], b = self.ends[2 * edge + 1]
        if self.versions[edge] == REMOVED:
            return 0
        self.versions[edge] += 1
        if self.sums[edge] > 0:
            if self.degrees[a] < self.degrees[b]:
                a, b = b, a
            if self.heaps[a].length == self.capacities[a]:
                self._enlarge(a)
            push(&self.heaps[a], Entry(-self.sums[edge] / self.sizes[b], self.versions[edge], edge))
            self.rank_owner(a)
        return 0

    cdef void rank_owner(self, Py_ssize_t a) noexcept nogil:
        if self.heaps[a].length:
            put(self.owners.heaps, a, self.heaps[a].entries[0].key / self.sizes[a], a)
        else:
            discard(self.owners.heaps, a)

    cdef int merge(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil:
        cdef Py_ssize_t _i, end, edge, other
        if self.degrees[kept] < self.degrees[gone]:
            kept, gone = gone, kept
        self.sizes[kept] += self.sizes[gone]
        self.degrees[kept] += self.degrees[gone]
        self.heaps[gone].length = 0
        end = self.ring[gone]
        for _i in range(self.degrees[gone]):
            edge, other = end // 2, self.ends[end ^ 1]
            if self.versions[edge] != REMOVED:
                discard_pair(self.adjacent, min(gone, other), max(gone, other))
                if other == kept:
                    self.versions[edge] = REMOVED
                elif end % 2:
                    self.offer(self._connect(edge, other, kept, self.sums[edge]))
                else:
                    self.offer(self._connect(edge, kept, other, self.sums[edge]))
            end = self.next_end[end]
        splice(&self.ring[kept], end, &self.next_end[0])
        self.rank_owner(gone)
        self.rank_owner(kept)
        return 0

    cdef Py_ssize_t _connect(
        self, Py_ssize_t edge, Py_ssize_t a, Py_ssize_t b, double total
    ) noexcept nogil:
        """Set an edge's ends and sum, or remove it and add to the edge that is there already."""
        cdef Py_ssize_t slot = slot_of(self.adjacent, min(a, b), max(a, b))
        self.ends[2 * edge], self.ends[2 * edge + 1] = a, b
        if self.slots[slot] == EMPTY:
            add_pair(self.adjacent, min(a, b), max(a, b))
            self.edge_in_slot[slot], self.sums[edge] = edge, total
        else:
            self.versions[edge] = REMOVED
            self.sums[self.edge_in_slot[slot]] += total
        return self.edge_in_slot[slot]

    cdef int _enlarge(self, Py_ssize_t a) except -1 nogil:
        cdef Heap *heap = &self.heaps[a]
        self.capacities[a] = 2 * heap.length + 2
        if self.n_used + self.capacities[a] > self.block.shape[0]:
            with gil:
                self._add_block(self.capacities[a])
        memcpy(&self.block[self.n_used], heap.entries, heap.length * sizeof(Entry))
        heap.entries, heap.position = &self.block[self.n_used], NULL
        self.n_used += self.capacities[a]
        return 0

    cdef _add_block(self, Py_ssize_t size):
        self.blocks.append(np.empty(max(size, BLOCK), dtype="f8,i4,i4"))
        self.block, self.n_used = self.blocks[len(self.blocks) - 1], 0
