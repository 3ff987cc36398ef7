# Quickselect.

from libc.stdint cimport uint64_t

from eacc._core.structures.mixing cimport mix


cdef inline void select(
    double *keys, Py_ssize_t *rows, Py_ssize_t size, Py_ssize_t count
) noexcept nogil:
    """Bring the ``count`` smallest keys to the front, and their rows with them."""
    cdef Py_ssize_t low = 0, high = size, below
    cdef uint64_t random = size
    cdef double pivot
    while low < count < high:
        random = mix(random)
        pivot = keys[low + <Py_ssize_t>((random >> 32) * (high - low) >> 32)]
        below = _partition(keys, rows, low, high, pivot, False)
        if below == low:  # the pivot is the least key, so set its equals aside
            below = _partition(keys, rows, low, high, pivot, True)
            if below >= count:
                return
        if below > count:
            high = below
        else:
            low = below


cdef inline Py_ssize_t _partition(
    double *keys, Py_ssize_t *rows, Py_ssize_t low, Py_ssize_t high, double pivot, bint or_equal
) noexcept nogil:
    """Move the keys below the pivot to the front, without branches; return where they end."""
    cdef Py_ssize_t i
    cdef double key
    for i in range(low, high):
        key = keys[i]
        keys[i], keys[low] = keys[low], key
        rows[i], rows[low] = rows[low], rows[i]
        low += key <= pivot if or_equal else key < pivot
    return low
