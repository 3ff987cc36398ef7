"""Lists of merges, and the linkage matrix that they make.

A merge names any one item of each of its two clusters. The merges are therefore the edges of a
spanning tree, and may be found in one order and sorted by height afterwards.
"""

import numpy as np

cimport cython

from eacc._core.structures.union_find cimport find_root


@cython.final
cdef class Merges:
    """Room for a kernel to record the merges of ``n_items``, each with a height or similarity."""

    def __init__(self, Py_ssize_t n_items):
        self.pairs = np.empty((n_items, 2), dtype=np.intp)
        self.values = np.empty(n_items)

    cdef tuple arrays(self):
        return self.pairs.base[:self.count], self.values.base[:self.count]


def linkage_matrix(const Py_ssize_t[:, :] pairs, const double[:] heights):
    """SciPy's form of a whole, sorted list of merges. A height below 0 is reported as 0."""
    cdef Py_ssize_t n_items = pairs.shape[0] + 1, i, a, b
    cdef Py_ssize_t[::1] parent = np.arange(2 * n_items - 1, dtype=np.intp)
    cdef double[::1] sizes = np.ones(2 * n_items - 1)
    cdef double[:, ::1] Z = np.empty((n_items - 1, 4))
    for i in range(n_items - 1):
        a, b = find_root(&parent[0], pairs[i, 0]), find_root(&parent[0], pairs[i, 1])
        parent[a] = parent[b] = n_items + i
        sizes[n_items + i] = sizes[a] + sizes[b]
        Z[i, 0], Z[i, 1] = min(a, b), max(a, b)
        Z[i, 2], Z[i, 3] = heights[i] if heights[i] > 0 else 0, sizes[n_items + i]
    return np.asarray(Z)


def sum_up(const Py_ssize_t[:, ::1] children, own):
    """For each leaf and then each merge, the sum of ``own`` over itself and all that is in it."""
    cdef double[::1] sums = np.array(own, dtype=np.float64)
    cdef Py_ssize_t n_leaves = sums.shape[0] - children.shape[0], i
    for i in range(children.shape[0]):
        sums[n_leaves + i] += sums[children[i, 0]] + sums[children[i, 1]]
    return sums.base
