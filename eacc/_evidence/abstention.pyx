"""Votes out of only the partitions in which both rows take part (Monti et al., 2003)."""

import numpy as np

from libc.stdint cimport uint64_t

from eacc._core.signals cimport poll
from eacc._evidence.graph cimport Graph, Row, value_at


def scale_votes(Graph counts, const uint64_t[:, ::1] present, Py_ssize_t n_partitions):
    """The votes that each pair would have from all partitions, at its rate among those present.

    ``present`` has a bit for each node and partition.
    """
    cdef double[::1] scaled = np.empty(len(counts.values))
    cdef Py_ssize_t node, k, word, both, entry = 0, work = 0
    cdef Row row
    with nogil:
        for node in range(counts.size):
            row = counts.row(node)
            for k in range(row.length):
                both = 0
                for word in range(present.shape[1]):
                    both += count_bits(present[node, word] & present[row.columns[k], word])
                scaled[entry] = value_at(row, k) * n_partitions / max(both, 1)
                entry += 1
            poll(&work, row.length * present.shape[1])
    return Graph(counts.starts, counts.columns, scaled.base)


cdef inline Py_ssize_t count_bits(uint64_t bits) noexcept nogil:
    """Add up neighbouring bits, then pairs, then fours, and last all the bytes."""
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL
    return bits * 0x0101010101010101ULL >> 56
