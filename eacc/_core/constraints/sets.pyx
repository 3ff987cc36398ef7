"""Disjoint sets: plain ones, and those that refuse to join across a cannot-link or two classes."""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint64_t

cdef enum:
    EMPTY = -1


def components(Py_ssize_t n_items, pairs):
    """The connected component of each item, numbered in order of first item."""
    cdef const Py_ssize_t[:, :] ends = np.asarray(pairs, dtype=np.intp).reshape(-1, 2)
    cdef Py_ssize_t[::1] parent = np.arange(n_items, dtype=np.intp)
    cdef Py_ssize_t i, a, b, n_found = 0
    with nogil:
        for i in range(ends.shape[0]):
            a, b = find_root(&parent[0], ends[i, 0]), find_root(&parent[0], ends[i, 1])
            parent[max(a, b)] = min(a, b)
        for i in range(n_items):  # a parent comes first, so it holds its component by now
            if parent[i] == i:
                parent[i] = n_found
                n_found += 1
            else:
                parent[i] = parent[parent[i]]
    return np.asarray(parent)


@cython.final
cdef class ConstrainedSets:
    """Union-find under hard constraints: O(1) a test, O((n + m) log n) for all the joins.

    Parameters
    ----------
    classes : (n,) integers
        Each item's class, or -1.
    cannot_link : (m, 2) integers
        Pairs of different items; repeats are harmless.
    """

    def __init__(self, classes, cannot_link):
        cdef Py_ssize_t end
        cdef int64_t key
        self.classes = np.array(classes, dtype=np.intp)
        self.ends = np.array(cannot_link, dtype=np.intp).ravel()
        self.parent = np.arange(len(classes), dtype=np.intp)
        self.weight = np.ones(len(classes), dtype=np.intp)
        self.ring = np.full(len(classes), -1, dtype=np.intp)
        self.next_end = np.arange(len(self.ends), dtype=np.intp)
        bits = int(2 * len(self.ends) + 1).bit_length()
        self.apart = np.full(1 << bits, EMPTY, dtype=np.int64)
        self.shift = 64 - bits
        for end in range(self.ends.shape[0]):
            self._splice(self.ends[end], end)
            self.weight[self.ends[end]] += 1
            key = self._key(self.ends[end], self.ends[end ^ 1])
            self.apart[self._slot(key)] = key

    def roots(self):
        """The root of every item."""
        cdef Py_ssize_t item
        cdef Py_ssize_t[::1] roots = np.empty(self.parent.shape[0], dtype=np.intp)
        for item in range(roots.shape[0]):
            roots[item] = self.find(item)
        return np.asarray(roots)

    def join_pairs(self, const Py_ssize_t[:, :] pairs):
        """Try each pair of items in turn, and return a mask of those that made a join."""
        cdef Py_ssize_t i
        cdef unsigned char[::1] joined = np.empty(pairs.shape[0], dtype=np.uint8)
        for i in range(pairs.shape[0]):
            joined[i] = self.try_join(pairs[i, 0], pairs[i, 1])
        return np.asarray(joined).view(bool)

    cdef bint allowed(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Whether two different roots may be joined."""
        if self.classes[a] >= 0 and self.classes[b] >= 0 and self.classes[a] != self.classes[b]:
            return False
        if self.ring[a] < 0 or self.ring[b] < 0:
            return True
        return self.apart[self._slot(self._key(a, b))] == EMPTY

    cdef Py_ssize_t join(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Join two different, allowed roots and return the one that survives."""
        cdef Py_ssize_t end, enemy
        cdef int64_t key
        if self.weight[a] < self.weight[b]:
            a, b = b, a
        end = self.ring[b]
        while end >= 0:
            enemy = self.find(self.ends[end ^ 1])
            self._discard(self._key(b, enemy))
            key = self._key(a, enemy)
            self.apart[self._slot(key)] = key
            end = self.next_end[end]
            if end == self.ring[b]:
                self._splice(a, end)
                break
        self.parent[b] = a
        self.weight[a] += self.weight[b]
        self.classes[a] = max(self.classes[a], self.classes[b])
        return a

    cdef bint try_join(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """Join the sets of two items. False if that is refused, or they are one set already."""
        i, j = self.find(i), self.find(j)
        if i == j or not self.allowed(i, j):
            return False
        self.join(i, j)
        return True

    cdef void _splice(self, Py_ssize_t root, Py_ssize_t end) noexcept nogil:
        """Add the whole ring that holds ``end`` to the root's."""
        cdef Py_ssize_t own = self.ring[root]
        if own < 0:
            self.ring[root] = end
        else:
            self.next_end[own], self.next_end[end] = self.next_end[end], self.next_end[own]

    cdef int64_t _key(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return <int64_t>min(a, b) * self.parent.shape[0] + max(a, b)

    cdef Py_ssize_t _home(self, int64_t key) noexcept nogil:
        return (<uint64_t>key * 0x9E3779B97F4A7C15ULL) >> self.shift

    cdef Py_ssize_t _slot(self, int64_t key) noexcept nogil:
        """Where the key is, or else the empty slot where it would go."""
        cdef Py_ssize_t slot = self._home(key)
        while self.apart[slot] != EMPTY and self.apart[slot] != key:
            slot = (slot + 1) & (self.apart.shape[0] - 1)
        return slot

    cdef void _discard(self, int64_t key) noexcept nogil:
        """Remove a key, and move back the later ones that probed past it."""
        cdef Py_ssize_t wrap = self.apart.shape[0] - 1
        cdef Py_ssize_t hole = self._slot(key)
        cdef Py_ssize_t slot = (hole + 1) & wrap
        if self.apart[hole] == EMPTY:
            return
        while self.apart[slot] != EMPTY:
            if (slot - self._home(self.apart[slot])) & wrap >= (slot - hole) & wrap:
                self.apart[hole] = self.apart[slot]
                hole = slot
            slot = (slot + 1) & wrap
        self.apart[hole] = EMPTY
