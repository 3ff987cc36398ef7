"""The definition of a neighbourhood. Indexes only propose candidates, so they all agree."""

import numpy as np

from eacc._core.memory import require_memory

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from eacc._core.signals cimport poll
from eacc._core.structures.selection cimport select
from eacc._neighbors.lengths cimport squared_distances
from eacc._neighbors.points cimport Points

cdef enum:
    EXACT_COST = 8  # how much slower an exact distance is than one in a vector loop

# A ball reaches this many times its squared radius, which keeps ties between decimal numbers.
cdef double _TOLERANCE = 1 + 1e-9
TOLERANCE = _TOLERANCE


def require_room(n_bytes):
    """Raise a ``MemoryError`` unless so many more bytes of neighbourhoods fit."""
    require_memory(
        n_bytes,
        "The neighbour graph",
        "Lower n_neighbors, or cluster a sample. Rows at equal distances are all neighbours, so "
        "if there are many, add features that tell them apart.",
    )


@cython.final
cdef class Balls:
    """Collects, for one query after another, the smallest ball with more than ``k`` rows.

    `open` makes room, the caller writes there the numbers of some sites that include the whole
    ball, and `close` keeps those that belong to it. ``weights`` are the rows at each site.
    """

    def __init__(self, weights, Py_ssize_t k, Py_ssize_t n_queries):
        self.weights = weights
        self.k = k
        self.sizes = np.empty(n_queries, dtype=np.int32)
        self.members = np.empty(n_queries * min(k + 1, len(weights), 64) + 256, dtype=np.int32)
        self.lengths = np.empty(0)

    @property
    def site_weights(self):
        return np.asarray(self.weights)

    def blank(self, n_queries):
        """Empty `Balls` over the same sites."""
        return Balls(self.weights, self.k, n_queries)

    def arrays(self):
        """The number of sites in each ball, and all those sites."""
        return self.sizes.base, self.members.base[: self.n_members].copy()

    def add_candidates(
        self, Points queries, Py_ssize_t first_query, Points sites,
        const int64_t[::1] starts, const int64_t[::1] stops, const int32_t[::1] candidates,
    ):
        """Add a ball for each of consecutive queries, chosen among ``candidates[start:stop]``."""
        cdef Py_ssize_t query, n
        cdef int32_t *room
        with nogil:
            for query in range(starts.shape[0]):
                n = stops[query] - starts[query]
                room = self.open(n)
                memcpy(room, &candidates[starts[query]], n * sizeof(int32_t))
                if self._is_ball(n):
                    self._commit(n)
                else:
                    queries.measure(first_query + query, sites, room, n, &self.lengths[0])
                    self.close(n)
                    poll(&self.work, n * sites.n_keys)

    def add_rows(self, const double[::1] lengths, const int64_t[::1] offsets):
        """Add a ball for each row of stored d². Its members are positions within that row."""
        cdef Py_ssize_t row, n, step
        cdef double reach
        with nogil:
            for row in range(offsets.shape[0] - 1):
                n, reach = offsets[row + 1] - offsets[row], INFINITY
                step = n // (32 * (self.k + 1))
                if step > 1:  # the ball of a sample is no smaller, and rules out most of the row
                    reach = self._radius(self._take(&lengths[offsets[row]], n, step, reach))
                self.close(self._take(&lengths[offsets[row]], n, 1, reach * _TOLERANCE))

    cdef Py_ssize_t _take(
        self, const double *row, Py_ssize_t n, Py_ssize_t step, double reach
    ) except -1 nogil:
        """Make candidates of every ``step``-th entry that is within reach, and count them."""
        cdef int32_t *room = self.open(n)
        cdef Py_ssize_t i = 0, count = 0
        while i < n:
            if row[i] <= reach:
                room[count], self.lengths[count] = i, row[i]
                count += 1
            i += step
        return count

    cdef int32_t *open(self, Py_ssize_t n) except NULL nogil:
        """Room for ``n`` candidates."""
        if n >= self.lengths.shape[0] or self.n_members + n >= self.members.shape[0]:
            with gil:
                self._grow(n)
        return &self.members[self.n_members]

    cdef int close_around(
        self, Py_ssize_t n, const double *query, const double *points, Py_ssize_t d
    ) except -1 nogil:
        """Measure the ``n`` candidates from the query, unless it needs them all, and `close`."""
        if self._is_ball(n):
            self._commit(n)
            return 0
        squared_distances(query, points, d, &self.members[self.n_members], n, &self.lengths[0])
        self.close(n)
        self.cost += EXACT_COST * n * (d + 16)
        return poll(&self.work, n * d)

    cdef void close(self, Py_ssize_t n) noexcept nogil:
        """Keep those of the ``n`` candidates whose `lengths` put them in the ball."""
        cdef int32_t *room = &self.members[self.n_members]
        cdef Py_ssize_t i, size = 0
        if self._needs_all(n):
            self._commit(n)
            return
        cdef double reach = self._radius(n) * _TOLERANCE
        for i in range(n):
            room[size] = room[i]
            size += self.lengths[i] <= reach
        self._commit(size)

    cdef int _grow(self, Py_ssize_t n) except -1:
        if n >= self.lengths.shape[0]:
            self.lengths, self.keys = np.empty((2, 2 * n + 64))
            self.key_weights = np.empty(2 * n + 64, dtype=np.intp)
        if self.n_members + n >= self.members.shape[0]:
            require_room(8 * (self.n_members + n))
            members = np.empty(2 * (self.n_members + n), dtype=np.int32)
            members[: self.n_members] = self.members.base[: self.n_members]
            self.members = members
        return 0

    cdef void _commit(self, Py_ssize_t size) noexcept nogil:
        self.sizes[self.n_balls] = size
        self.n_balls += 1
        self.n_members += size

    cdef bint _is_ball(self, Py_ssize_t n) noexcept nogil:
        """Whether the candidates hold so few rows that none can be left out."""
        cdef const int32_t *room = &self.members[self.n_members]
        cdef Py_ssize_t i, rows = 0
        for i in range(n):
            rows += self.weights[room[i]]
        return rows <= self.k + 1

    cdef bint _needs_all(self, Py_ssize_t n) noexcept nogil:
        """Whether the rows that are clearly nearer than the farthest candidate are too few."""
        cdef const int32_t *room = &self.members[self.n_members]
        cdef Py_ssize_t i, rows = 0
        cdef double longest = 0
        for i in range(n):
            longest = max(longest, self.lengths[i])
        for i in range(n):
            rows += self.weights[room[i]] * (self.lengths[i] * _TOLERANCE < longest)
        return rows <= self.k

    cdef double _radius(self, Py_ssize_t n) noexcept nogil:
        """The least length with more than ``k`` rows at or below it, which must exist."""
        cdef double *keys = &self.keys[0]
        cdef Py_ssize_t *weights = &self.key_weights[0]
        cdef Py_ssize_t i, count, rows, allowed = self.k
        for i in range(n):
            keys[i], weights[i] = self.lengths[i], self.weights[self.members[self.n_members + i]]
        while n > 1:
            count, rows = max(1, allowed if allowed < n else n // 2), 0
            select(keys, weights, n, count)
            for i in range(count):
                rows += weights[i]
            if rows > allowed:
                n = count
            else:
                keys, weights, n, allowed = keys + count, weights + count, n - count, allowed - rows
        return keys[0]
