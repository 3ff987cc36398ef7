"""Laying a neighbour graph out in the plane, by negative sampling as in LargeVis and UMAP.

scikit-learn's t-SNE keeps neighbours together as well, but takes ten times as long or more.
"""

from libc.stdint cimport int32_t, uint64_t

from eacc._core.signals cimport poll
from eacc._core.structures.mixing cimport mix

cdef enum:
    N_PUSHES = 3  # for each pull


def spread(const int32_t[:, :] neighbors, double[:, ::1] places, Py_ssize_t n_rounds):
    """Move the points: neighbours pull each other, and points drawn at random push.

    Two points at distance d are alike by 1 / (1 + d²). Each step climbs the logarithm of that, or
    of its complement, and the steps shrink to nothing over the rounds.
    """
    cdef Py_ssize_t n = neighbors.shape[0], k = neighbors.shape[1]
    cdef Py_ssize_t turn, i, j, rank, _, work = 0
    cdef uint64_t draws = 0
    cdef double rate, dx, dy, square, force
    with nogil:
        for turn in range(n_rounds):
            rate = 1 - turn / <double>n_rounds
            for i in range(n):
                # The nearest two pull in every round, the next two in every second, and so on.
                for rank in range(k):
                    if (turn + i) % (1 + rank // 2):
                        continue
                    j = neighbors[i, rank]
                    dx, dy = places[j, 0] - places[i, 0], places[j, 1] - places[i, 1]
                    force = rate / (1 + dx * dx + dy * dy)
                    _move(&places[i, 0], force * dx, force * dy)
                    _move(&places[j, 0], -force * dx, -force * dy)
                    for _ in range(N_PUSHES):
                        draws += 1
                        j = (mix(draws) >> 32) * n >> 32
                        dx, dy = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1]
                        square = dx * dx + dy * dy
                        force = 2 * rate / ((0.05 + square) * (1 + square))  # finite at 0
                        _move(&places[i, 0], force * dx, force * dy)
                poll(&work, 20 * k)


cdef inline void _move(double *place, double dx, double dy) noexcept nogil:
    place[0] += dx
    place[1] += dy
