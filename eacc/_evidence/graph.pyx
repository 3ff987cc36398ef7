"""One view for the kernels of a square matrix, be it sparse or dense, of counts or of floats."""

import numpy as np
from scipy import sparse

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uintptr_t


@cython.final
cdef class Graph:
    """A read-only matrix in CSR arrays. The rows of a dense one share one list of ``columns``."""

    def __init__(self, starts, columns, values):
        self.starts = np.require(starts, np.int64, "CA")
        self.columns = np.require(columns, np.int32, "CA")
        self.values = np.require(values, None, "CA")
        self.size = len(starts) - 1
        self.dense = len(columns) != len(values)
        self._starts = <const int64_t *><uintptr_t>self.starts.ctypes.data
        self._columns = <const int32_t *><uintptr_t>self.columns.ctypes.data
        self._values = <const uint8_t *><uintptr_t>self.values.ctypes.data
        self._width = self.values.itemsize

    @staticmethod
    def of(matrix):
        """View a CSR matrix or a square array. Its type is float64 or a narrower unsigned one."""
        if sparse.issparse(matrix):
            return Graph(matrix.indptr, matrix.indices, matrix.data)
        size = len(matrix)
        return Graph(np.arange(size + 1) * size, np.arange(size), matrix.reshape(-1))

    def diagonal(self):
        """The entries of the diagonal as floats, 0 where absent."""
        cdef double[::1] result = np.zeros(self.size)
        cdef Py_ssize_t node, k
        cdef Row row
        for node in range(self.size):
            row = self.row(node)
            for k in range(node if self.dense else 0, row.length):
                if row.columns[k] == node:
                    result[node] = value_at(row, k)
                    break
        return np.asarray(result)

    def to_csr(self):
        """The same matrix for SciPy."""
        shape = self.size, self.size
        if self.dense:
            return sparse.csr_array(self.values.reshape(shape))
        return sparse.csr_array((self.values, self.columns, self.starts), shape=shape)
