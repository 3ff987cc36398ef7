"""The propagation of must-links by Klein, Kamvar and Manning (2002).

The *hubs* are the must-link groups, each contracted to one item. For g of them the work is
O(g * n**2) at worst. But a path need only enter the hubs where no other hub leads sooner, and an
item has fewer such *entrances*.
"""

import numpy as np

from eacc._core.simd.cpu import instruction_set

from libc.math cimport INFINITY
from libc.string cimport memcpy

from eacc._core.signals cimport poll
from eacc._hierarchy.dense.condensed cimport position, row_base
from eacc._core.simd.distance_loops cimport relax_tile

cdef enum:
    TILE = 32  # the side of what `relax_tile` takes


def propagate(double[::1] distances, Py_ssize_t n, const Py_ssize_t[::1] hubs):
    """Shorten each distance to the shortest path whose inner items are all ``hubs``."""
    if hubs.shape[0]:
        tiles, entrances = to_hubs(distances, n, hubs, between_hubs(distances, n, hubs))
        through_hubs(distances, n, tiles, entrances)


cdef between_hubs(const double[::1] distances, Py_ssize_t n, const Py_ssize_t[::1] hubs):
    """The shortest paths between the hubs, by the algorithm of Floyd and Warshall."""
    cdef Py_ssize_t g = hubs.shape[0], hub, other, work = 0
    cdef double[:, ::1] between = np.zeros((g, g))
    with nogil:
        for hub in range(g):
            for other in range(hub):
                between[hub, other] = distances[position(n, hubs[hub], hubs[other])]
                between[other, hub] = between[hub, other]
        for hub in range(g):
            for other in range(g):
                if other != hub:
                    relax(&between[other, 0], between[other, hub], &between[hub, 0], g)
            poll(&work, g * g)
    return between


cdef tuple to_hubs(
    const double[::1] distances, Py_ssize_t n, const Py_ssize_t[::1] hubs,
    const double[:, ::1] between,
):
    """Each item's shortest path to each hub, in tiles of items, and a mask of its entrances."""
    cdef Py_ssize_t g = hubs.shape[0], hub, i, work = 0
    cdef double[:, :, ::1] tiles = np.zeros(((n + TILE - 1) // TILE, g, TILE))
    cdef unsigned char[:, ::1] entrances = np.empty((n, g), dtype=np.uint8)
    cdef double[::1] direct = np.empty(g), shortest = np.empty(g)
    with nogil:
        for i in range(n):
            for hub in range(g):
                direct[hub] = 0 if hubs[hub] == i else distances[position(n, i, hubs[hub])]
                shortest[hub] = INFINITY
            for hub in range(g):
                entrances[i, hub] = direct[hub] < shortest[hub]
                if entrances[i, hub]:
                    relax(&shortest[0], direct[hub], &between[hub, 0], g)
                    poll(&work, g)
            for hub in range(g):
                entrances[i, hub] &= direct[hub] == shortest[hub]
                tiles[i // TILE, hub, i % TILE] = shortest[hub]
    return tiles, entrances


cdef through_hubs(
    double[::1] distances, Py_ssize_t n, const double[:, :, ::1] tiles,
    const unsigned char[:, ::1] entrances,
):
    """Shorten the distances by the paths from each item's entrances to all later items.

    A whole band of rows uses each tile while that is in the cache.
    """
    cdef Py_ssize_t g = tiles.shape[1], band, tile, hub, i, row, first, last, work = 0
    cdef double[:, ::1] steps = np.empty((TILE, g))
    cdef int[:, ::1] hubs = np.empty((TILE, g), dtype=np.intc)
    cdef Py_ssize_t[::1] counts = np.empty(TILE, dtype=np.intp)
    cdef double[::1] lengths = np.zeros(TILE)
    cdef double *cells
    cdef int isa = instruction_set()
    with nogil:
        for band in range(tiles.shape[0]):
            for row in range(min(TILE, n - band * TILE)):
                counts[row] = 0
                for hub in range(g):
                    hubs[row, counts[row]], steps[row, counts[row]] = hub, tiles[band, hub, row]
                    counts[row] += entrances[band * TILE + row, hub]
            for tile in range(band, tiles.shape[0]):
                last = min((tile + 1) * TILE, n)
                for i in range(band * TILE, min((band + 1) * TILE, last - 1)):
                    row, first = i % TILE, max(tile * TILE, i + 1)
                    cells = &distances[row_base(n, i) + first]
                    memcpy(&lengths[first % TILE], cells, (last - first) * sizeof(double))
                    relax_tile(
                        isa, &lengths[0], &steps[row, 0], &hubs[row, 0], counts[row],
                        &tiles[tile, 0, 0],
                    )
                    memcpy(cells, &lengths[first % TILE], (last - first) * sizeof(double))
                    poll(&work, 8 * (4 + counts[row]))


cdef inline void relax(
    double *lengths, double step, const double *onward, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        lengths[j] = min(lengths[j], step + onward[j])
