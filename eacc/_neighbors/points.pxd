from libc.stdint cimport int32_t, int64_t, uint64_t


cdef class Points:
    cdef readonly Py_ssize_t n, d
    cdef readonly int exponent
    cdef readonly object values
    cdef readonly double rounding  # of distances that skip the divisions of `DensePoints`
    cdef Py_ssize_t n_keys

    cdef void measure(
        self, Py_ssize_t point, Points others, const int32_t *which, Py_ssize_t n, double *lengths
    ) noexcept nogil
    cdef bint surely_beyond(self, Py_ssize_t a, Py_ssize_t b, double length) noexcept nogil
    cdef uint64_t key(self, Py_ssize_t point, Py_ssize_t depth) noexcept nogil


cdef class DensePoints(Points):
    cdef const char *start
    cdef bint single, divided
    cdef readonly bint plain             # whether `values` are the coordinates as they stand
    cdef double scale
    cdef const Py_ssize_t[::1] rows      # of `values`, for each point; None if all are in order
    cdef const double[:, ::1] divisors   # of each row of `values`

    cdef inline Py_ssize_t row(self, Py_ssize_t point) noexcept nogil:
        return point if self.rows is None else self.rows[point]

    cdef inline const void *stored(self, Py_ssize_t point) noexcept nogil:
        """A point's values: floats if ``single``, and else doubles."""
        return self.start + self.row(point) * self.d * (4 if self.single else 8)

    cdef inline double factor(self, Py_ssize_t point) noexcept nogil:
        """What turns a point's values into its coordinates, to within `rounding`."""
        if not self.divided:
            return self.scale
        return self.scale / (self.divisors[self.row(point), 0] * self.divisors[self.row(point), 1])

    cdef void read(
        self, Py_ssize_t point, Py_ssize_t axis, Py_ssize_t count, double scale, double *out
    ) noexcept nogil


cdef class SparsePoints(Points):
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] columns
    cdef const double[::1] entries
