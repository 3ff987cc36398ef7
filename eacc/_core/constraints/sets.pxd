cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from eacc._core.structures.union_find cimport find_root

cdef enum:
    CLASS_MARK = 1


cdef class Rule:
    cdef readonly object holders, marks

    cdef bint allows(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef void join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil


@cython.final
cdef class ConstrainedSets:
    cdef readonly Py_ssize_t n_items
    cdef Py_ssize_t[::1] parent
    cdef uint64_t[::1] marks      # of each root
    cdef Py_ssize_t[::1] entries  # that the rules keep for each root
    cdef Py_ssize_t[::1] sizes    # items under each root
    cdef object owned_rules
    cdef PyObject **rules  # the same, for use without the GIL
    cdef Py_ssize_t n_rules

    cdef inline Py_ssize_t find(self, Py_ssize_t item) noexcept nogil:
        return find_root(&self.parent[0], item)

    cdef inline bint is_free(self, Py_ssize_t root) noexcept nogil:
        """Whether a set holds no constraint, so that it is never refused and changes nothing."""
        return not (self.marks[root] | self.entries[root])

    cdef inline void attach(self, Py_ssize_t free_root, Py_ssize_t item) noexcept nogil:
        """Join a free set to that of an item, which keeps its root. No rule need hear of it."""
        self.parent[free_root] = item

    cdef inline bint may_join(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """Whether two items are in different sets that may be joined."""
        i, j = self.find(i), self.find(j)
        return i != j and self.allowed(i, j)

    cdef bint allowed(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef Py_ssize_t join(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef bint try_join(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil
