# The compiler's built-ins, which isa.h gives a plain fallback.

from libc.stdint cimport uint64_t


cdef extern from "isa.h" nogil:
    int lowest_bit(uint64_t bits)
    void prefetch(const void *address)
