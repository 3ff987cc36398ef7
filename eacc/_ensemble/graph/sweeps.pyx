"""A batch of fine partitions at once: Bellman and Ford's search, with one partition a lane.

Paths in a fine partition have few edges, so a few sweeps over the points find them all.
"""

import numpy as np

from eacc._core.simd.cpu import instruction_set

from libc.stdint cimport int32_t, uint8_t

from eacc._core.signals cimport poll
from eacc._ensemble.graph.edges cimport Edges


cdef extern from * nogil:
    """
    #define KERNELS "sweep_loops.h"
    #include "dispatch.h"
    #define relax_edges(isa, ...) DISPATCH(isa, relax_edges, __VA_ARGS__)
    """
    enum:
        BATCH
    unsigned relax_edges(
        int isa, Py_ssize_t point, const int32_t *ends, const float *lengths, Py_ssize_t n_edges,
        float *distances, int32_t *labels, uint8_t *pending,
    )

BATCH_SIZE = BATCH


def sweep(Edges edges, starts, int most_sweeps):
    """Each point's nearest start, or -1, in a column for each of up to a batch of sets of starts.

    Also returns a bit for each set that needed more sweeps. No set changes the result of another.
    """
    cdef Py_ssize_t n = edges.n_points, i, point, first, work = 0
    nearest, paths = np.full((n, BATCH), -1, np.int32), np.full((n, BATCH), np.inf, np.float32)
    for i, points in enumerate(starts):
        nearest[points, i], paths[points, i] = np.arange(len(points)), 0
    cdef int32_t[:, ::1] labels = nearest
    cdef float[:, ::1] distances = paths
    cdef uint8_t[::1] pending = np.ones(n, dtype=np.uint8)
    cdef int isa = instruction_set(), n_sweeps = 0
    cdef unsigned changed = 1
    with nogil:
        while changed and n_sweeps < most_sweeps:
            changed = 0
            for i in range(n):
                point = n - 1 - i if n_sweeps % 2 else i
                if pending[point]:
                    pending[point], first = False, edges.starts[point]
                    changed |= relax_edges(
                        isa, point, &edges.ends[first], &edges.lengths[first],
                        edges.starts[point + 1] - first, &distances[0, 0], &labels[0, 0],
                        &pending[0],
                    )
            n_sweeps += 1
            poll(&work, 32 * n)
    return nearest, changed


def count_kept(const int32_t[:, ::1] labels, int start, int stop, const int32_t[:, ::1] ends):
    """For each point and neighbour, how many of a range of the columns of ``labels`` join them."""
    cdef uint8_t[:, ::1] counts = np.empty((ends.shape[0], ends.shape[1]), dtype=np.uint8)
    cdef Py_ssize_t point, place, column
    cdef const int32_t *ours
    cdef const int32_t *theirs
    cdef int32_t count
    with nogil:
        for point in range(ends.shape[0]):
            for place in range(ends.shape[1]):
                ours, theirs, count = &labels[point, 0], &labels[ends[point, place], 0], 0
                for column in range(start, stop):
                    count += ours[column] == theirs[column]
                counts[point, place] = count
    return np.asarray(counts)
