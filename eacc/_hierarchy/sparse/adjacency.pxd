cimport cython
from libc.stdint cimport int32_t, int64_t

from eacc._evidence.graph cimport Graph


cdef struct Part:
    int32_t cluster
    double size

cdef struct Total:
    double sum
    int64_t visit

cdef struct Summary:  # in one allocation, followed by `length` sums and then `length` parts
    Summary *next
    Py_ssize_t length


@cython.final
cdef class Adjacency:
    cdef Graph graph
    cdef Py_ssize_t n_clusters
    cdef const Py_ssize_t[::1] starts, nodes
    cdef Part[::1] parts
    cdef double[::1] sizes          # weight of each cluster; 0 once it is merged away

    cdef int32_t[::1] member        # one part of each cluster
    cdef int32_t[::1] next_member   # rings of the parts in a cluster
    cdef int32_t[::1] unread        # one part of each cluster that no summary covers, or -1
    cdef int32_t[::1] next_unread   # rings of those
    cdef Summary **summaries

    # What the last `gather` found.
    cdef int32_t[::1] neighbours
    cdef double[::1] sums
    cdef Py_ssize_t n_neighbours, n_steps
    cdef Total[::1] totals
    cdef int64_t visit

    cdef inline bint is_neighbour(self, Py_ssize_t cluster) noexcept nogil:
        """Whether the last `gather` started from this cluster or reached it."""
        return self.totals[cluster].visit == self.visit

    cdef int gather(self, Py_ssize_t cluster) except -1 nogil
    cdef Py_ssize_t merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil

    cdef Py_ssize_t _read_graph(self, Py_ssize_t part) noexcept nogil
    cdef Py_ssize_t _read_summaries(self, Py_ssize_t cluster) noexcept nogil
    cdef int _summarise(self, Py_ssize_t cluster) except -1 nogil
    cdef void _forget(self, Py_ssize_t cluster) noexcept nogil
