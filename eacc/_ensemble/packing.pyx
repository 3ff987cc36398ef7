"""One partition's labels in about half a byte a row, where nearby rows share clusters.

First comes a bit for each row, set where a run of equal labels starts. Then comes each run's step
from the label before, with its sign in the lowest bit, in as many bytes of seven bits as it needs.
"""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint32_t


def pack(const int32_t[::1] labels, const int32_t[::1] places):
    """The bytes for ``labels[places]``."""
    cdef Py_ssize_t i, byte, n = places.shape[0], n_runs = 0, size = (n + 7) // 8
    cdef uint8_t[::1] packed = np.empty(size + 5 * n, dtype=np.uint8)
    cdef int32_t[::1] steps = np.empty(n, dtype=np.int32)
    cdef int32_t label, last = 0
    cdef uint32_t bits, code
    with nogil:
        for byte in range(size):
            bits = 0
            for i in range(8 * byte, min(8 * byte + 8, n)):
                label = labels[places[i]]
                steps[n_runs] = label - last
                bits |= (label != last) << (i & 7)
                n_runs += label != last
                last = label
            packed[byte] = bits
        for i in range(n_runs):
            code = <uint32_t>steps[i] << 1 ^ <uint32_t>(steps[i] >> 31)
            while code > 127:
                packed[size] = 128 | code & 127
                code >>= 7
                size += 1
            packed[size] = code
            size += 1
    return np.array(packed[:size])


def unpack(const uint8_t[::1] packed, Py_ssize_t n):
    """The ``n`` labels that `pack` was given."""
    cdef int32_t[::1] labels = np.empty(n, dtype=np.int32)
    cdef int32_t[::1] runs = np.empty(packed.shape[0] + 1, dtype=np.int32)
    cdef Py_ssize_t i, run = 1
    cdef uint32_t code = 0, shift = 0, ends
    cdef int32_t label = 0
    with nogil:
        runs[0] = 0
        for i in range((n + 7) // 8, packed.shape[0]):  # no branch on the length of a step
            code |= (packed[i] & 127U) << shift
            ends = packed[i] < 128
            label += -ends & (code >> 1 ^ -(code & 1))
            runs[run] = label
            run += ends
            code, shift = code & (ends - 1), (shift + 7) & (ends - 1)
        run = 0
        for i in range(n):
            run += packed[i >> 3] >> (i & 7) & 1
            labels[i] = runs[run]
    return np.asarray(labels)
