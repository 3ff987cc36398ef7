"""What partial labels add to average link, without expanding them to pairs.

Between clusters A and B they add ``p * (2 * h_A . h_B - L_A * L_B)`` to the summed similarity,
where ``h`` is the class histogram and ``L`` the number of labelled rows. So clusters can attract
each other without being adjacent. Call ``s = (2 * max(h) - L) / size`` a cluster's *strength*.
The mean of the term is positive only where one class is the majority in both clusters, and is
then at most ``p * s_A * s_B``. Each class therefore keeps a *pool*: a heap of its clusters by
strength, which a search leaves as soon as that bound fails.
"""

import numpy as np

cimport cython
from libc.math cimport fabs

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._hierarchy.sparse.adjacency cimport Adjacency
from eacc._core.structures.heap cimport Heap, Heaps, discard, put

# A bound that only rounding lifts above the best would make a search visit every tie.
cdef double ROUNDING = 1e-14


@cython.final
cdef class LabelTerm:
    """The label term between the clusters of an `Adjacency`.

    ``histograms`` is CSR, clusters by classes. If it has no columns, the term is only
    ``-p * L_A * L_B``, and one pool leads to the least labelled of the ``pooled`` clusters.
    """

    def __init__(
        self, Adjacency adjacency, ConstrainedSets sets, histograms, labelled, double penalty,
        pooled=True,
    ):
        cdef Py_ssize_t cluster
        n_clusters, n_classes = histograms.shape
        starts, ends = histograms.indptr[:n_clusters], histograms.indptr[1:]
        next_bin = np.arange(1, histograms.nnz + 1, dtype=np.int32)
        next_bin[ends[starts < ends] - 1] = -1
        self.next_bin = next_bin
        self.first_bin = np.where(starts < ends, starts, -1).astype(np.int32)
        self.bin_class = histograms.indices.astype(np.int32)
        self.bin_count = histograms.data.astype(np.float64)
        self.adjacency, self.sets, self.penalty = adjacency, sets, penalty
        self.pooled = np.full(n_clusters, pooled, dtype=np.uint8)
        self.labelled = np.array(labelled, dtype=np.float64)
        self.focus, self.focus_counts = -1, np.zeros(n_classes)

        capacities = np.bincount(histograms.indices, minlength=n_classes).tolist()
        self.pools = Heaps(n_clusters, capacities or [n_clusters])
        self.pool = np.full(n_clusters, -1, dtype=np.int32)
        self.strength = np.zeros(n_clusters)
        for cluster in range(n_clusters):
            self._join_pool(cluster)

    def pairs(self, double limit):
        """Each two labelled clusters and the term between them; None if they pass the limit."""
        cdef Py_ssize_t k
        live = np.flatnonzero(np.logical_and(self.labelled, self.adjacency.sizes))
        if len(live) ** 2 > 2 * limit:
            return None
        cdef const Py_ssize_t[:, :] pairs = live[np.transpose(np.triu_indices(len(live), 1))]
        cdef double[::1] terms = np.empty(pairs.shape[0])
        for k in range(pairs.shape[0]):
            if self.focus != pairs[k, 0]:
                self.set_focus(pairs[k, 0])
            terms[k] = self.with_focus(pairs[k, 1])
        return pairs.base, terms.base

    cdef void set_focus(self, Py_ssize_t cluster) noexcept nogil:
        """Choose the cluster that `with_focus` and `search` compare others with; -1 for none."""
        cdef Py_ssize_t bin = self.first_bin[self.focus] if self.focus >= 0 else -1
        while bin >= 0:
            self.focus_counts[self.bin_class[bin]] = 0
            bin = self.next_bin[bin]
        self.focus = cluster
        bin = self.first_bin[cluster] if cluster >= 0 else -1
        while bin >= 0:
            self.focus_counts[self.bin_class[bin]] = self.bin_count[bin]
            bin = self.next_bin[bin]

    cdef double with_focus(self, Py_ssize_t other) noexcept nogil:
        """The term between the focus and another cluster."""
        cdef double agreeing = 0, pairs = self.labelled[self.focus] * self.labelled[other]
        cdef Py_ssize_t bin = self.first_bin[other]
        if pairs == 0:
            return 0
        while bin >= 0:
            agreeing += self.focus_counts[self.bin_class[bin]] * self.bin_count[bin]
            bin = self.next_bin[bin]
        return self.penalty * (2 * agreeing - pairs)

    cdef Py_ssize_t search(self, Partner *best) noexcept nogil:
        """Improve ``best`` from the clusters that are not adjacent; return how many were tried."""
        return self._search_below(0, best) if self.pool[self.focus] >= 0 else 0

    cdef Py_ssize_t _search_below(self, Py_ssize_t position, Partner *best) noexcept nogil:
        cdef Heap *pool = &self.pools.heaps[self.pool[self.focus]]
        cdef Py_ssize_t other, n_tried
        cdef double bound, similarity
        if position >= pool.length:
            return 0
        other = pool.entries[position].item
        bound = self.penalty * fabs(self.strength[self.focus]) * self.strength[other]
        if bound <= best.similarity + ROUNDING * fabs(bound):
            return 0
        if not self.adjacency.is_neighbour(other) and self.sets.may_join(self.focus, other):
            similarity = self.with_focus(other) / (
                self.adjacency.sizes[self.focus] * self.adjacency.sizes[other]
            )
            if similarity > best.similarity:
                best[0] = Partner(other, similarity)
        n_tried = 1 + self._search_below(2 * position + 1, best)
        return n_tried + self._search_below(2 * position + 2, best)

    cdef void merge(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        """Follow a merge in the adjacency."""
        cdef Py_ssize_t bin, following
        if self.pool[kept] >= 0:
            discard(&self.pools.heaps[self.pool[kept]], kept)
        if self.pool[gone] >= 0:
            discard(&self.pools.heaps[self.pool[gone]], gone)

        # Empty the bins of `gone` into those of `kept`, and relink the ones left over.
        self.set_focus(gone)
        bin = self.first_bin[kept]
        while bin >= 0:
            self.bin_count[bin] += self.focus_counts[self.bin_class[bin]]
            self.focus_counts[self.bin_class[bin]] = 0
            bin = self.next_bin[bin]
        bin = self.first_bin[gone]
        while bin >= 0:
            following = self.next_bin[bin]
            if self.focus_counts[self.bin_class[bin]]:
                self.focus_counts[self.bin_class[bin]] = 0
                self.next_bin[bin], self.first_bin[kept] = self.first_bin[kept], bin
            bin = following
        self.focus = -1
        self.labelled[kept] += self.labelled[gone]
        self.pooled[kept] |= self.pooled[gone]
        self._join_pool(kept)

    cdef void _join_pool(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t commonest = 0, bin = self.first_bin[cluster]
        cdef double most = 0, size = self.adjacency.sizes[cluster]
        while bin >= 0:
            if self.bin_count[bin] > most:
                most, commonest = self.bin_count[bin], self.bin_class[bin]
            bin = self.next_bin[bin]
        self.strength[cluster] = (2 * most - self.labelled[cluster]) / size
        self.pool[cluster] = -1
        if self.pooled[cluster] and (self.strength[cluster] > 0 or not self.focus_counts.shape[0]):
            self.pool[cluster] = commonest
            # The smallest first among equals, or one cluster would take a class row by row.
            put(&self.pools.heaps[commonest], cluster, -self.strength[cluster], <Py_ssize_t>size)
