# Circular lists, which concatenate in O(1). A ring is named by any member, or by -1 if it is empty.

from libc.stdint cimport int32_t


cdef inline void splice(int32_t *ring, int32_t other, int32_t *following) noexcept nogil:
    """Add the ring ``other`` to ``ring[0]``. Its members come directly after that one."""
    if ring[0] < 0:
        ring[0] = other
    elif other >= 0:
        following[ring[0]], following[other] = following[other], following[ring[0]]
