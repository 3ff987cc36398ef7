"""Agglomeration on a condensed matrix in O(n**2) time.

This is the generic algorithm of Müllner (2011): a priority queue holds a lower bound on each
cluster's distance to the later ones, and a row is searched again only when its bound comes first
and is stale. That is the faster way, but cubic where many rows keep losing their nearest
neighbour, so nearest-neighbour chains finish the job once the searches pass a budget.
"""

import numpy as np

from eacc._core.simd.cpu import instruction_set

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memmove

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.simd.isa cimport prefetch
from eacc._core.signals cimport poll
from eacc._hierarchy.dense.condensed cimport row_base
from eacc._core.structures.heap cimport Heap, Heaps, discard, put
from eacc._core.simd.distance_loops cimport first_minimum
from eacc._hierarchy.merges cimport Merges

cdef enum:
    AHEAD = 24  # how many clusters ahead a walk down a column is prefetched

cdef enum Method:
    AVERAGE
    COMPLETE
    SINGLE

METHODS = {"average": AVERAGE, "complete": COMPLETE, "single": SINGLE}

cdef struct Update:
    Method method
    double weight_a, weight_b

cdef struct Neighbour:
    Py_ssize_t cluster
    double distance


def agglomerate(
    double[::1] distances, sizes, ConstrainedSets sets, method, double ceiling, double budget=2
):
    """Make the allowed merges below the ``ceiling``, destroying ``distances``.

    ``budget`` is in units of n**2 entries searched. Returns pairs and heights, unsorted.
    """
    cdef Clusters clusters = Clusters(distances, sizes, sets, METHODS[method])
    if clusters.n > 1:
        with nogil:
            if not clusters.merge_by_queue(ceiling, budget * clusters.n * clusters.n):
                clusters.merge_by_chains(ceiling)
    return clusters.merges.arrays()


cdef inline double combine(Update update, double to_a, double to_b) noexcept nogil:
    """The merged distance. Both algorithms rely on its being no less than the nearer one."""
    cdef double nearer = min(to_a, to_b), farther = max(to_a, to_b)
    if update.method == AVERAGE:
        return max(nearer, update.weight_a * to_a + update.weight_b * to_b)
    return farther if update.method == COMPLETE else nearer


@cython.final
cdef class Clusters:
    """The live clusters and their distances. A merged cluster takes the higher number."""

    cdef double[::1] distances, sizes
    cdef ConstrainedSets sets
    cdef Method method
    cdef Py_ssize_t n, n_live, work
    cdef Py_ssize_t[::1] live, bases  # the live clusters in rising order, and their `row_base`
    cdef Neighbour[::1] candidates    # for each cluster, a later one and the bound in the queue
    cdef Py_ssize_t[::1] chain
    cdef Heaps memory
    cdef Merges merges
    cdef int isa

    def __init__(self, double[::1] distances, sizes, ConstrainedSets sets, Method method):
        self.distances, self.sizes, self.method = distances, np.array(sizes, np.float64), method
        self.n = self.n_live = len(sizes)
        self.live = np.arange(self.n, dtype=np.intp)
        self.bases = np.array([row_base(self.n, i) for i in range(self.n)], dtype=np.intp)
        self.candidates = np.zeros(self.n, dtype=[("cluster", np.intp), ("distance", np.float64)])
        self.chain = np.empty(self.n, dtype=np.intp)
        self.memory, self.merges = Heaps(self.n, [self.n]), Merges(self.n)
        self.sets, self.isa = sets, instruction_set()

    cdef int merge_by_queue(self, double ceiling, double budget) except -1 nogil:
        """Returns whether it finished within the budget."""
        cdef Heap *queue = self.memory.heaps
        cdef Py_ssize_t a, b, place
        cdef bint fresh
        cdef Neighbour best
        for a in range(self.n - 1):
            b = a + 1
            b += first_minimum(self.isa, &self.distances[self.bases[a] + b], self.n - b)
            best = Neighbour(b, self.distances[self.bases[a] + b])
            if not self.sets.may_join(a, b):
                best = self.nearest_later(a, Neighbour(b, INFINITY))
            self.offer(a, best)
            poll(&self.work, self.n - a)

        while queue.length and queue.entries[0].key < ceiling:
            a = queue.entries[0].item
            best, place = self.candidates[a], self.place_of(a)
            b = best.cluster
            fresh = self.sizes[b] and self.distances[self.bases[place] + b] <= best.distance
            if fresh and self.sets.may_join(a, b):
                discard(queue, a)
                self.merge(a, b, best.distance)
            else:
                budget -= self.n_live - place
                if budget < 0:
                    return False
                self.offer(a, self.nearest_later(place, Neighbour(b, INFINITY)))
            poll(&self.work, self.n_live)
        return True

    cdef int merge_by_chains(self, double ceiling) except -1 nogil:
        """Follow nearest neighbours until two are each other's, and merge those."""
        cdef Py_ssize_t length = 0, a, b, place
        cdef Neighbour best
        while self.n_live > 1:
            if length == 0:
                self.chain[0], length = self.live[0], 1
            a = self.chain[length - 1]
            place = self.place_of(a)
            best = Neighbour(-1, ceiling)
            if length > 1:
                b = self.chain[length - 2]
                best = Neighbour(b, self.distances[row_base(self.n, min(a, b)) + max(a, b)])
            best = self.nearest_later(place, self.nearest_earlier(place, best))
            if best.cluster < 0:
                self.remove(place)
                length = 0
            elif length > 1 and best.cluster == b:
                self.merge(min(a, b), max(a, b), best.distance)
                length -= 2
            else:
                self.chain[length] = best.cluster
                length += 1
            poll(&self.work, 2 * self.n_live)
        return 0

    cdef void merge(self, Py_ssize_t a, Py_ssize_t b, double height) noexcept nogil:
        """Merge ``a`` into ``b > a``, and keep the queue's bounds true."""
        cdef double size = self.sizes[a] + self.sizes[b], merged
        cdef Update update = Update(self.method, self.sizes[a] / size, self.sizes[b] / size)
        cdef Py_ssize_t place_a = self.place_of(a), place_b = self.place_of(b), k, other
        cdef Py_ssize_t base_a = self.bases[place_a], base_b = self.bases[place_b]
        cdef const Py_ssize_t *live = &self.live[0]
        cdef const Py_ssize_t *bases = &self.bases[0]
        cdef double *D = &self.distances[0]
        cdef Neighbour best = Neighbour(a, INFINITY)
        self.sets.try_join(a, b)

        # Before a: two columns. The bounds of these rows still hold.
        for k in range(place_a):
            if k + AHEAD < place_a:
                prefetch(&D[bases[k + AHEAD] + a])
                prefetch(&D[bases[k + AHEAD] + b])
            D[bases[k] + b] = combine(update, D[bases[k] + a], D[bases[k] + b])
            if self.candidates[live[k]].cluster == a:
                self.candidates[live[k]].cluster = b
        # Between them: a row and a column.
        for k in range(place_a + 1, place_b):
            if k + AHEAD < place_b:
                prefetch(&D[bases[k + AHEAD] + b])
            other = live[k]
            merged = D[bases[k] + b] = combine(update, D[base_a + other], D[bases[k] + b])
            if merged < self.candidates[other].distance and self.sets.may_join(b, other):
                self.offer(other, Neighbour(b, merged))
        # After b: two rows.
        for k in range(place_b + 1, self.n_live):
            other = live[k]
            merged = D[base_b + other] = combine(update, D[base_a + other], D[base_b + other])
            if merged < best.distance and self.sets.may_join(b, other):
                best = Neighbour(other, merged)
        self.offer(b, best)

        self.sizes[a], self.sizes[b] = 0, size
        self.remove(place_a)
        self.merges.add(a, b, height)

    cdef inline void offer(self, Py_ssize_t cluster, Neighbour candidate) noexcept nogil:
        self.candidates[cluster] = candidate
        put(self.memory.heaps, cluster, candidate.distance, cluster)

    cdef Neighbour nearest_later(self, Py_ssize_t place, Neighbour best) noexcept nogil:
        cdef Py_ssize_t k, base = self.bases[place]
        for k in range(place + 1, self.n_live):
            if self.distances[base + self.live[k]] < best.distance:
                if self.sets.may_join(self.live[place], self.live[k]):
                    best = Neighbour(self.live[k], self.distances[base + self.live[k]])
        return best

    cdef Neighbour nearest_earlier(self, Py_ssize_t place, Neighbour best) noexcept nogil:
        cdef Py_ssize_t k, cluster = self.live[place]
        for k in range(place):
            if k + AHEAD < place:
                prefetch(&self.distances[self.bases[k + AHEAD] + cluster])
            if self.distances[self.bases[k] + cluster] < best.distance:
                if self.sets.may_join(cluster, self.live[k]):
                    best = Neighbour(self.live[k], self.distances[self.bases[k] + cluster])
        return best

    cdef Py_ssize_t place_of(self, Py_ssize_t cluster) noexcept nogil:
        """Where a live cluster stands in ``live``."""
        cdef Py_ssize_t low = 0, high = self.n_live - 1, middle
        while low < high:
            middle = (low + high) // 2
            if self.live[middle] < cluster:
                low = middle + 1
            else:
                high = middle
        return low

    cdef void remove(self, Py_ssize_t place) noexcept nogil:
        self.n_live -= 1
        cdef size_t n_bytes = (self.n_live - place) * sizeof(Py_ssize_t)
        memmove(&self.live[place], &self.live[place] + 1, n_bytes)
        memmove(&self.bases[place], &self.bases[place] + 1, n_bytes)
