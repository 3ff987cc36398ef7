from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy


cdef struct Entry:
    uint64_t key
    int32_t first
    int32_t second


cdef inline uint64_t sort_key(double value) noexcept nogil:
    """An integer that sorts as the value does. Both zeros get the same one."""
    cdef uint64_t bits
    value += 0.0
    memcpy(&bits, &value, 8)
    return bits ^ (-(bits >> 63) | 1ULL << 63)


cdef Entry[::1] new_entries(Py_ssize_t n)
cdef int sort_entries(Entry *entries, Entry *spare, Py_ssize_t n, Py_ssize_t *work) except -1 nogil
