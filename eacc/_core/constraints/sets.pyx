"""The rule for merging, which every linkage and C-NBC ask: may these two sets be joined?

A hard constraint must be *hereditary*: two sets that may not be joined never may, whatever else
joins them. It can speak in two ways. A *mark* is one of 64 bits, and two sets with a mark in common
are refused; searches use marks to skip many sets at once. A `Rule` decides everything else.
"""

import numpy as np

from eacc._core.structures.union_find import components  # no-cython-lint

cimport cython


cdef class Rule:
    """One kind of hard constraint between the roots of `ConstrainedSets`.

    ``holders`` names the item that holds each of the rule's entries, and ``marks`` gives each
    item's marks. The rule is asked only about sets that both hold entries. The set with fewer
    items and entries is the one that is ``gone``, so a join may take a step for each of its own.
    """

    def __init__(self, holders, marks=0):
        self.holders, self.marks = holders, marks

    cdef bint allows(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return True

    cdef void join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        pass


@cython.final
cdef class ConstrainedSets:
    """Union-find under hard constraints. No two items that are ``classed`` share a class."""

    def __init__(self, classed, rules=()):
        self.n_items = len(classed)
        marks = classed * np.uint64(CLASS_MARK)
        entries = np.zeros(self.n_items, dtype=np.intp)
        for rule in rules:
            marks |= rule.marks
            np.add.at(entries, rule.holders, 1)
        self.marks, self.entries = marks, entries
        self.parent = np.arange(self.n_items, dtype=np.intp)
        self.sizes = np.ones(self.n_items, dtype=np.intp)
        self.owned_rules = np.array(rules, dtype=object)
        self.rules, self.n_rules = <PyObject **> <size_t> self.owned_rules.ctypes.data, len(rules)

    def roots(self):
        """The root of every item."""
        cdef Py_ssize_t item
        cdef Py_ssize_t[::1] roots = np.empty(self.n_items, dtype=np.intp)
        for item in range(self.n_items):
            roots[item] = self.find(item)
        return np.asarray(roots)

    def free(self):
        """A mask of the items whose sets hold no constraint."""
        cdef Py_ssize_t item
        cdef unsigned char[::1] free = np.empty(self.n_items, dtype=np.uint8)
        for item in range(self.n_items):
            free[item] = self.is_free(self.find(item))
        return np.asarray(free).view(bool)

    def marks_of_items(self):
        """The marks of every item's set."""
        return self.marks.base[self.roots()]

    def finished(self):
        """Whether it is plain, with no search, that no join is left."""
        return self.n_items == 1 or bool(np.bitwise_and.reduce(self.marks_of_items()))

    def join_pairs(self, const Py_ssize_t[:, :] pairs):
        """Try each pair of items in turn, and return a mask of those that made a join."""
        cdef Py_ssize_t i
        cdef unsigned char[::1] joined = np.empty(pairs.shape[0], dtype=np.uint8)
        for i in range(pairs.shape[0]):
            joined[i] = self.try_join(pairs[i, 0], pairs[i, 1])
        return np.asarray(joined).view(bool)

    cdef bint allowed(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Whether two different roots may be joined."""
        cdef Py_ssize_t k
        if self.marks[a] & self.marks[b]:
            return False
        if self.n_rules and self.entries[a] and self.entries[b]:
            for k in range(self.n_rules):
                if not (<Rule>self.rules[k]).allows(a, b):
                    return False
        return True

    cdef Py_ssize_t join(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Join two different, allowed roots and return the one that survives."""
        cdef Py_ssize_t k
        if self.sizes[a] + self.entries[a] < self.sizes[b] + self.entries[b]:
            a, b = b, a
        if self.entries[b]:
            for k in range(self.n_rules):
                (<Rule>self.rules[k]).join(a, b)
        self.parent[b] = a
        self.sizes[a] += self.sizes[b]
        self.entries[a] += self.entries[b]
        self.marks[a] |= self.marks[b]
        return a

    cdef bint try_join(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """Join the sets of two items. False if that is refused, or they are one set already."""
        i, j = self.find(i), self.find(j)
        if i == j or not self.allowed(i, j):
            return False
        self.join(i, j)
        return True
