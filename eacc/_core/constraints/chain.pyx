"""The shortest chain of must-links whose ends must stay apart."""

import numpy as np

cimport cython

from eacc._core.signals cimport poll


@cython.final
cdef class Search:
    """The state of a breadth-first search, reusable without clearing."""

    cdef Py_ssize_t[::1] queue, depth, previous, reached_from
    cdef Py_ssize_t source, length

    def __init__(self, Py_ssize_t n):
        self.queue, self.depth, self.previous, self.reached_from = np.full((4, n), -1, np.intp)

    cdef void start(self, Py_ssize_t source) noexcept:
        self.source, self.length = source, 1
        self.queue[0], self.depth[source], self.reached_from[source] = source, 0, source

    cdef void step(self, Py_ssize_t row, const Py_ssize_t[:] others) noexcept:
        cdef Py_ssize_t i, other
        for i in range(others.shape[0]):
            other = others[i]
            if self.reached_from[other] != self.source:
                self.reached_from[other] = self.source
                self.depth[other], self.previous[other] = self.depth[row] + 1, row
                self.queue[self.length] = other
                self.length += 1

    cdef list path_to(self, Py_ssize_t row):
        path = [row]
        while row != self.source:
            row = self.previous[row]
            path.append(row)
        return path[::-1]


def shortest_chain(
    const Py_ssize_t[:] classes,
    const Py_ssize_t[:] must_starts,
    const Py_ssize_t[:] must,
    const Py_ssize_t[:] cannot_starts,
    const Py_ssize_t[:] cannot,
    const Py_ssize_t[:] class_starts,
    const Py_ssize_t[:] members,
):
    """Search from every possible end, no deeper than the best chain so far.

    The lists give each row's must-links, each row's cannot-links and each class's rows.
    """
    cdef Py_ssize_t n = classes.shape[0], best_depth = n, work = 0
    cdef Py_ssize_t source, head, row, own, i
    cdef bint has_enemies
    cdef Search search = Search(n)
    cdef Py_ssize_t[::1] enemy_of = np.full(n, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] class_entered = np.full(class_starts.shape[0], -1, dtype=np.intp)
    best = []
    for source in range(n):
        has_enemies = cannot_starts[source] < cannot_starts[source + 1]
        if not has_enemies and classes[source] < 0:
            continue
        for i in range(cannot_starts[source], cannot_starts[source + 1]):
            enemy_of[cannot[i]] = source
        search.start(source)
        head = 0
        while head < search.length:
            row = search.queue[head]
            own = classes[row]
            head += 1
            if enemy_of[row] == source or 0 <= own != classes[source] >= 0:
                best, best_depth = search.path_to(row), search.depth[row]
                break
            if search.depth[row] + 1 >= best_depth:
                continue
            search.step(row, must[must_starts[row]:must_starts[row + 1]])
            # Between two classes, a step inside a class never shortens the chain.
            if has_enemies and own >= 0 and class_entered[own] != source:
                class_entered[own] = source
                search.step(row, members[class_starts[own]:class_starts[own + 1]])
        if best_depth == 1:
            break
        poll(&work, 10 * search.length)
    return best
