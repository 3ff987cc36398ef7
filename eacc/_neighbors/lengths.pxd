# The one definition of d², to the last bit: a sum of squares in the order of the axes.

from libc.stdint cimport int32_t


cdef inline double squared_distance(const double *a, const double *b, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t axis
    cdef double total = (a[0] - b[0]) * (a[0] - b[0])
    for axis in range(1, d):
        total += (a[axis] - b[axis]) * (a[axis] - b[axis])
    return total


cdef inline void squared_distances(
    const double *query, const double *points, Py_ssize_t d, const int32_t *sites, Py_ssize_t n,
    double *lengths,
) noexcept nogil:
    """Write the d² from the query to each of ``n`` sites."""
    cdef Py_ssize_t i
    if d == 2:  # a constant lets the compiler unroll the commonest case
        for i in range(n):
            lengths[i] = squared_distance(query, points + <Py_ssize_t>sites[i] * 2, 2)
        return
    for i in range(0, n - 3, 4):
        _four_at_once(query, points, d, sites + i, lengths + i)
    for i in range(n - n % 4, n):
        lengths[i] = squared_distance(query, points + sites[i] * d, d)


cdef inline void _four_at_once(
    const double *query, const double *points, Py_ssize_t d, const int32_t *sites, double *lengths
) noexcept nogil:
    """Four sums at a time hide the wait for each addition."""
    cdef Py_ssize_t i, axis
    cdef double totals[4]
    cdef double gap
    for i in range(4):
        totals[i] = 0
    for axis in range(d):
        for i in range(4):
            gap = query[axis] - points[sites[i] * d + axis]
            totals[i] += gap * gap
    for i in range(4):
        lengths[i] = totals[i]
