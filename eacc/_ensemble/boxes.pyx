"""Lloyd's k-means for few features: centres are filtered down a tree of bounding boxes."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint64_t

from eacc._ensemble.lloyd cimport Lloyd
from eacc._ensemble.scoring cimport LEAF, find_nearest, lowest_bit, near_box

cdef enum:
    FAN_OUT = 8

cdef double ROUNDING = 1.0001  # widens a radius by more than a distance can be wrong


@cython.final
cdef class BoxLloyd(Lloyd):
    """Every row under a node has a centre within the node's radius.

    So only the centres within that radius of the node's box can be nearest to one of its rows,
    and if none of them has moved, no row under the node changes its label.
    """

    # Nodes are numbered level by level, from the leaves up to the root.
    cdef Py_ssize_t[::1] level_start
    cdef Py_ssize_t top
    cdef const double[:, ::1] low, high
    cdef double[::1] radius
    cdef double least_radius            # whose square does not vanish

    # The candidates of the node being visited on each level, in blocks of 64.
    cdef int32_t[:, ::1] ids            # [level, candidate]
    cdef double[:, :, :, ::1] points    # [level, block, feature, candidate]
    cdef uint64_t[:, ::1] moved         # [level, block], a bit for each candidate
    cdef uint64_t[::1] near             # [block]

    def __init__(self, leaves, Py_ssize_t max_k, stop):
        super().__init__(leaves, max_k, stop)
        lows, highs = [leaves.tiles.min(axis=2)], [leaves.tiles.max(axis=2)]
        while len(lows) == 1 or len(lows[len(lows) - 1]) > 1:
            starts = np.arange(0, len(lows[self.top]), FAN_OUT)
            lows.append(np.minimum.reduceat(lows[self.top], starts))
            highs.append(np.maximum.reduceat(highs[self.top], starts))
            self.top += 1
        self.level_start = np.cumsum([0, *map(len, lows)], dtype=np.intp)
        self.low = np.concatenate(lows, dtype=np.float64)
        self.high = np.concatenate(highs, dtype=np.float64)
        self.radius = np.empty(len(self.low))
        self.least_radius = np.sqrt(self.n_features * np.finfo(leaves.tiles.dtype).tiny)

        n_blocks = (max_k + 63) // 64
        self.ids = np.empty((self.top + 1, 64 * n_blocks), dtype=np.int32)
        self.points = np.zeros((self.top + 1, n_blocks, self.n_features, 64))
        self.moved = np.empty((self.top + 1, n_blocks), dtype=np.uint64)
        self.near = np.empty(n_blocks, dtype=np.uint64)

    cdef int assign(self, bint first) except -1 nogil:
        cdef Py_ssize_t centre
        self.widen_radii(first)
        for centre in range(self.k):
            self.ids[self.top, centre] = centre
        return self.visit(self.top, 0, self.k, first)

    cdef int widen_radii(self, bint first) except -1 nogil:
        """A row is at most as much further from its old centre as that centre has moved."""
        cdef Py_ssize_t leaf, level, i, node, parent
        cdef int32_t nearest[LEAF]
        cdef double growth
        for leaf in range(self.n_leaves):
            if first:
                self.radius[leaf] = find_nearest(
                    &self.scorer, leaf, &self.owners[leaf, 0], self.n_owners[leaf], nearest
                )
            else:
                growth = 0
                for i in range(self.n_owners[leaf]):
                    growth = max(growth, self.drift[self.owners[leaf, i]])
                self.radius[leaf] += growth
        for level in range(self.top):
            for i in range(self.level_start[level + 1] - self.level_start[level]):
                node = self.level_start[level] + i
                parent = self.level_start[level + 1] + i // FAN_OUT
                if i % FAN_OUT == 0 or self.radius[node] > self.radius[parent]:
                    self.radius[parent] = self.radius[node]
        return self.spend(self.n_leaves * LEAF * 8)

    cdef int visit(
        self, Py_ssize_t level, Py_ssize_t index, Py_ssize_t count, bint first
    ) except -1 nogil:
        """Hand a node's ``count`` candidates on to its children."""
        cdef Py_ssize_t child, kept, below = self.level_start[level - 1]
        cdef Py_ssize_t stop = min((index + 1) * FAN_OUT, self.level_start[level] - below)
        cdef int32_t nearest[LEAF]
        self.gather(level, count, first)
        for child in range(index * FAN_OUT, stop):
            kept = self.filter(level, count, below + child)
            if kept == 0:
                continue
            if level > 1:
                self.visit(level - 1, child, kept, first)
            else:
                self.radius[child] = find_nearest(
                    &self.scorer, child, &self.ids[0, 0], kept, nearest
                )
                self.relabel(child, nearest, first)
        return self.spend(count * FAN_OUT * LEAF * self.n_features)

    cdef void gather(self, Py_ssize_t level, Py_ssize_t count, bint first) noexcept nogil:
        """Lay the candidates out for `near_box`, and note which have moved."""
        cdef Py_ssize_t block, i, j, centre, d = self.n_features
        cdef const int32_t *ids
        cdef const double *centres = &self.centres[0, 0]
        cdef double *points
        cdef uint64_t moved
        for block in range((count + 63) // 64):
            ids = &self.ids[level, 64 * block]
            points = &self.points[level, block, 0, 0]
            moved = 0
            for i in range(min(count - 64 * block, 64)):
                moved |= <uint64_t>(self.drift[ids[i]] > 0) << i
            for j in range(d):
                for i in range(min(count - 64 * block, 64)):
                    points[64 * j + i] = centres[ids[i] * d + j]
            self.moved[level, block] = ~0ULL if first else moved

    cdef Py_ssize_t filter(
        self, Py_ssize_t level, Py_ssize_t count, Py_ssize_t node
    ) noexcept nogil:
        """List a child's candidates on the level below, and count them; 0 if none has moved."""
        cdef Py_ssize_t block, size, kept = 0, n_blocks = (count + 63) // 64
        cdef double radius = self.radius[node] * ROUNDING + self.least_radius
        cdef const int32_t *ids = &self.ids[level, 0]
        cdef int32_t *kept_ids = &self.ids[level - 1, 0]
        cdef uint64_t near, stirred = 0
        for block in range(n_blocks):
            size = min(count - 64 * block, 64)
            self.near[block] = ~0ULL >> (64 - size) & near_box(
                self.scorer.isa, &self.points[level, block, 0, 0], size, self.n_features,
                &self.low[node, 0], &self.high[node, 0], radius,
            )
            stirred |= self.near[block] & self.moved[level, block]
        if not stirred:
            return 0
        for block in range(n_blocks):
            near = self.near[block]
            while near:
                kept_ids[kept] = ids[64 * block + lowest_bit(near)]
                kept += 1
                near &= near - 1
        return kept
