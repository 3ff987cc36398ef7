cimport cython
from libc.stdint cimport int32_t


@cython.final
cdef class Balls:
    cdef const int32_t[::1] weights
    cdef readonly Py_ssize_t k, n_members
    cdef public double cost            # work so far; 1 is a coordinate in a vector loop
    cdef int32_t[::1] sizes
    cdef int32_t[::1] members
    cdef Py_ssize_t n_balls, work
    cdef double[::1] lengths           # d² of each candidate for the open ball
    cdef double[::1] keys              # scratch space
    cdef Py_ssize_t[::1] key_weights

    cdef int32_t *open(self, Py_ssize_t n) except NULL nogil
    cdef int close_around(
        self, Py_ssize_t n, const double *query, const double *points, Py_ssize_t d
    ) except -1 nogil
    cdef void close(self, Py_ssize_t n) noexcept nogil

    cdef Py_ssize_t _take(
        self, const double *row, Py_ssize_t n, Py_ssize_t step, double reach
    ) except -1 nogil
    cdef int _grow(self, Py_ssize_t n) except -1
    cdef void _commit(self, Py_ssize_t size) noexcept nogil
    cdef bint _is_ball(self, Py_ssize_t n) noexcept nogil
    cdef bint _needs_all(self, Py_ssize_t n) noexcept nogil
    cdef double _radius(self, Py_ssize_t n) noexcept nogil
