"""The strongest edges of each node of a graph."""

import numpy as np
from scipy import sparse

from libc.stdint cimport int32_t, int64_t

from eacc._core.signals cimport poll
from eacc._core.structures.mixing cimport mix
from eacc._core.structures.selection cimport select
from eacc._evidence.graph cimport Graph, Row, value_at

cdef double JITTER = 2.0 ** -94  # times a 64-bit hash, it changes only the order of equal values


def strongest_edges(Graph graph, Py_ssize_t count):
    """A CSR array with the ``count`` largest positive entries of each row, the diagonal aside.

    A hash breaks ties. Position would not do: all rows would pick the same few columns.
    """
    cdef Py_ssize_t size = graph.size, node, k, length, end = 0, work = 0
    cdef int64_t[::1] starts = np.zeros(size + 1, dtype=np.int64)
    cdef int32_t[::1] columns = np.empty(size * count, dtype=np.int32)
    cdef double[::1] values = np.empty(size * count)
    cdef double[::1] keys = np.empty(size)
    cdef Py_ssize_t[::1] entries = np.empty(size, dtype=np.intp)
    cdef double value
    cdef Row row
    with nogil:
        for node in range(size):
            row, length = graph.row(node), 0
            for k in range(row.length):
                value = value_at(row, k)
                if value > 0 and row.columns[k] != node:
                    keys[length] = -value * (1 + JITTER * mix(node * size + row.columns[k]))
                    entries[length] = k
                    length += 1
            select(&keys[0], &entries[0], length, count)
            for k in range(min(length, count)):
                columns[end], values[end] = row.columns[entries[k]], value_at(row, entries[k])
                end += 1
            starts[node + 1] = end
            poll(&work, row.length)
    return sparse.csr_array((values.base[:end], columns.base[:end], starts.base), (size, size))
