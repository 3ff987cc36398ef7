"""A stable radix sort."""

import numpy as np

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from eacc._core.signals cimport poll

cdef enum:
    FEW = 20          # entries that insertion sorts faster
    RADIX_BITS = 11
    BUCKETS = 2048

ENTRY = np.dtype([("key", np.uint64), ("first", np.int32), ("second", np.int32)])


def stable_order(const double[::1] values):
    """What ``np.argsort(values, kind="stable")`` gives, several times faster."""
    cdef Py_ssize_t i, n = values.shape[0], work = 0
    cdef Entry[::1] entries = new_entries(n), spare = new_entries(n)
    for i in range(n):
        entries[i] = Entry(sort_key(values[i]), i, 0)
    with nogil:
        sort_entries(&entries[0], &spare[0], n, &work)
    return entries.base["first"][:n].astype(np.intp)


cdef Entry[::1] new_entries(Py_ssize_t n):
    """Room for ``n`` entries and one more, so that it is never empty."""
    return np.empty(n + 1, dtype=ENTRY)


cdef int sort_entries(Entry *entries, Entry *spare, Py_ssize_t n, Py_ssize_t *work) except -1 nogil:
    """Sort by key, keeping the order of equal ones. ``spare`` is room for ``n`` more."""
    if n > FEW:
        _sort_roughly(entries, spare, n, work)
    _sort_by_insertion(entries, n)
    return poll(work, 8 * n)


cdef int _sort_roughly(
    Entry *entries, Entry *spare, Py_ssize_t n, Py_ssize_t *work
) except -1 nogil:
    """Spread the keys' range over buckets, and again within each, until only a FEW share one."""
    cdef Py_ssize_t ends[BUCKETS + 1]
    cdef Py_ssize_t i, bucket, n_buckets, start = 0
    cdef uint64_t low = entries[0].key, high = low
    cdef int shift
    for i in range(n):
        low, high = min(low, entries[i].key), max(high, entries[i].key)
    if low == high:
        return 0
    shift = max(0, _bit_length(high - low) - min(<int>RADIX_BITS, _bit_length(n)))
    n_buckets = ((high - low) >> shift) + 1

    memset(ends, 0, (n_buckets + 1) * sizeof(Py_ssize_t))
    for i in range(n):
        ends[((entries[i].key - low) >> shift) + 1] += 1
    for bucket in range(n_buckets):
        ends[bucket + 1] += ends[bucket]
    for i in range(n):
        bucket = (entries[i].key - low) >> shift
        spare[ends[bucket]] = entries[i]
        ends[bucket] += 1
    memcpy(entries, spare, n * sizeof(Entry))

    for bucket in range(n_buckets):
        if ends[bucket] - start > FEW:
            _sort_roughly(entries + start, spare, ends[bucket] - start, work)
        start = ends[bucket]
    return poll(work, 8 * n)


cdef void _sort_by_insertion(Entry *entries, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, hole
    cdef Entry entry
    for i in range(1, n):
        entry, hole = entries[i], i
        while hole > 0 and entries[hole - 1].key > entry.key:
            entries[hole] = entries[hole - 1]
            hole -= 1
        entries[hole] = entry


cdef inline int _bit_length(uint64_t value) noexcept nogil:
    cdef int length = 0
    while value:
        value >>= 1
        length += 1
    return length
