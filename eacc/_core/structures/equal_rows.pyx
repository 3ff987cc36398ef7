"""Finding equal rows in linear time."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from eacc._core.signals cimport poll
from eacc._core.structures.mixing cimport mix

ctypedef fused value_t:
    double
    float
    int32_t
    int64_t
    uint64_t

cdef enum:
    BLOCK = 256  # rows hashed side by side, so that either memory order is read from the cache


def number_distinct(const value_t[:, :] rows):
    """Give equal rows the same number, from 0 in order of first row.

    The two zeros are equal, and so are all NaNs. The rows may be strided or transposed.
    """
    cdef Py_ssize_t n = rows.shape[0], width = rows.shape[1]
    cdef Py_ssize_t mask = (1 << int(2 * n).bit_length()) - 1
    cdef int32_t[::1] firsts = np.full(mask + 1, -1, dtype=np.int32)  # an open hash table
    cdef uint64_t[::1] hashes = np.zeros(n, dtype=np.uint64)
    cdef Py_ssize_t[::1] numbers = np.empty(n, dtype=np.intp)
    cdef Py_ssize_t i, j, first, slot, stop, start = 0, count = 0, work = 0
    with nogil:
        while start < n:
            stop = min(start + BLOCK, n)
            for j in range(width):
                for i in range(start, stop):
                    hashes[i] = _add_to_hash(hashes[i], _bits(rows[i, j]))
            for i in range(start, stop):
                slot = mix(hashes[i]) & mask
                first = firsts[slot]
                while first >= 0 and not (hashes[first] == hashes[i] and _equal(rows, first, i)):
                    slot = (slot + 1) & mask
                    first = firsts[slot]
                if first < 0:
                    firsts[slot] = i
                    numbers[i] = count
                    count += 1
                else:
                    numbers[i] = numbers[first]
            poll(&work, BLOCK * (8 + width))
            start = stop
    return np.asarray(numbers)


cdef inline bint _equal(const value_t[:, :] rows, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(rows.shape[1]):
        if _bits(rows[a, j]) != _bits(rows[b, j]):
            return False
    return True


cdef inline uint64_t _bits(value_t value) noexcept nogil:
    """The same bits for equal values, and for no others."""
    cdef uint64_t bits
    cdef double wide
    if value_t is double or value_t is float:
        wide = value + 0.0
        memcpy(&bits, &wide, 8)
        return bits if wide == wide else <uint64_t>-1
    else:
        return <uint64_t>value


cdef inline uint64_t _add_to_hash(uint64_t digest, uint64_t bits) noexcept nogil:
    """Folding before the product spreads the top bits, which are all that a round float has."""
    digest += bits
    return (digest ^ (digest >> 32)) * 0x9E3779B97F4A7C15ULL
