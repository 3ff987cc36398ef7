cimport cython


@cython.final
cdef class Merges:
    cdef Py_ssize_t[:, ::1] pairs
    cdef double[::1] values
    cdef Py_ssize_t count

    cdef inline void add(self, Py_ssize_t a, Py_ssize_t b, double value) noexcept nogil:
        self.pairs[self.count, 0], self.pairs[self.count, 1] = a, b
        self.values[self.count] = value
        self.count += 1

    cdef tuple arrays(self)
