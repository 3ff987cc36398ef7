# A hash set of ordered pairs of 32-bit numbers, with linear probing, in a table that the caller
# owns: a power of two of slots, all EMPTY at first, and always more than there are pairs.

from libc.stdint cimport int32_t, int64_t, uint64_t

from eacc._core.structures.mixing cimport mix

cdef enum:
    EMPTY = -1

cdef struct PairSet:
    int64_t *slots
    int32_t *values  # one beside each slot, which moves with its pair; or NULL
    Py_ssize_t last  # slot, and so a mask of the bits of a slot's number


cdef inline bint has_pair(PairSet pairs, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return pairs.slots[slot_of(pairs, a, b)] != EMPTY


cdef inline void add_pair(PairSet pairs, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    pairs.slots[slot_of(pairs, a, b)] = <int64_t>a << 32 | b


cdef inline void discard_pair(PairSet pairs, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """Remove a pair if it is there, and move back the later ones that probed past it."""
    cdef Py_ssize_t hole = slot_of(pairs, a, b)
    cdef Py_ssize_t slot = (hole + 1) & pairs.last
    if pairs.slots[hole] == EMPTY:
        return
    while pairs.slots[slot] != EMPTY:
        if (slot - mix(pairs.slots[slot])) & pairs.last >= <uint64_t>(slot - hole) & pairs.last:
            pairs.slots[hole] = pairs.slots[slot]
            if pairs.values:
                pairs.values[hole] = pairs.values[slot]
            hole = slot
        slot = (slot + 1) & pairs.last
    pairs.slots[hole] = EMPTY


cdef inline Py_ssize_t slot_of(PairSet pairs, int64_t a, int64_t b) noexcept nogil:
    """Where the pair is, or else the empty slot where it would go."""
    cdef Py_ssize_t slot = mix(a << 32 | b) & pairs.last
    while pairs.slots[slot] != EMPTY and pairs.slots[slot] != a << 32 | b:
        slot = (slot + 1) & pairs.last
    return slot
