cimport cython
from libc.stdint cimport int32_t


cdef struct Entry:
    double key
    int32_t tie
    int32_t item

# A binary min-heap by (key, tie), whose items can be changed or removed where they stand.
cdef struct Heap:
    Entry *entries
    int32_t *position  # of each item in the entries, or -1
    Py_ssize_t length


@cython.final
cdef class Heaps:
    cdef Heap *heaps
    cdef object owners


cdef inline bint precedes(Entry a, Entry b) noexcept nogil:
    return (a.key < b.key) | ((a.key == b.key) & (a.tie < b.tie))


cdef inline void settle(Heap *heap, Py_ssize_t hole, Entry entry) noexcept nogil:
    """Move a hole up or down to where the entry belongs, and fill it."""
    cdef Py_ssize_t other
    while True:
        other = (hole - 1) // 2
        if hole == 0 or not precedes(entry, heap.entries[other]):
            other = 2 * hole + 1
            if other + 1 < heap.length:
                other += precedes(heap.entries[other + 1], heap.entries[other])
            if other >= heap.length or not precedes(heap.entries[other], entry):
                break
        heap.entries[hole] = heap.entries[other]
        heap.position[heap.entries[hole].item] = hole
        hole = other
    heap.entries[hole] = entry
    heap.position[entry.item] = hole


cdef inline void put(Heap *heap, Py_ssize_t item, double key, Py_ssize_t tie) noexcept nogil:
    """Insert an item, or change its key."""
    cdef Py_ssize_t hole = heap.position[item]
    if hole < 0:
        hole = heap.length
        heap.length += 1
    settle(heap, hole, Entry(key, tie, item))


cdef inline void discard(Heap *heap, Py_ssize_t item) noexcept nogil:
    cdef Py_ssize_t hole = heap.position[item]
    if hole >= 0:
        heap.position[item] = -1
        heap.length -= 1
        if hole < heap.length:
            settle(heap, hole, heap.entries[heap.length])
