"""Making every join that is left, where most pairs of sets are refused for their sources.

Each set joins the first *bin* that takes it, or else starts one, so no two bins may be joined in
the end. The bins are filled 64 at a time, and a word for each source tells which of them hold it.
Sets with the same marks wait together, and are skipped together once those marks fill the word.
"""

import numpy as np

cimport cython
from libc.stdint cimport UINT64_MAX, int32_t, uint64_t

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll
from eacc._core.simd.isa cimport lowest_bit
from eacc._hierarchy.merges cimport Merges


def join_first_fit(ConstrainedSets sets, rare):
    """Return the pairs joined. ``rare`` is CSR: the items by their sources that are no marks."""
    marks = sets.marks_of_items()
    by_marks = np.argsort(~marks, kind="stable")
    changes = np.flatnonzero(np.diff(marks[by_marks])) + 1
    cdef Py_ssize_t[::1] waiting = by_marks
    cdef Py_ssize_t[::1] starts = np.append(0, changes), stops = np.append(changes, len(marks))
    cdef Py_ssize_t n_kinds = starts.shape[0], n_left, kind, start, k, item, work = 0
    cdef const uint64_t[::1] kind_marks = marks[by_marks]
    cdef Bins bins = Bins(sets, rare)
    cdef uint64_t barred
    with nogil:
        while n_kinds:
            bins.start_afresh()
            n_left = 0
            for kind in range(n_kinds):
                start = starts[kind]
                barred = bins.holding(kind_marks[start])
                for k in range(starts[kind], stops[kind]):
                    if barred == UINT64_MAX:
                        break
                    item = waiting[k]
                    if bins.place(item, kind_marks[k], barred):
                        waiting[k] = waiting[start]
                        start += 1
                        barred = bins.holding(kind_marks[k])
                    poll(&work, 20)
                starts[n_left], stops[n_left] = start, stops[kind]
                n_left += start < stops[kind]
            poll(&work, 10 * n_kinds)
            n_kinds = n_left
    return bins.merges.arrays()[0]


@cython.final
cdef class Bins:
    cdef ConstrainedSets sets
    cdef Merges merges
    cdef const int32_t[::1] starts, sources  # the rare sources of each item
    cdef Py_ssize_t first_item[64]           # of each bin
    cdef Py_ssize_t n_started, batch
    cdef uint64_t with_mark[64]              # the bins that hold each mark
    cdef uint64_t[::1] with_source           # and each rare source, if it was seen in this batch
    cdef Py_ssize_t[::1] seen_in

    def __init__(self, ConstrainedSets sets, rare):
        self.sets, self.merges = sets, Merges(sets.n_items)
        self.starts, self.sources = rare.indptr.astype(np.int32), rare.indices.astype(np.int32)
        self.with_source = np.zeros(rare.shape[1], dtype=np.uint64)
        self.seen_in = np.zeros(rare.shape[1], dtype=np.intp)

    cdef void start_afresh(self) noexcept nogil:
        cdef Py_ssize_t mark
        self.n_started = 0
        self.batch += 1
        for mark in range(64):
            self.with_mark[mark] = 0

    cdef inline uint64_t holding(self, uint64_t marks) noexcept nogil:
        """The bins that hold any of these marks."""
        cdef uint64_t bins = 0
        while marks:
            bins |= self.with_mark[lowest_bit(marks)]
            marks &= marks - 1
        return bins

    cdef bint place(self, Py_ssize_t item, uint64_t marks, uint64_t barred) noexcept nogil:
        """Put an item in the first bin that takes it, if there is one."""
        cdef Py_ssize_t k, bin, source
        for k in range(self.starts[item], self.starts[item + 1]):
            source = self.sources[k]
            if self.seen_in[source] != self.batch:
                self.seen_in[source], self.with_source[source] = self.batch, 0
            barred |= self.with_source[source]
        while True:
            if barred == UINT64_MAX:
                return False
            bin = lowest_bit(~barred)
            if bin == self.n_started:
                self.first_item[bin] = item
                self.n_started += 1
                break
            if self.sets.try_join(self.first_item[bin], item):
                self.merges.add(self.first_item[bin], item, 0)
                break
            barred |= 1ULL << bin
        for k in range(self.starts[item], self.starts[item + 1]):
            self.with_source[self.sources[k]] |= 1ULL << bin
        while marks:
            self.with_mark[lowest_bit(marks)] |= 1ULL << bin
            marks &= marks - 1
        return True
