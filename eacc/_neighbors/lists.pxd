cimport cython
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memmove

from eacc._core.simd.spin cimport spin_lock, spin_unlock

cdef enum:
    POINT_BITS = 0x7FFFFFFF  # of a key


cdef inline double as_key(double estimate, int32_t point) noexcept nogil:
    """An estimate with the point in its last bits. It is never subnormal, which may read as 0."""
    cdef uint64_t bits
    estimate = max(estimate, 1e-300)
    memcpy(&bits, &estimate, 8)
    bits = bits & ~<uint64_t>POINT_BITS | <uint64_t>point
    memcpy(&estimate, &bits, 8)
    return estimate


@cython.final
cdef class Lists:
    cdef readonly Py_ssize_t k
    cdef readonly bint own          # whether the queries are the points, and so skip themselves
    cdef bint estimated             # whether `_lengths` holds keys, and `_points` nothing
    cdef bint shared                # whether several threads may offer to one list
    cdef double[:, ::1] _lengths
    cdef int32_t[:, ::1] _points
    cdef double[::1] limits         # each list's last length; they only fall, so need no lock
    cdef char[::1] locks

    cdef inline void lock(self, Py_ssize_t query) noexcept nogil:
        if self.shared:
            spin_lock(&self.locks[query])

    cdef inline void unlock(self, Py_ssize_t query) noexcept nogil:
        if self.shared:
            spin_unlock(&self.locks[query])

    cdef inline bint wants(self, Py_ssize_t query, int32_t point, double length) noexcept nogil:
        return length <= self.limits[query] and not (self.own and point == query)

    cdef inline bint offer(self, Py_ssize_t query, int32_t point, double length) noexcept nogil:
        """Put a point in its place in a query's list, once. Return whether it was near enough."""
        if not self.wants(query, point, length):
            return False
        cdef double *lengths = &self._lengths[query, 0]
        cdef int32_t *points = &self._points[query, 0]
        cdef Py_ssize_t i, half, at = 0, size = self.k
        self.lock(query)
        while size > 32:  # a bisection waits for each comparison, and a count does not
            half = size // 2
            at += half * (lengths[at + half - 1] < length)
            size -= half
        for i in range(at, at + size):
            at += lengths[i] < length
        while at < self.k and lengths[at] == length and points[at] < point:
            at += 1
        if at < self.k and points[at] != point:
            memmove(lengths + at + 1, lengths + at, (self.k - 1 - at) * sizeof(double))
            memmove(points + at + 1, points + at, (self.k - 1 - at) * sizeof(int32_t))
            lengths[at], points[at] = length, point
            self.limits[query] = lengths[self.k - 1]
        self.unlock(query)
        return True

    cdef inline bint holds(self, Py_ssize_t query, int32_t point) noexcept nogil:
        cdef const int32_t *points = &self._points[query, 0]
        cdef Py_ssize_t i
        cdef int found = False
        self.lock(query)
        for i in range(self.k):
            found |= points[i] == point
        self.unlock(query)
        return found
