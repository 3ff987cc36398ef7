"""Giving each point its nearest start along a graph: Dijkstra's search from many sources.

The queue has a bucket for each value of a distance's leading bits, so it needs no scale. A bucket
is not sorted. A point whose distance falls after its turn is queued again, so paths are exact.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from eacc._core.signals cimport poll
from eacc._core.simd.isa cimport prefetch
from eacc._ensemble.graph.edges cimport Edges

cdef enum:
    SHIFT = 20  # leaves a float's exponent and three more bits: eight buckets to a doubling
    N_BUCKETS = 1 << (31 - SHIFT)

cdef struct Link:  # in a ring: a bucket and the points that wait in it, or a point alone
    int32_t before
    int32_t after


def grow(Edges edges, const Py_ssize_t[::1] starts, Py_ssize_t largest):
    """Return each point's cluster, and each cluster's start.

    A cluster stops growing at ``largest`` points. The first point that none has reached then starts
    another, and so on until all are labelled.
    """
    cdef Expansion search = Expansion(edges, largest)
    cdef Py_ssize_t i
    with nogil:
        for i in range(starts.shape[0]):
            search.start_cluster(starts[i])
        search.run()
        search.cover()
    return np.asarray(search.labels), np.asarray(search.starts)[: search.n_clusters]


def grow_the_rest(Edges edges, const int32_t[:] labels, Py_ssize_t n_clusters, Py_ssize_t largest):
    """The labels, with further clusters for the points that have -1."""
    cdef Expansion search = Expansion(edges, largest)
    cdef Py_ssize_t i
    search.n_clusters = n_clusters
    with nogil:
        for i in range(edges.n_points):
            if labels[i] >= 0:
                search.labels[i], search.distances[i] = labels[i], 0
        search.cover()
    return np.asarray(search.labels)


@cython.final
cdef class Expansion:
    cdef Edges edges
    cdef Py_ssize_t largest, n_clusters, n_waiting, work
    cdef float[::1] distances
    cdef int32_t[::1] labels
    cdef Link[::1] links          # of the points, and then of the buckets
    cdef Py_ssize_t[::1] starts   # of each cluster
    cdef int32_t[::1] sizes       # of each cluster, at its label + 1
    cdef int32_t[::1] shorter     # the edges of one point that give a shorter path

    def __init__(self, Edges edges, Py_ssize_t largest):
        cdef Py_ssize_t i, n = edges.n_points
        self.edges, self.largest = edges, largest
        self.distances = np.empty(n, dtype=np.float32)
        self.labels = np.empty(n, dtype=np.int32)
        self.links = np.empty(n + N_BUCKETS, dtype=[("before", np.int32), ("after", np.int32)])
        self.starts = np.empty(n, dtype=np.intp)
        self.sizes = np.zeros(n + 1, dtype=np.int32)
        self.shorter = np.empty(edges.most_edges + 1, dtype=np.int32)
        with nogil:
            for i in range(n):
                self.distances[i], self.labels[i] = INFINITY, -1
            for i in range(n + N_BUCKETS):
                self.links[i] = Link(i, i)

    cdef void start_cluster(self, Py_ssize_t point) noexcept nogil:
        self.starts[self.n_clusters] = point
        self.claim(point, self.n_clusters, 0)
        self.n_clusters += 1

    cdef int cover(self) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(self.edges.n_points):
            if self.labels[i] < 0:
                self.start_cluster(i)
                self.run()
        return 0

    cdef int run(self) except -1 nogil:
        cdef Link *links = &self.links[0]
        cdef int32_t point, following, bucket = self.edges.n_points
        while self.n_waiting:
            while links[bucket].after == bucket:
                bucket += 1
            point = links[bucket].after
            unlink(links, point)
            links[point] = Link(point, point)
            self.n_waiting -= 1
            following = min(links[bucket].after, self.edges.n_points)
            prefetch(&self.edges.ends[self.edges.starts[following]])
            prefetch(&self.edges.lengths[self.edges.starts[following]])
            poll(&self.work, self.expand(point))
        return 0

    cdef inline Py_ssize_t expand(self, int32_t point) noexcept nogil:
        """Claim the neighbours to which the point gives a shorter path. Returns the steps taken."""
        cdef Py_ssize_t first = self.edges.starts[point]
        cdef Py_ssize_t i, count = 0, n_edges = self.edges.starts[point + 1] - first
        cdef const int32_t *ends = &self.edges.ends[first]
        cdef const float *lengths = &self.edges.lengths[first]
        cdef const float *distances = &self.distances[0]
        cdef int32_t *shorter = &self.shorter[0]
        cdef int32_t label = self.labels[point]
        cdef float distance = distances[point]
        for i in range(n_edges):  # unpredictable, so no branch on it
            shorter[count] = i
            count += distance + lengths[i] < distances[ends[i]]
        for i in range(min(count, self.largest - self.sizes[label + 1])):
            self.claim(ends[shorter[i]], label, distance + lengths[shorter[i]])
        return 8 + n_edges

    cdef inline void claim(self, int32_t point, int32_t label, float distance) noexcept nogil:
        """Give the point to a cluster, and move it to the back of its distance's bucket."""
        cdef Link *links = &self.links[0]
        cdef uint32_t bits
        cdef int32_t bucket
        self.sizes[self.labels[point] + 1] -= 1
        self.sizes[label + 1] += 1
        self.labels[point], self.distances[point] = label, distance

        memcpy(&bits, &distance, sizeof(bits))
        bucket = self.edges.n_points + (bits >> SHIFT)
        self.n_waiting += links[point].after == point
        unlink(links, point)
        links[point] = Link(links[bucket].before, bucket)
        links[links[bucket].before].after = point
        links[bucket].before = point


cdef inline void unlink(Link *links, int32_t point) noexcept nogil:
    cdef Link link = links[point]
    links[link.before].after, links[link.after].before = link.after, link.before
