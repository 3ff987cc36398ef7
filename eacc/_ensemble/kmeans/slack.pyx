"""Lloyd's k-means for many dimensions: Elkan's bounds, kept for leaves instead of rows."""

import numpy as np

cimport cython
from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from eacc._ensemble.kmeans.lloyd cimport Lloyd
from eacc._ensemble.kmeans.scoring cimport (
    LEAF,
    challenge,
    distances_to_ball,
    restart,
    tabulate,
    use_up_slack,
)

cdef double ROUNDING = 0.9999  # narrows a slack by more than it can be wrong


cdef squared_lengths(tiles):
    """Of each row, added up in order. ``np.einsum`` fuses its products on some processors."""
    return np.square(tiles).sum(axis=1)


@cython.final
cdef class SlackLloyd(Lloyd):
    """A centre is further from each row of a leaf than that row's nearest, by at least its slack.

    The slack shrinks as the centre drifts and as the rows' own centres drift away from them.
    Only when it runs out is the centre scored against the leaf again.
    """

    cdef double[::1] radii            # of a ball around each leaf
    cdef int32_t[::1] rivals          # the centres that have no slack left at one leaf

    # As bytes, since they have the precision of the tiles. scoring.h describes the last three.
    cdef uint8_t[:, ::1] slack        # [leaf, centre]
    cdef uint8_t[:, ::1] middles      # [leaf, feature], of the balls
    cdef uint8_t[:, ::1] depths       # [leaf, row]: the square of how far inside its ball it is
    cdef uint8_t[::1] used            # [centre]: the slack that its drift uses up
    cdef uint8_t[::1] margins         # [rival]: its new slack
    cdef uint8_t[::1] table
    cdef uint8_t[:, ::1] bests, row_halves

    def __init__(self, leaves, Py_ssize_t max_k, stop):
        super().__init__(leaves, max_k, stop)
        tiles = leaves.tiles
        middles = tiles.mean(axis=2)
        distances = np.sqrt(squared_lengths(tiles - middles[:, :, None]))
        radii = distances.max(axis=1)
        self.middles = middles.view(np.uint8)
        self.radii = radii.astype(np.float64) / ROUNDING
        self.depths = np.square(radii[:, None] - distances).view(np.uint8)

        self.rivals = np.empty(max_k, dtype=np.int32)
        self.slack = self.zeros(self.n_leaves, (max_k + 63) // 64 * 64)
        self.used, self.margins = self.zeros(2, self.scorer.stride)
        self.table = self.zeros((self.n_features + 2) * self.scorer.stride)
        self.bests = self.zeros(self.n_leaves, LEAF)
        self.scorer.bests = &self.bests[0, 0]
        if leaves.expand:
            self.row_halves = (squared_lengths(tiles) / 2).view(np.uint8)
            self.scorer.row_halves = &self.row_halves[0, 0]

    @staticmethod
    def workspace_bytes(leaves, max_k):
        slack = len(leaves.tiles) * max_k * leaves.tiles.itemsize
        return Lloyd.workspace_bytes(leaves, max_k) + slack + leaves.tiles.nbytes

    cdef int assign(self, bint first) except -1 nogil:
        if self.scorer.wide:
            return self.assign_leaves(<double *>&self.used[0], first)
        return self.assign_leaves(<float *>&self.used[0], first)

    cdef int assign_leaves(self, floating *used, bint first) except -1 nogil:
        cdef Py_ssize_t centre, leaf
        for centre in range(self.k):
            used[centre] = 0 if first else self.drift[centre]
        if first:
            tabulate(&self.scorer, &self.all_centres[0], self.k, &self.table[0])
        for leaf in range(self.n_leaves):
            if first:
                self.start_from_ball(leaf)
            self.assign_leaf(leaf, <floating *>&self.slack[leaf, 0], first)
        return 0

    cdef void start_from_ball(self, Py_ssize_t leaf) noexcept nogil:
        """A centre is at least as far from a row as from the ball, plus the row's depth in it."""
        memcpy(&self.bests[leaf, 0], &self.depths[leaf, 0], self.bests.shape[1])
        distances_to_ball(
            &self.scorer, &self.table[0], self.k, &self.middles[leaf, 0], self.radii[leaf],
            ROUNDING, &self.slack[leaf, 0],
        )

    cdef int assign_leaf(self, Py_ssize_t leaf, floating *slack, bint first) except -1 nogil:
        """Score the leaf's own centres if one has moved, then the others that have no slack."""
        cdef const int32_t *owners = &self.owners[leaf, 0]
        cdef Py_ssize_t i, n_rivals, n_owners = self.n_owners[leaf]
        cdef floating *margins = <floating *>&self.margins[0]
        cdef int32_t *rivals = &self.rivals[0]
        cdef int32_t nearest[LEAF]
        cdef double growth = 0
        cdef bint stirred = False
        memcpy(nearest, &self.labels[leaf, 0], sizeof(nearest))
        for i in range(n_owners):
            stirred |= self.drift[owners[i]] > 0
            slack[owners[i]] = INFINITY
        if stirred:
            growth = restart(&self.scorer, leaf, owners, n_owners, nearest, margins)
        n_rivals = use_up_slack(&self.scorer, slack, &self.used[0], growth, self.k, rivals)
        for i in range(n_owners):
            slack[owners[i]] = 0
        if n_rivals:
            challenge(&self.scorer, leaf, rivals, n_rivals, nearest, margins)
            for i in range(n_rivals):
                slack[rivals[i]] = margins[i] * ROUNDING
        if stirred or n_rivals:
            self.relabel(leaf, nearest, first)
        return self.spend((n_owners + n_rivals) * LEAF * self.n_features + 8 * self.k)
