"""Joining clusters when nothing but their sizes tells them apart."""

import numpy as np

from eacc._core.constraints.sets cimport CLASS_MARK, ConstrainedSets
from eacc._core.signals cimport poll
from eacc._core.structures.heap cimport Heap, Heaps, discard, precedes, put
from eacc._hierarchy.merges cimport Merges


def join_smallest_first(ConstrainedSets sets, cluster_sizes, Py_ssize_t budget):
    """Join the smallest set without a class to the smallest that it may join, while one can.

    Two sets with classes never may, so only those without one look for a partner. Returns the
    pairs, and whether it finished within the ``budget`` of refusals.
    """
    cdef Py_ssize_t n = len(cluster_sizes), a, b, n_refused, i, work = 0
    cdef double[::1] sizes = np.array(cluster_sizes, dtype=np.float64)
    cdef Py_ssize_t[::1] refused = np.empty(n, dtype=np.intp)
    cdef Heaps memory = Heaps(n, [n, n])
    cdef Heap *heaps = memory.heaps  # the sets without a class, and those with one
    cdef Merges merges = Merges(n)
    with nogil:
        for a in range(n):
            put(&heaps[sets.marks[a] & CLASS_MARK], a, sizes[a], a)
        while heaps[0].length and budget >= 0:
            a = heaps[0].entries[0].item
            discard(&heaps[0], a)
            n_refused = 0
            b = pop_smallest(heaps)
            while b >= 0 and not sets.allowed(a, b):
                refused[n_refused] = b
                n_refused += 1
                b = pop_smallest(heaps)
            if b >= 0:
                merges.add(a, b, 0)
                sizes[a] = sizes[b] = sizes[a] + sizes[b]
                a = sets.join(a, b)
                put(&heaps[sets.marks[a] & CLASS_MARK], a, sizes[a], a)
            for i in range(n_refused):
                b = refused[i]
                put(&heaps[sets.marks[b] & CLASS_MARK], b, sizes[b], b)
            budget -= n_refused
            poll(&work, 50 * (1 + n_refused))
    return merges.arrays()[0], budget >= 0


cdef Py_ssize_t pop_smallest(Heap *heaps) noexcept nogil:
    """Remove the smallest item of two heaps, or return -1."""
    cdef Heap *heap = &heaps[0] if heaps[0].length else &heaps[1]
    if heaps[1].length and precedes(heap, heaps[1].entries[0], heap.entries[0]):
        heap = &heaps[1]
    if not heap.length:
        return -1
    cdef Py_ssize_t item = heap.entries[0].item
    discard(heap, item)
    return item
