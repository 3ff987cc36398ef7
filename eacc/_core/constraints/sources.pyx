"""Sources as a rule for merging: no set holds two rows of one source.

The commonest sources are marks. Each of the *rare* rest is an entry, so a test looks up the entries
of the smaller set in the larger. Large sets meet again and again, so their last test is remembered,
and only the entries that they have gained since are looked up.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t

from eacc._core.constraints.sets cimport Rule
from eacc._core.structures.mixing cimport mix
from eacc._core.structures.pair_set cimport EMPTY, PairSet, add_pair, discard_pair, has_pair
from eacc._core.structures.rings cimport splice

N_MARKED = 63  # every mark but that of the classes

cdef enum:
    FEW = 8  # entries that are looked up faster than a test is remembered
    REFUSED = -1

cdef struct Test:
    int32_t a, b
    int32_t count_a, count_b  # the entries that they then had, or REFUSED


@cython.final
cdef class Sources(Rule):
    """Item ``holders[i]`` has a row of ``sources[i]``. Sources are numbered commonest first."""

    cdef const int32_t[::1] sources  # of each entry
    cdef int32_t[::1] ring, counts   # of each root's entries, of which the newest follow the first
    cdef int32_t[::1] next_entry
    cdef int64_t[::1] slots
    cdef PairSet held                # roots and their sources
    cdef Test[::1] tests

    def __init__(self, Py_ssize_t n_items, holders, sources):
        cdef Py_ssize_t entry
        rare = sources >= N_MARKED
        marks = np.zeros(n_items, dtype=np.uint64)
        np.add.at(marks, holders[~rare], np.uint64(2) << sources[~rare].astype(np.uint64))
        super().__init__(holders[rare], marks)
        cdef const Py_ssize_t[::1] items = self.holders
        self.sources = sources[rare].astype(np.int32)
        self.ring = np.full(n_items, -1, dtype=np.int32)
        self.counts = np.bincount(self.holders, minlength=n_items).astype(np.int32)
        self.next_entry = np.arange(len(items), dtype=np.int32)
        self.slots = np.full(1 << (2 * len(self.holders)).bit_length(), EMPTY, dtype=np.int64)
        self.held = PairSet(&self.slots[0], NULL, self.slots.shape[0] - 1)
        self.tests = np.zeros(1 + len(items) // FEW, dtype="i4,i4,i4,i4")
        for entry in range(items.shape[0]):
            splice(&self.ring[items[entry]], entry, &self.next_entry[0])
            add_pair(self.held, items[entry], self.sources[entry])

    cdef bint allows(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        if self.counts[a] > self.counts[b]:
            a, b = b, a
        if self.counts[a] <= FEW:
            return self._lacks(b, a, self.counts[a])
        cdef Test *last = &self.tests[mix(mix(a) + mix(b)) % <size_t>self.tests.shape[0]]
        if last.a == b and last.b == a:
            last[0] = Test(a, b, last.count_b, last.count_a)
        elif last.a != a or last.b != b:
            last[0] = Test(a, b, 0, 0)
        if last.count_a == REFUSED:
            return False
        cdef Py_ssize_t new_a = self.counts[a] - last.count_a, new_b = self.counts[b] - last.count_b
        if new_a + new_b > self.counts[a]:
            new_a, new_b = self.counts[a], 0
        if self._lacks(b, a, new_a) and self._lacks(a, b, new_b):
            last.count_a, last.count_b = self.counts[a], self.counts[b]
            return True
        last.count_a = last.count_b = REFUSED
        return False

    cdef void join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        cdef Py_ssize_t _i, entry = self.ring[gone]
        for _i in range(self.counts[gone]):
            discard_pair(self.held, gone, self.sources[entry])
            add_pair(self.held, kept, self.sources[entry])
            entry = self.next_entry[entry]
        if entry >= 0:
            splice(&self.ring[kept], entry, &self.next_entry[0])
        self.counts[kept] += self.counts[gone]

    cdef inline bint _lacks(self, Py_ssize_t root, Py_ssize_t other, Py_ssize_t n) noexcept nogil:
        """Whether a set has none of the sources of the other's ``n`` newest entries."""
        cdef Py_ssize_t _i, entry = self.ring[other]
        for _i in range(n):
            entry = self.next_entry[entry]
            if has_pair(self.held, root, self.sources[entry]):
                return False
        return True
