"""A neighbour graph with each edge in both directions."""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from eacc._core.signals cimport poll


@cython.final
cdef class Edges:
    """The edges of point ``i`` are ``starts[i]`` to ``starts[i + 1]`` of `ends` and `lengths`.

    Point ``i`` of the neighbour lists is renumbered ``rank[i]``. Lengths are scaled so that no
    path overflows, and no path takes an edge of infinite length.
    """

    def __init__(
        self, const int32_t[:, ::1] indices, const float[:, ::1] lengths, const int32_t[::1] rank
    ):
        cdef Py_ssize_t n = indices.shape[0], k = indices.shape[1], i, j, other, work = 0
        cdef unsigned char[:, ::1] one_way = np.empty((n, k), dtype=np.uint8)
        cdef int64_t[::1] cursor = np.full(n, k, dtype=np.int64)
        longest = np.max(lengths, initial=0, where=np.isfinite(lengths))
        cdef double scale = 2.0 ** (90 - int(np.frexp(longest)[1]))
        with nogil:
            for i in range(n):
                for j in range(k):
                    other = indices[i, j]
                    one_way[i, j] = not holds(&indices[other, 0], k, i)
                    cursor[rank[other]] += one_way[i, j]
                poll(&work, k * k)

        starts = np.append(0, np.cumsum(cursor))
        self.n_points, self.starts, self.most_edges = n, starts, np.max(cursor)
        self.ends = np.empty(starts[n] + 1, dtype=np.int32)
        self.lengths = np.empty(starts[n] + 1, dtype=np.float32)
        cursor = starts + k
        with nogil:
            for i in range(n):
                for j in range(k):
                    other = rank[indices[i, j]]
                    self.ends[self.starts[rank[i]] + j] = other
                    self.lengths[self.starts[rank[i]] + j] = <float>(scale * lengths[i, j])
                    if one_way[i, j]:
                        self.ends[cursor[other]] = rank[i]
                        self.lengths[cursor[other]] = <float>(scale * lengths[i, j])
                        cursor[other] += 1
                poll(&work, k * k)


def local_lengths(const int32_t[:, ::1] indices, const float[:, ::1] lengths):
    """Each length in units of its ends' radii, over the root of their neighbourhoods' overlap.

    In many dimensions a few hubs are near to everything, and paths through them leave their class.
    """
    cdef Py_ssize_t n = indices.shape[0], k = indices.shape[1], i, j, m, other, shared, work = 0
    cdef float[:, ::1] result = np.empty((n, k), dtype=np.float32)
    cdef int32_t[::1] near_to = np.full(n, -1, dtype=np.int32)
    cdef double radius, unit
    with nogil:
        for i in range(n if k else 0):
            near_to[i], radius = i, lengths[i, k - 1]
            for j in range(k):
                near_to[indices[i, j]] = i
            for j in range(k):
                other, shared = indices[i, j], 1
                for m in range(k):
                    shared += near_to[indices[other, m]] == i
                unit = sqrt(radius * lengths[other, k - 1]) or radius or 1
                result[i, j] = <float>min(lengths[i, j] / unit * sqrt((k + 1.0) / shared), 1e30)
            poll(&work, k * k)
    return np.asarray(result)


cdef inline bint holds(const int32_t *points, Py_ssize_t k, int32_t point) noexcept nogil:
    cdef Py_ssize_t j
    cdef int found = 0
    for j in range(k):
        found |= points[j] == point
    return found
