cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t


cdef struct Row:
    Py_ssize_t length
    const int32_t *columns
    const uint8_t *values
    int width  # bytes in a value: 1, 2 and 4 are counts, 8 is a double


cdef inline double value_at(Row row, Py_ssize_t k) noexcept nogil:
    if row.width == 1:
        return row.values[k]
    if row.width == 2:
        return (<const uint16_t *>row.values)[k]
    if row.width == 4:
        return (<const uint32_t *>row.values)[k]
    return (<const double *>row.values)[k]


@cython.final
cdef class Graph:
    cdef readonly Py_ssize_t size
    cdef readonly bint dense
    cdef readonly object starts, columns, values
    cdef const int64_t *_starts
    cdef const int32_t *_columns
    cdef const uint8_t *_values
    cdef int _width

    cdef inline Py_ssize_t degree(self, Py_ssize_t node) noexcept nogil:
        return self._starts[node + 1] - self._starts[node]

    cdef inline Row row(self, Py_ssize_t node) noexcept nogil:
        cdef Row row
        row.length = self.degree(node)
        row.columns = self._columns + (0 if self.dense else self._starts[node])
        row.values = self._values + self._starts[node] * self._width
        row.width = self._width
        return row
