cimport cython
from libc.stdint cimport int32_t


cdef struct Entry:
    double key
    int32_t tie
    int32_t item

# A binary min-heap by (key, tie). With positions, `put` and `discard` change or remove an item in
# place. Without them, `push` and `pop` allow an item many entries, and it breaks the last ties.
cdef struct Heap:
    Entry *entries
    int32_t *position  # of each item in the entries, or -1; or NULL
    Py_ssize_t length


@cython.final
cdef class Heaps:
    cdef Heap *heaps
    cdef object owners


cdef inline bint precedes(const Heap *heap, Entry a, Entry b) noexcept nogil:
    if a.key == b.key:
        return a.tie < b.tie or (a.tie == b.tie and not heap.position and a.item < b.item)
    return a.key < b.key


cdef inline void settle(Heap *heap, Py_ssize_t hole, Entry entry) noexcept nogil:
    """Move a hole up or down to where the entry belongs, and fill it."""
    cdef Py_ssize_t other
    while True:
        other = (hole - 1) // 2
        if hole == 0 or not precedes(heap, entry, heap.entries[other]):
            other = 2 * hole + 1
            if other + 1 < heap.length:
                other += precedes(heap, heap.entries[other + 1], heap.entries[other])
            if other >= heap.length or not precedes(heap, heap.entries[other], entry):
                break
        _place(heap, hole, heap.entries[other])
        hole = other
    _place(heap, hole, entry)


cdef inline void _place(Heap *heap, Py_ssize_t hole, Entry entry) noexcept nogil:
    heap.entries[hole] = entry
    if heap.position:
        heap.position[entry.item] = hole


cdef inline void push(Heap *heap, Entry entry) noexcept nogil:
    heap.length += 1
    settle(heap, heap.length - 1, entry)


cdef inline Entry pop(Heap *heap) noexcept nogil:
    cdef Entry first = heap.entries[0]
    heap.length -= 1
    settle(heap, 0, heap.entries[heap.length])
    return first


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
