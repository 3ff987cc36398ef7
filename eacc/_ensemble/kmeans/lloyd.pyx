"""Lloyd's k-means, all but the search for each row's nearest centre."""

from concurrent.futures import CancelledError

import numpy as np

from eacc._core.simd.cpu import instruction_set
from eacc._ensemble.starts import draw_starts

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from eacc._core.simd.isa cimport lowest_bit
from eacc._ensemble.kmeans.scoring cimport LEAF, differing_rows, list_distinct

LEAF_SIZE = LEAF


cdef class Lloyd:
    """One thread's workspace for k-means on `Leaves`, with up to ``max_k`` centres.

    A subclass supplies `assign`. Each is exact up to rounding, but prunes in its own way.
    A centre that loses all its rows stays where it is. Setting the event ``stop`` ends a run.
    """

    def __init__(self, leaves, Py_ssize_t max_k, stop):
        self.leaves = leaves
        self.stop = stop
        self.masses = leaves.masses
        self.least_weight = leaves.masses[:, self.masses.shape[1] - 1].min()
        self.n_rows = len(leaves.masses)
        self.n_leaves, self.n_features, _ = leaves.tiles.shape

        self.centres = np.zeros((max_k, self.n_features))
        self.narrow = np.zeros((max_k, self.n_features), dtype=np.float32)
        self.sums = np.empty((max_k, self.n_features + 1))
        self.all_centres = np.arange(max_k, dtype=np.int32)
        self.halves = np.empty(max_k)
        self.drift = np.empty(max_k)
        self.changed = np.empty(max_k, dtype=np.uint8)
        self.labels = np.empty((self.n_leaves, LEAF), dtype=np.int32)
        self.owners = np.empty((self.n_leaves, LEAF), dtype=np.int32)
        self.n_owners = np.empty(self.n_leaves, dtype=np.int32)

        self.scorer.isa = instruction_set()
        self.scorer.wide = leaves.tiles.dtype == np.float64
        self.scorer.n_features = self.n_features
        self.scorer.tiles = <const void *><size_t>leaves.tiles.ctypes.data
        self.scorer.centre_halves = &self.halves[0]
        self.scorer.drift = &self.drift[0]
        # Room for four more of the widest vectors, and never a multiple of the page size.
        self.scorer.stride = 16 * ((max_k // 16 + 5) | 1)
        if self.scorer.wide:
            self.scorer.centres = &self.centres[0, 0]
        else:
            self.scorer.centres = &self.narrow[0, 0]

    @staticmethod
    def workspace_bytes(leaves, max_k):
        """About how much memory one instance takes."""
        return 10 * len(leaves.masses) + 50 * max_k * leaves.masses.shape[1]

    def run(self, uint64_t seed, Py_ssize_t k, int max_passes=30):
        """Start from ``k`` random rows; return a view of the labels of the distinct rows."""
        cdef int n_passes
        if k > self.centres.shape[0]:
            raise ValueError(f"There is no room for {k} centres.")
        cdef const Py_ssize_t[::1] starts = draw_starts(
            seed, k, self.leaves.places, self.n_rows, self.leaves.weights
        )
        self.k = k
        with nogil:
            self._start(&starts[0])
            for n_passes in range(max_passes):
                self.assign(n_passes == 0)
                if not self._move_centres():
                    break
        return np.asarray(self.labels).reshape(-1)[: self.n_rows]

    def zeros(self, *shape):
        """The bytes of a new array in the precision of the tiles."""
        return np.zeros(shape, self.leaves.tiles.dtype).view(np.uint8)

    cdef int assign(self, bint first) except -1 nogil:
        """Call `relabel` on every leaf in which a row may have a new nearest centre."""
        with gil:
            raise NotImplementedError

    cdef void relabel(self, Py_ssize_t leaf, const int32_t *nearest, bint first) noexcept nogil:
        """Move the rows of a leaf to their nearest centres."""
        cdef int32_t *labels = &self.labels[leaf, 0]
        cdef Py_ssize_t row, width = self.n_features + 1
        cdef Py_ssize_t size = min(<Py_ssize_t>LEAF, self.n_rows - leaf * LEAF)
        cdef const double *masses = &self.masses[leaf * LEAF, 0]
        cdef double *sums = &self.sums[0, 0]
        cdef uint8_t *changed = &self.changed[0]
        cdef uint64_t moving = ~0ULL >> (64 - size)
        if not first:
            moving &= differing_rows(self.scorer.isa, labels, nearest)
            if not moving:
                return
        while moving:
            row = lowest_bit(moving)
            moving &= moving - 1
            add(sums + nearest[row] * width, masses + row * width, 1, width)
            changed[nearest[row]] = True
            if not first:
                add(sums + labels[row] * width, masses + row * width, -1, width)
                changed[labels[row]] = True
        memcpy(labels, nearest, LEAF * sizeof(int32_t))
        self.n_owners[leaf] = list_distinct(self.scorer.isa, nearest, &self.owners[leaf, 0])

    cdef int spend(self, Py_ssize_t steps) except -1 nogil:
        """Count scalar steps of work, and now and then look for Ctrl-C or a request to stop."""
        self.work += steps
        if self.work > 100_000_000:
            self.work = 0
            with gil:
                PyErr_CheckSignals()
                if self.stop.is_set():
                    raise CancelledError
        return 0

    cdef void _start(self, const Py_ssize_t *starts) noexcept nogil:
        """Put the centres on the rows ``starts``, which are in tree order."""
        cdef Py_ssize_t leaf, first, count = 0
        for leaf in range(self.n_leaves):
            first = count
            while count < self.k and starts[count] < (leaf + 1) * LEAF:
                self._place(count, &self.masses[starts[count], 0])
                self.drift[count] = INFINITY
                count += 1
            self.n_owners[leaf] = count - first
            self._guess_owners(leaf, first)
        memset(&self.changed[0], 0, self.k)
        memset(&self.sums[0, 0], 0, self.k * (self.n_features + 1) * sizeof(double))

    cdef void _guess_owners(self, Py_ssize_t leaf, Py_ssize_t start) noexcept nogil:
        """Start a leaf with the centres drawn from it, and the next ones on either side."""
        cdef Py_ssize_t i, stop = min(start + self.n_owners[leaf] + 2, self.k)
        start = max(start - 2, 0)
        self.n_owners[leaf] = min(stop - start, <Py_ssize_t>LEAF)
        for i in range(self.n_owners[leaf]):
            self.owners[leaf, i] = start + i

    cdef double _place(self, Py_ssize_t centre, const double *mass) noexcept nogil:
        """Put a centre at the mean that a sum of masses stands for; return how far it moved."""
        cdef double *position = &self.centres[centre, 0]
        cdef float *narrow = &self.narrow[centre, 0]
        cdef double value, moved = 0, square = 0, scale = 1 / mass[self.n_features]
        cdef Py_ssize_t j
        for j in range(self.n_features):
            value = mass[j] * scale
            if not self.scorer.wide:
                narrow[j] = <float>value
                value = narrow[j]
            moved += (value - position[j]) * (value - position[j])
            square += value * value
            position[j] = value
        self.halves[centre] = square / 2
        return sqrt(moved)

    cdef bint _move_centres(self) noexcept nogil:
        """Move each centre to the mean of its rows; return whether any moved."""
        cdef Py_ssize_t centre
        cdef bint any_moved = False
        memset(&self.drift[0], 0, self.k * sizeof(double))
        for centre in range(self.k):
            if not self.changed[centre]:
                continue
            self.changed[centre] = False
            if self.sums[centre, self.n_features] > self.least_weight / 2:
                self.drift[centre] = self._place(centre, &self.sums[centre, 0])
                any_moved |= self.drift[centre] > 0
            else:  # drop what rounding has left of the rows that have gone
                memset(&self.sums[centre, 0], 0, (self.n_features + 1) * sizeof(double))
        return any_moved


cdef inline void add(double *total, const double *mass, int sign, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t j
    if width == 3:  # in the plane, setting up a vector loop would cost more than the sums
        for j in range(3):
            total[j] += sign * mass[j]
    else:
        for j in range(width):
            total[j] += sign * mass[j]
