cimport cython
from libc.stdint cimport int32_t, int64_t


@cython.final
cdef class Edges:
    cdef readonly Py_ssize_t n_points
    cdef Py_ssize_t most_edges  # of any one point
    cdef const int64_t[::1] starts
    cdef int32_t[::1] ends
    cdef float[::1] lengths
