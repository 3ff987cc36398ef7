"""Average link between a few hundred cells of rows, swayed by the answers between them."""

import numpy as np

from libc.math cimport INFINITY, exp

from eacc._core.signals cimport poll

cdef double STRONGEST = 500  # a stronger pull would overflow, or make all scores 0


def merge_cells(
    sums,
    sizes,
    Py_ssize_t n_clusters,
    pull=None,
    bint even=False,
    bint of_distances=False,
    tuple limit=(INFINITY, 0),
):
    """Merge the best two clusters until ``n_clusters`` remain; return the cluster of each cell.

    ``sums`` holds the positive affinity, or distance, summed over the pairs of rows between two
    cells. A merge scores the log of the mean affinity, or minus that of the mean distance, plus
    the whole pull. Equation 3 takes the mean of both, under which an answer counts for less and
    less as the clusters grow. With ``even``, small clusters merge sooner, by the factor that
    Ward's method uses. ``pull`` is a list of cells and the symmetric matrix between them. ``limit``
    is a size, and what a merge loses for each further such size that it takes.
    """
    pulled, matrix = ([], np.zeros((0, 0))) if pull is None else pull
    cdef Merger clusters = Merger(sums, sizes, pulled, matrix, even, of_distances)
    clusters.largest, clusters.penalty = limit
    cdef Py_ssize_t work = 0
    with nogil:
        while clusters.count > n_clusters:
            clusters.merge_best()
            poll(&work, 20 * clusters.count)
    return np.unique(clusters.owner, return_inverse=True)[1]


cdef class Merger:
    """A cluster is named after one of its cells, the one that is its own ``owner``."""

    cdef float[:, ::1] sums, pull
    cdef double[::1] sizes, inverses  # of the sizes
    cdef double[::1] bound  # at least the cluster's best score with any other
    cdef Py_ssize_t[::1] owner
    cdef Py_ssize_t[::1] slot  # the cluster's row of `pull`, or -1
    cdef Py_ssize_t[::1] live  # the first `count` are the clusters
    cdef Py_ssize_t count
    cdef bint even, of_distances
    cdef double largest, penalty

    def __init__(self, sums, sizes, pulled, pull, bint even, bint of_distances):
        self.count = len(sizes)
        self.sums = np.array(sums, dtype=np.float32, order="C")
        self.pull = np.array(pull, dtype=np.float32, order="C")
        self.sizes = np.array(sizes, dtype=np.float64)
        self.inverses = np.reciprocal(self.sizes)
        self.bound = np.full(self.count, np.inf)
        self.owner = np.arange(self.count, dtype=np.intp)
        self.live = np.arange(self.count, dtype=np.intp)
        slot = np.full(self.count, -1, dtype=np.intp)
        slot[pulled] = np.arange(len(pulled))
        self.slot, self.even, self.of_distances = slot, even, of_distances

    cdef void merge_best(self) noexcept nogil:
        """Tighten the highest bound until it is met."""
        cdef Py_ssize_t first = self.highest_bound(), second = self.find_partner(first)
        cdef Py_ssize_t rival = self.highest_bound()
        while rival != first:
            first = rival
            second = self.find_partner(first)
            rival = self.highest_bound()
        if self.slot[first] < 0:
            first, second = second, first
        self.merge(first, second)

    cdef Py_ssize_t highest_bound(self) noexcept nogil:
        cdef Py_ssize_t place, best = self.live[0]
        cdef double highest = self.bound[best]
        for place in range(self.count):
            if self.bound[self.live[place]] > highest:
                best = self.live[place]
                highest = self.bound[best]
        return best

    cdef Py_ssize_t find_partner(self, Py_ssize_t i) noexcept nogil:
        """The best partner of cluster ``i``, whose bound becomes exact."""
        cdef Py_ssize_t place, j, partner = -1
        cdef double score, best = -1
        for place in range(self.count):
            j = self.live[place]
            score = self.score(i, j, best)
            if score > best and j != i:
                partner, best = j, score
        self.bound[i] = best
        return partner

    cdef void merge(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        """``kept`` has a pull if ``gone`` has."""
        cdef Py_ssize_t place, j, count = 0, a = self.slot[kept], b = self.slot[gone]
        self.sizes[kept] += self.sizes[gone]
        self.inverses[kept] = 1 / self.sizes[kept]
        self.bound[kept] = INFINITY
        for j in range(self.owner.shape[0]):
            if self.owner[j] == gone:
                self.owner[j] = kept
        for place in range(self.count):
            j = self.live[place]
            self.live[count] = j
            count += j != gone
            if j == kept or j == gone:
                continue
            self.sums[kept, j] += self.sums[gone, j]
            self.sums[j, kept] = self.sums[kept, j]
            if b >= 0 and self.slot[j] >= 0:
                self.pull[a, self.slot[j]] += self.pull[b, self.slot[j]]
                self.pull[self.slot[j], a] = self.pull[a, self.slot[j]]
            self.bound[j] = max(self.bound[j], self.score(kept, j, self.bound[j]))
        self.count = count

    cdef inline double score(self, Py_ssize_t i, Py_ssize_t j, double to_beat) noexcept nogil:
        """The exponential of a merge's score. It is exact only if it is above ``to_beat``."""
        cdef double pull = 0, mean = self.sums[i, j] * self.inverses[i] * self.inverses[j]
        if self.of_distances:
            mean = 1 / mean
        elif self.even:
            mean *= self.inverses[i] + self.inverses[j]
        if self.slot[i] >= 0 and self.slot[j] >= 0:
            pull = self.pull[self.slot[i], self.slot[j]]
        if self.sizes[i] + self.sizes[j] > self.largest:
            pull -= self.penalty * ((self.sizes[i] + self.sizes[j]) / self.largest - 1)
        if pull == 0 or pull < 0 and mean <= to_beat:
            return mean
        return mean * exp(min(max(pull, -STRONGEST), STRONGEST))
