cimport cython
from libc.stdint cimport int64_t


cdef inline Py_ssize_t find_root(Py_ssize_t *parent, Py_ssize_t item) noexcept nogil:
    """The root above an item in a forest of parent links, halving the path to it."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@cython.final
cdef class ConstrainedSets:
    cdef Py_ssize_t[::1] parent
    cdef Py_ssize_t[::1] classes      # of each root, or -1
    cdef Py_ssize_t[::1] weight       # of each root: items plus cannot-link ends
    cdef Py_ssize_t[::1] ring         # of each root: one of its cannot-link ends, or -1
    cdef Py_ssize_t[::1] next_end     # the next end in the same ring
    cdef Py_ssize_t[::1] ends         # the item at each end; ends 2i and 2i + 1 are one link
    cdef int64_t[::1] apart           # hash set of the pairs of roots with a cannot-link
    cdef int shift

    cdef inline Py_ssize_t find(self, Py_ssize_t item) noexcept nogil:
        return find_root(&self.parent[0], item)

    cdef bint allowed(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef Py_ssize_t join(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef bint try_join(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil

    cdef int64_t _key(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef Py_ssize_t _home(self, int64_t key) noexcept nogil
    cdef Py_ssize_t _slot(self, int64_t key) noexcept nogil
    cdef void _discard(self, int64_t key) noexcept nogil
    cdef void _splice(self, Py_ssize_t root, Py_ssize_t end) noexcept nogil
