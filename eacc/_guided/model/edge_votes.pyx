"""The co-association of the two ends of each edge of a neighbour graph."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t


def count_kept(const int32_t[:, ::1] labels, const int32_t[:, ::1] ends):
    """For each node and neighbour, how many columns of ``labels``, of at most 255, join the two."""
    cdef uint8_t[:, ::1] counts = np.empty((ends.shape[0], ends.shape[1]), dtype=np.uint8)
    cdef Py_ssize_t node, place, column, other
    cdef int32_t count
    with nogil:
        for node in range(ends.shape[0]):
            for place in range(ends.shape[1]):
                other, count = ends[node, place], 0
                for column in range(labels.shape[1]):
                    count += labels[node, column] == labels[other, column]
                counts[node, place] = count
    return np.asarray(counts)
