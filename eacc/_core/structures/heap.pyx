"""Priority queues. The operations are inline, in heap.pxd."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uintptr_t


@cython.final
cdef class Heaps:
    """Memory for empty heaps of the given capacities. An item is in at most one of them."""

    def __init__(self, Py_ssize_t n_items, capacities):
        cdef Py_ssize_t index, capacity
        self.owners = (
            np.empty(len(capacities) * sizeof(Heap), dtype=np.uint8),
            np.empty(sum(capacities) * sizeof(Entry), dtype=np.uint8),
            np.full(n_items, -1, dtype=np.int32),
        )
        self.heaps = <Heap *><uintptr_t>self.owners[0].ctypes.data
        cdef Entry *entries = <Entry *><uintptr_t>self.owners[1].ctypes.data
        cdef int32_t *position = <int32_t *><uintptr_t>self.owners[2].ctypes.data
        for index, capacity in enumerate(capacities):
            self.heaps[index] = Heap(entries, position, 0)
            entries += capacity
