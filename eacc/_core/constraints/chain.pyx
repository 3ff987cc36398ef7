"""The shortest chain of must-links whose ends must stay apart."""

import numpy as np

cimport cython

from eacc._core.signals cimport poll

cdef enum:
    BUDGET = 50_000_000  # steps, after which any valid chain will do


@cython.final
cdef class ChainSearch:
    """The state of a breadth-first search, reusable without clearing."""

    cdef Py_ssize_t[::1] queue, depth, previous, reached_from
    cdef Py_ssize_t origin, length, n_steps

    def __init__(self, Py_ssize_t n):
        self.queue, self.depth, self.previous, self.reached_from = np.full((4, n), -1, np.intp)

    cdef void start(self, Py_ssize_t origin) noexcept:
        self.origin, self.length = origin, 1
        self.queue[0], self.depth[origin], self.reached_from[origin] = origin, 0, origin

    cdef void step(self, Py_ssize_t row, const Py_ssize_t[:] others) noexcept:
        cdef Py_ssize_t i, other
        self.n_steps += 1 + others.shape[0]
        for i in range(others.shape[0]):
            other = others[i]
            if self.reached_from[other] != self.origin:
                self.reached_from[other] = self.origin
                self.depth[other], self.previous[other] = self.depth[row] + 1, row
                self.queue[self.length] = other
                self.length += 1

    cdef list path_to(self, Py_ssize_t row):
        path = [row]
        while row != self.origin:
            row = self.previous[row]
            path.append(row)
        return path[::-1]


def shortest_chain(
    const Py_ssize_t[:] classes,
    const Py_ssize_t[:] sources,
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
    cdef Py_ssize_t origin, head, row, own, i
    cdef bint has_enemies, same_source, hurried
    cdef ChainSearch search = ChainSearch(n)
    cdef Py_ssize_t[::1] enemy_of = np.full(n, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] class_entered = np.full(class_starts.shape[0], -1, dtype=np.intp)
    best = []
    for origin in range(n):
        has_enemies = cannot_starts[origin] < cannot_starts[origin + 1] or sources[origin] >= 0
        if not has_enemies and classes[origin] < 0:
            continue
        for i in range(cannot_starts[origin], cannot_starts[origin + 1]):
            enemy_of[cannot[i]] = origin
        hurried = search.n_steps > BUDGET
        if hurried and best:
            break
        search.start(origin)
        head = 0
        while head < search.length:
            row = search.queue[head]
            own = classes[row]
            head += 1
            same_source = row != origin and sources[row] == sources[origin] >= 0
            if same_source or enemy_of[row] == origin or 0 <= own != classes[origin] >= 0:
                best, best_depth = search.path_to(row), search.depth[row]
                break
            if search.depth[row] + 1 >= best_depth:
                continue
            search.step(row, must[must_starts[row]:must_starts[row + 1]])
            # Between two classes, a step inside a class never shortens the chain, but
            # with such steps every search finds one.
            if (has_enemies or hurried) and own >= 0 and class_entered[own] != origin:
                class_entered[own] = origin
                search.step(row, members[class_starts[own]:class_starts[own + 1]])
        if best_depth == 1:
            break
        poll(&work, 10 * search.length)
    return best
