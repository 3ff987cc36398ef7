"""Lloyd's k-means for few dimensions: centres are filtered down a tree of bounding boxes."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint8_t

from eacc._ensemble.kmeans.lloyd cimport Lloyd
from eacc._ensemble.kmeans.scoring cimport LEAF, find_nearest, keep_near_box, tabulate

cdef enum:
    FAN_OUT = 4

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
    cdef double[::1] radius
    cdef double least_radius     # whose square does not vanish

    # As bytes, since they have the precision of the tiles.
    cdef uint8_t[:, ::1] boxes   # of each node
    cdef uint8_t[:, ::1] tables  # of the candidates of the node being visited on each level

    def __init__(self, leaves, Py_ssize_t max_k, stop):
        super().__init__(leaves, max_k, stop)
        lows, highs = [leaves.tiles.min(axis=2)], [leaves.tiles.max(axis=2)]
        while self.top == 0 or len(lows[self.top]) > 1:
            starts = np.arange(0, len(lows[self.top]), FAN_OUT)
            lows.append(np.minimum.reduceat(lows[self.top], starts))
            highs.append(np.maximum.reduceat(highs[self.top], starts))
            self.top += 1
        self.level_start = np.cumsum([0, *map(len, lows)], dtype=np.intp)
        self.boxes = np.hstack([np.vstack(lows), np.vstack(highs)]).view(np.uint8)
        self.radius = np.empty(len(self.boxes))
        self.least_radius = np.sqrt(self.n_features * np.finfo(leaves.tiles.dtype).tiny)
        self.tables = self.zeros(self.top + 1, (self.n_features + 2) * self.scorer.stride)

    cdef int assign(self, bint first) except -1 nogil:
        self.widen_radii(first)
        tabulate(&self.scorer, &self.all_centres[0], self.k, &self.tables[self.top, 0])
        return self.visit(self.top, 0, self.k, first)

    cdef int widen_radii(self, bint first) except -1 nogil:
        """A row is at most as much further from its old centre as that centre has moved.

        Before the first pass, the radius is measured to the centres that the leaf starts with.
        """
        cdef Py_ssize_t leaf, level, i, node, parent
        cdef int32_t nearest[LEAF]
        cdef void *table = &self.tables[0, 0]
        cdef double growth, widest
        for leaf in range(self.n_leaves):
            if first:
                tabulate(&self.scorer, &self.owners[leaf, 0], self.n_owners[leaf], table)
                self.radius[leaf] = find_nearest(
                    &self.scorer, leaf, table, self.n_owners[leaf], nearest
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
                widest = self.radius[parent] if i % FAN_OUT else 0
                self.radius[parent] = max(widest, self.radius[node])
        return self.spend(self.n_leaves * LEAF * 8)

    cdef int visit(
        self, Py_ssize_t level, Py_ssize_t index, Py_ssize_t count, bint first
    ) except -1 nogil:
        """Hand a node's ``count`` candidates on to its children."""
        cdef Py_ssize_t child, kept, below = self.level_start[level - 1]
        cdef Py_ssize_t stop = min((index + 1) * FAN_OUT, self.level_start[level] - below)
        cdef void *nearby = &self.tables[level - 1, 0]
        cdef int32_t nearest[LEAF]
        for child in range(index * FAN_OUT, stop):
            kept = keep_near_box(
                &self.scorer, &self.tables[level, 0], count, &self.boxes[below + child, 0],
                self.radius[below + child] * ROUNDING + self.least_radius, nearby,
            )
            if kept and level > 1:
                self.visit(level - 1, child, kept, first)
            elif kept:
                self.radius[child] = find_nearest(&self.scorer, child, nearby, kept, nearest)
                self.relabel(child, nearest, first)
        return self.spend(count * FAN_OUT * LEAF * self.n_features)
