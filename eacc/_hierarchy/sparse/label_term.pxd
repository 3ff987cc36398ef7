cimport cython
from libc.stdint cimport int32_t

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._hierarchy.sparse.adjacency cimport Adjacency
from eacc._core.structures.heap cimport Heaps


cdef struct Partner:
    Py_ssize_t cluster
    double similarity


@cython.final
cdef class LabelTerm:
    cdef double penalty
    cdef Adjacency adjacency
    cdef ConstrainedSets sets
    cdef double[::1] labelled       # rows in each cluster

    # Each cluster's histogram is a linked list of bins.
    cdef int32_t[::1] first_bin, next_bin, bin_class
    cdef double[::1] bin_count

    cdef Py_ssize_t focus           # the cluster whose histogram is spread out, or -1
    cdef double[::1] focus_counts   # by class

    cdef Heaps pools
    cdef unsigned char[::1] pooled  # the clusters that may have a partner that is not adjacent
    cdef int32_t[::1] pool          # of each cluster, or -1
    cdef double[::1] strength

    cdef void set_focus(self, Py_ssize_t cluster) noexcept nogil
    cdef double with_focus(self, Py_ssize_t other) noexcept nogil
    cdef Py_ssize_t search(self, Partner *best) noexcept nogil
    cdef void merge(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil

    cdef Py_ssize_t _search_below(self, Py_ssize_t position, Partner *best) noexcept nogil
    cdef void _join_pool(self, Py_ssize_t cluster) noexcept nogil
