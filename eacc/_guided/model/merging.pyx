"""Average link between a few hundred cells of rows, swayed by the answers between them."""

import numpy as np

from libc.math cimport INFINITY, log

from eacc._core.signals cimport poll


def merge_cells(affinity, pull, sizes, Py_ssize_t n_clusters, bint even=False):
    """Merge the best two clusters until ``n_clusters`` remain; return the cluster of each cell.

    ``affinity`` (positive) and ``pull`` are symmetric, and summed over the pairs of rows between
    two cells. A merge scores the log of the mean affinity, plus the whole pull. Equation 3 takes
    the mean of both, under which an answer counts for less and less as the clusters grow.
    With ``even``, small clusters merge sooner, by the factor that Ward's method uses.
    """
    cdef Clusters clusters = Clusters(affinity, pull, sizes, even)
    cdef Py_ssize_t n_cells = len(sizes), work = 0, _merge
    with nogil:
        for _merge in range(n_cells - n_clusters):
            clusters.merge_best()
            poll(&work, 20 * n_cells)
    return np.unique(clusters.owner, return_inverse=True)[1]


cdef class Clusters:
    """A cluster is named after one of its cells, the one that is its own ``owner``."""

    cdef double[:, ::1] affinity, pull
    cdef double[::1] sizes
    cdef double[::1] bound  # at least the cluster's best score with any other
    cdef Py_ssize_t[::1] owner
    cdef bint even

    def __init__(self, affinity, pull, sizes, bint even):
        self.affinity = np.array(affinity, dtype=np.float64, order="C")
        self.pull = np.array(pull, dtype=np.float64, order="C")
        self.sizes = np.array(sizes, dtype=np.float64)
        self.bound = np.full(len(sizes), np.inf)
        self.owner = np.arange(len(sizes), dtype=np.intp)
        self.even = even

    cdef void merge_best(self) noexcept nogil:
        """Tighten the highest bound until it is met."""
        cdef Py_ssize_t first = self.highest_bound(), second = self.find_partner(first)
        cdef Py_ssize_t rival = self.highest_bound()
        while rival != first:
            first = rival
            second = self.find_partner(first)
            rival = self.highest_bound()
        self.merge(first, second)

    cdef Py_ssize_t highest_bound(self) noexcept nogil:
        cdef Py_ssize_t i, best = 0
        for i in range(self.bound.shape[0]):
            if self.bound[i] > self.bound[best]:
                best = i
        return best

    cdef Py_ssize_t find_partner(self, Py_ssize_t i) noexcept nogil:
        """The best partner of cluster ``i``, whose bound becomes exact."""
        cdef Py_ssize_t j, partner = -1
        cdef double score
        for j in range(self.owner.shape[0]):
            if self.owner[j] == j and j != i:
                score = self.score(i, j)
                if partner < 0 or score > self.bound[i]:
                    partner, self.bound[i] = j, score
        return partner

    cdef void merge(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        cdef Py_ssize_t j
        self.sizes[kept] += self.sizes[gone]
        self.bound[kept], self.bound[gone] = INFINITY, -INFINITY
        for j in range(self.owner.shape[0]):
            if self.owner[j] == gone:
                self.owner[j] = kept
            elif self.owner[j] == j and j != kept:
                self.affinity[kept, j] += self.affinity[gone, j]
                self.affinity[j, kept] = self.affinity[kept, j]
                self.pull[kept, j] += self.pull[gone, j]
                self.pull[j, kept] = self.pull[kept, j]
                self.bound[j] = max(self.bound[j], self.score(kept, j))

    cdef inline double score(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        cdef double mean = self.affinity[i, j] / (self.sizes[i] * self.sizes[j])
        if self.even:
            mean *= 1 / self.sizes[i] + 1 / self.sizes[j]
        return log(mean) + self.pull[i, j]
