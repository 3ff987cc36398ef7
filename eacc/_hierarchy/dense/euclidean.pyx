"""Condensed Euclidean distances: SciPy's sums in SciPy's order, for many pairs at a time."""

import numpy as np

from eacc._core.simd.cpu import instruction_set

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy

from eacc._hierarchy.dense.condensed cimport row_base
from eacc._core.simd.distance_loops cimport leaf_distances

cdef enum:
    LEAF = 32  # rows that `leaf_distances` takes at once


def euclidean_distances(X):
    """The same as ``pdist(X)``, several times faster, and open to Ctrl-C."""
    cdef Py_ssize_t n = len(X), n_columns = X.shape[1], band, leaf, i, first, last
    padded = np.pad(X, ((0, (LEAF - n % LEAF) % LEAF), (0, 0))).reshape(-1, LEAF, n_columns)
    cdef const double[:, :, ::1] leaves = np.ascontiguousarray(padded.transpose(0, 2, 1))
    cdef double[::1] distances = np.empty(n * (n - 1) // 2)
    cdef double[::1] zeros = np.zeros(LEAF), squares = np.empty(LEAF)
    cdef int isa = instruction_set()
    for band in range(leaves.shape[0]):
        with nogil:
            for leaf in range(band, leaves.shape[0]):
                last = min((leaf + 1) * LEAF, n)
                for i in range(band * LEAF, min((band + 1) * LEAF, last - 1)):
                    first = max(leaf * LEAF, i + 1)
                    leaf_distances(
                        isa, &leaves[band, 0, i % LEAF], LEAF, &leaves[leaf, 0, 0], n_columns,
                        &zeros[0], &squares[0],
                    )
                    memcpy(
                        &distances[row_base(n, i) + first], &squares[first % LEAF],
                        (last - first) * sizeof(double),
                    )
        first, last = band * LEAF, min((band + 1) * LEAF, n - 1)
        rows = distances.base[row_base(n, first) + first + 1:row_base(n, last) + last + 1]
        np.sqrt(rows, out=rows)
        PyErr_CheckSignals()
    return distances.base
