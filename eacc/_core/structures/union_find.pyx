"""Disjoint sets as a forest of parent links."""

import numpy as np


def components(Py_ssize_t n_items, pairs):
    """The connected component of each item, numbered in order of first item."""
    cdef const Py_ssize_t[:, :] ends = np.asarray(pairs, dtype=np.intp).reshape(-1, 2)
    cdef Py_ssize_t[::1] parent = np.arange(n_items, dtype=np.intp)
    cdef Py_ssize_t i, a, b, n_found = 0
    with nogil:
        for i in range(ends.shape[0]):
            a, b = find_root(&parent[0], ends[i, 0]), find_root(&parent[0], ends[i, 1])
            parent[max(a, b)] = min(a, b)
        for i in range(n_items):  # a parent comes first, so it holds its component by now
            if parent[i] == i:
                parent[i] = n_found
                n_found += 1
            else:
                parent[i] = parent[parent[i]]
    return np.asarray(parent)
