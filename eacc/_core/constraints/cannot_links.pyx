"""Cannot-links as a rule for merging: O(1) a test, and O(m log m) for all the joins."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t

from eacc._core.constraints.sets cimport Rule
from eacc._core.structures.pair_set cimport EMPTY, PairSet, add_pair, discard_pair, has_pair
from eacc._core.structures.rings cimport splice


@cython.final
cdef class CannotLinks(Rule):
    """At least one pair of different items, which must stay apart. Repeats are harmless."""

    cdef int32_t[::1] ends      # the root at each end; ends 2i and 2i + 1 are one link
    cdef int32_t[::1] ring      # of each root's ends
    cdef int32_t[::1] next_end
    cdef int64_t[::1] slots
    cdef PairSet apart          # the roots of each link, the lower first

    def __init__(self, Py_ssize_t n_items, pairs):
        cdef Py_ssize_t end, a, b
        super().__init__(pairs.ravel())
        self.ends = self.holders.astype(np.int32)
        self.ring = np.full(n_items, -1, dtype=np.int32)
        self.next_end = np.arange(pairs.size, dtype=np.int32)
        self.slots = np.full(1 << pairs.size.bit_length(), EMPTY, dtype=np.int64)
        self.apart = PairSet(&self.slots[0], NULL, self.slots.shape[0] - 1)
        for end in range(self.ends.shape[0]):
            a, b = self.ends[end], self.ends[end ^ 1]
            splice(&self.ring[a], end, &self.next_end[0])
            add_pair(self.apart, min(a, b), max(a, b))

    cdef bint allows(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return not has_pair(self.apart, min(a, b), max(a, b))

    cdef void join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        cdef Py_ssize_t other, end = self.ring[gone]
        while end >= 0 and self.ends[end] == gone:
            self.ends[end], other = kept, self.ends[end ^ 1]
            discard_pair(self.apart, min(gone, other), max(gone, other))
            add_pair(self.apart, min(kept, other), max(kept, other))
            end = self.next_end[end]
        splice(&self.ring[kept], end, &self.next_end[0])
