"""The propagation of must-links by Klein, Kamvar and Manning (2002)."""

import numpy as np

from libc.math cimport INFINITY

from eacc._core.signals cimport poll
from eacc._hierarchy.condensed cimport position, row_base


def propagate(double[::1] distances, Py_ssize_t n, const Py_ssize_t[::1] hubs):
    """Shorten each distance to the shortest path whose inner items are all ``hubs``.

    The hubs are the must-link groups, each contracted to one item. For g of them this is
    O(g * n**2) at worst. But a path need only enter the hubs where no other hub leads sooner,
    and an item has few such entrances.
    """
    cdef Py_ssize_t g = hubs.shape[0], hub, other, i, base, n_paths, work = 0
    cdef double[:, ::1] between = np.zeros((g, g))
    cdef double[:, ::1] from_hub = np.empty((g, n))
    cdef double[::1] direct = np.empty(g), to_hub = np.empty(g)
    with nogil:
        for hub in range(g):
            for other in range(hub):
                between[hub, other] = distances[position(n, hubs[hub], hubs[other])]
                between[other, hub] = between[hub, other]
        for hub in range(g):  # Floyd and Warshall
            for other in range(g):
                if other != hub:
                    relax(&between[other, 0], between[other, hub], &between[hub, 0], g)
            poll(&work, g * g)

        # Last to first, because an item's row needs the paths from the hubs to all later items.
        for i in range(n - 1, -1, -1):
            for hub in range(g):
                direct[hub] = 0 if hubs[hub] == i else distances[position(n, i, hubs[hub])]
                to_hub[hub] = INFINITY
            n_paths = 0
            for hub in range(g):
                if direct[hub] < to_hub[hub]:
                    relax(&to_hub[0], direct[hub], &between[hub, 0], g)
                    n_paths += 1
                else:
                    direct[hub] = INFINITY
            base = row_base(n, i)
            for hub in range(g):
                from_hub[hub, i] = to_hub[hub]
                if direct[hub] == to_hub[hub] and i + 1 < n:
                    relax(&distances[base + i + 1], direct[hub], &from_hub[hub, i + 1], n - i - 1)
            poll(&work, n_paths * n)


cdef inline void relax(
    double *lengths, double step, const double *onward, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        lengths[j] = min(lengths[j], step + onward[j])
