"""Linear passes over a binary tree.

A *branch* is a leaf or a merge, numbered as in SciPy: the leaves, then the merges in order.
``children`` holds the two branches of each merge.
"""

import numpy as np


def least_up(const Py_ssize_t[:, ::1] children, own):
    """For each branch, the least of ``own`` over itself and all the branches in it."""
    cdef double[::1] least = np.array(own, dtype=np.float64)
    cdef Py_ssize_t n_leaves = children.shape[0] + 1, i
    for i in range(n_leaves - 1):
        least[n_leaves + i] = min(least[n_leaves + i], least[children[i, 0]], least[children[i, 1]])
    return least.base


def leaf_runs(const Py_ssize_t[:, ::1] children):
    """Order the leaves so that each branch is a run of them; return its start and its stop."""
    cdef Py_ssize_t n_leaves = children.shape[0] + 1, i, left, right
    cdef Py_ssize_t[::1] lengths = np.ones(2 * n_leaves - 1, dtype=np.intp)
    cdef Py_ssize_t[::1] starts = np.zeros(2 * n_leaves - 1, dtype=np.intp)
    for i in range(n_leaves - 1):
        lengths[n_leaves + i] = lengths[children[i, 0]] + lengths[children[i, 1]]
    for i in range(n_leaves - 2, -1, -1):
        left, right = children[i, 0], children[i, 1]
        starts[left] = starts[n_leaves + i]
        starts[right] = starts[left] + lengths[left]
    return starts.base, starts.base + lengths.base


def best_branches(const Py_ssize_t[:, ::1] children, const double[::1] scores):
    """The disjoint branches with the highest total score, all of them positive."""
    cdef Py_ssize_t n_leaves = children.shape[0] + 1, i
    cdef double[::1] best = np.maximum(scores, 0)
    cdef unsigned char[::1] whole = np.greater(scores, 0).view(np.uint8)
    cdef unsigned char[::1] covered = np.zeros(2 * n_leaves - 1, dtype=np.uint8)
    cdef double parted
    for i in range(n_leaves - 1):
        parted = best[children[i, 0]] + best[children[i, 1]]
        if parted > best[n_leaves + i]:
            best[n_leaves + i], whole[n_leaves + i] = parted, False
    for i in range(n_leaves - 2, -1, -1):
        if whole[n_leaves + i] or covered[n_leaves + i]:
            covered[children[i, 0]] = covered[children[i, 1]] = True
    return np.flatnonzero(whole.base > covered.base)
