"""Finding equal rows in linear time."""

import numpy as np

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp

from eacc._core.signals cimport poll
from eacc._core.structures.mixing cimport mix


def number_distinct(const uint64_t[:, ::1] rows):
    """Give rows with the same bits the same number, from 0 in order of first row."""
    cdef Py_ssize_t n = rows.shape[0], width = rows.shape[1]
    cdef Py_ssize_t mask = (1 << int(2 * n).bit_length()) - 1
    cdef int32_t[::1] firsts = np.full(mask + 1, -1, dtype=np.int32)  # an open hash table
    cdef Py_ssize_t[::1] numbers = np.empty(n, dtype=np.intp)
    cdef Py_ssize_t i, j, slot, count = 0, work = 0
    cdef uint64_t digest
    with nogil:
        for i in range(n):
            digest = 0
            for j in range(width):
                digest = mix(digest + rows[i, j])
            slot = digest & mask
            while firsts[slot] >= 0 and memcmp(&rows[firsts[slot], 0], &rows[i, 0], 8 * width):
                slot = (slot + 1) & mask
            if firsts[slot] < 0:
                firsts[slot] = i
                numbers[i] = count
                count += 1
            else:
                numbers[i] = numbers[firsts[slot]]
            poll(&work, 8 + width)
    return np.asarray(numbers)
