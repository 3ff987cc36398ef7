"""Joining clusters in order of their closest two rows: constrained single link over the features.

The rows sit in a binary tree of boxes. A *run*, the rows of one cluster in one leaf, waits in a
heap with its nearest row in a set that it may join. Joins only take candidates away, so the heap
holds lower bounds, and a run searches again when its turn comes with a stale one. It looks only a
little further than the best that its set already knows, and not at all if the set can join none.
"""

import numpy as np

from eacc._core.simd.cpu import instruction_set
from eacc._core.inputs.labels import number_by_first_row
from eacc._neighbors.tree import spatial_order

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport UINT64_MAX, uint64_t
from libc.string cimport memset

from eacc._core.constraints.sets cimport CLASS_MARK, ConstrainedSets
from eacc._core.signals cimport poll
from eacc._core.structures.heap cimport Heap, Heaps, discard, put
from eacc._core.simd.distance_loops cimport leaf_distances
from eacc._hierarchy.merges cimport Merges

cdef enum:
    LEAF = 32  # rows that `leaf_distances` takes at once
    MIXED = -1
    SLACK = 4  # on the squared distance, so that a run searches again only O(log) times

cdef double ROUNDING = 1e-12

# What is known of the marks of the sets in a node. Marks only grow, so old knowledge stays true.
cdef struct Marks:
    uint64_t common  # to all of them
    uint64_t kinds   # bit k: some set has just the marks k, of the six commonest sources

cdef struct Find:
    Py_ssize_t cluster  # -1 if there is none within the distance
    double distance     # squared


def join_closest_rows(ConstrainedSets sets, X, cluster_of_row):
    """Make every allowed join, closest rows first, and return the pairs of clusters.

    Two sets with classes may never join, so only those without one search.
    """
    cdef SetTree tree = SetTree(sets, X, cluster_of_row)
    clusters = np.asarray(tree.clusters)
    changes = (np.diff(clusters, prepend=-1) != 0) | (np.arange(len(clusters)) % LEAF == 0)
    cdef const Py_ssize_t[::1] starts = np.append(np.flatnonzero(changes), len(clusters))
    cdef Py_ssize_t n_runs = starts.shape[0] - 1, n_sets = sets.n_items, run, own
    cdef Py_ssize_t[::1] candidates = np.full(n_runs, -1, dtype=np.intp)
    cdef Find[::1] known = np.zeros(n_sets, dtype=[("cluster", np.intp), ("distance", np.float64)])
    cdef Heaps memory = Heaps(n_runs, [n_runs])
    cdef Heap *heap = memory.heaps
    cdef Merges merges = Merges(n_sets)
    cdef Find found
    known.base["cluster"] = -1
    with nogil:
        for run in range(n_runs):
            put(heap, run, -1, run)
        while heap.length and merges.count < n_sets - 1:
            run = heap.entries[0].item
            own = tree.clusters[starts[run]]
            if candidates[run] >= 0 and sets.try_join(own, candidates[run]):
                merges.add(own, candidates[run], 0)
            own = sets.find(own)
            found = Find(-1, INFINITY)
            if not sets.marks[own] & CLASS_MARK and known[own].distance < INFINITY:
                found = tree.nearest(starts[run], starts[run + 1], &known[own])
            candidates[run] = found.cluster
            if found.distance < INFINITY:
                put(heap, run, found.distance, run + n_runs * (found.cluster < 0))
            else:
                discard(heap, run)
            poll(&tree.work, 100)
    return merges.arrays()[0]


def rows_by_leaf(X, cluster_of_row):
    """Pack nearby rows into leaves, sorted by cluster in each, and fill them up with repeats.

    Any cluster that is not tiny gets leaves of its own, which a search can skip all at once.
    """
    order = spatial_order(X)
    clusters = cluster_of_row[order]
    tiny = np.bincount(clusters)[clusters] < LEAF // 2
    sections = number_by_first_row(np.where(tiny, 0, clusters + 1))
    sizes = np.bincount(sections)
    repeats = np.ones_like(order)
    repeats[np.cumsum(sizes) - 1] += -sizes % LEAF
    order = np.repeat(order[np.argsort(sections, kind="stable")], repeats).reshape(-1, LEAF)
    return np.take_along_axis(order, np.argsort(cluster_of_row[order], kind="stable"), axis=1)


@cython.final
cdef class SetTree:
    """Node 1 is the root, node ``i`` has children ``2i`` and ``2i + 1``, and leaves come last."""

    cdef ConstrainedSets sets
    cdef Py_ssize_t first_leaf, n_columns, work
    cdef const double[:, :, ::1] leaves  # leaf, column, row
    cdef const Py_ssize_t[::1] clusters  # of the rows, in tree order
    cdef const double[:, ::1] centres    # of the leaves
    cdef const double[::1] radii
    cdef const double[:, ::1] low, high  # of the nodes
    cdef Py_ssize_t[::1] owner           # a cluster in the set that holds the whole node, or MIXED
    cdef Marks[::1] marks                # of the nodes, kept up only if there are sources
    cdef bint has_sources
    cdef int isa

    # The search under way.
    cdef Py_ssize_t start, stop, root
    cdef uint64_t fitting_kinds
    cdef double[::1] run_low, run_high
    cdef Find best

    def __init__(self, ConstrainedSets sets, X, cluster_of_row):
        order = rows_by_leaf(X, cluster_of_row)
        n_leaves = len(order)
        leaves, clusters = np.ascontiguousarray(X[order].transpose(0, 2, 1)), cluster_of_row[order]
        first = 1 << (n_leaves - 1).bit_length()
        low = np.full((2 * first, X.shape[1]), np.inf)
        high = -low
        owner = np.full(2 * first, clusters[n_leaves - 1, 0])  # an empty node is like the last leaf
        low[first:first + n_leaves] = leaves.min(axis=2)
        high[first:first + n_leaves] = leaves.max(axis=2)
        owner[:first + n_leaves] = MIXED
        for node in range(first - 1, 0, -1):
            np.minimum(low[2 * node], low[2 * node + 1], out=low[node])
            np.maximum(high[2 * node], high[2 * node + 1], out=high[node])

        self.sets, self.first_leaf, self.n_columns = sets, first, X.shape[1]
        self.leaves, self.clusters = leaves, clusters.ravel()
        centres = leaves.mean(axis=2)
        self.centres = centres
        self.radii = np.linalg.norm(leaves - centres[:, :, None], axis=1).max(axis=1)
        self.low, self.high, self.owner = low, high, owner
        self.run_low, self.run_high = np.empty((2, X.shape[1]))
        self.has_sources = (sets.marks_of_items() > CLASS_MARK).any()
        self.marks = np.zeros(2 * first, dtype="u8,u8")
        self.marks[:] = Marks(UINT64_MAX, 0)
        self.isa = instruction_set()
        for node in range(first + n_leaves - 1, 0, -1):
            self.update_owner(node)
            self.update_marks(node)

    cdef Find nearest(self, Py_ssize_t start, Py_ssize_t stop, Find *known) noexcept nogil:
        """The nearest cluster that a run may join. ``known`` is the best so far of its set."""
        cdef Py_ssize_t column, row
        cdef double x
        for column in range(self.n_columns):
            self.run_low[column], self.run_high[column] = INFINITY, -INFINITY
            for row in range(start, stop):
                x = self.leaves[start // LEAF, column, row % LEAF]
                self.run_low[column] = min(self.run_low[column], x)
                self.run_high[column] = max(self.run_high[column], x)
        self.start, self.stop, self.root = start, stop, self.sets.find(self.clusters[start])
        self.fitting_kinds = kinds_that_fit(self.sets.marks[self.root])
        if known.cluster < 0 or not self.sets.may_join(self.root, known.cluster):
            known[0] = Find(-1, INFINITY)
        self.best = Find(-1, SLACK * known.distance)
        self.visit(1)
        if self.best.distance < known.distance:
            known[0] = self.best
        return self.best

    cdef void visit(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t near = 2 * node
        cdef double to_near, to_far
        if node >= self.first_leaf:
            self.scan(node - self.first_leaf)
        else:
            to_near, to_far = self.bound(near), self.bound(near + 1)
            if to_far < to_near:
                near, to_near, to_far = near + 1, to_far, to_near
            if to_near < self.best.distance:
                self.visit(near)
            if to_far < self.best.distance:
                self.visit(near ^ 1)
        if self.owner[node] == MIXED:
            self.update_owner(node)
        if self.has_sources:
            self.update_marks(node)

    cdef double bound(self, Py_ssize_t node) noexcept nogil:
        """No row of the node that the run may join is closer than this."""
        cdef Py_ssize_t column
        cdef double gap, total = 0
        if self.marks[node].common & self.sets.marks[self.root]:
            return INFINITY
        if not self.marks[node].kinds & self.fitting_kinds:
            return INFINITY
        if self.owner[node] != MIXED and not self.sets.may_join(self.root, self.owner[node]):
            return INFINITY
        for column in range(self.n_columns):
            gap = max(
                self.low[node, column] - self.run_high[column],
                self.run_low[column] - self.high[node, column],
                0,
            )
            total += gap * gap
        self.work += self.n_columns
        return total

    cdef void scan(self, Py_ssize_t leaf) noexcept nogil:
        cdef double barred[LEAF]
        cdef double bounds[LEAF]
        cdef double distances[LEAF]
        cdef const Py_ssize_t *clusters = &self.clusters[leaf * LEAF]
        cdef Py_ssize_t row, lane
        cdef double least
        for lane in range(LEAF):
            if lane and clusters[lane] == clusters[lane - 1]:
                barred[lane] = barred[lane - 1]
            else:
                barred[lane] = 0 if self.sets.may_join(self.root, clusters[lane]) else INFINITY
        self.bound_rows(leaf, barred, bounds)
        for row in range(self.start, self.stop):
            if bounds[row % LEAF] >= self.best.distance:
                continue
            least = self.to_leaf(
                &self.leaves[row // LEAF, 0, row % LEAF], LEAF, leaf, barred, distances
            )
            if least < self.best.distance:
                lane = 0
                while distances[lane] != least:
                    lane += 1
                self.best = Find(clusters[lane], least)

    cdef void bound_rows(
        self, Py_ssize_t leaf, const double *barred, double *bounds
    ) noexcept nogil:
        """Lower bounds from each row of the run to a leaf, for many columns, where boxes fail.

        For ``a`` in a leaf with centre ``c`` and ``b`` in one with centre ``m``,
        |a - b|² = |a - m|² + |b - c|² - |c - m|² - 2 (a - c)·(b - m).
        """
        cdef Py_ssize_t own = self.start // LEAF, column, lane
        cdef double rest = 2 * self.radii[own] * self.radii[leaf]
        memset(bounds, 0, LEAF * sizeof(double))
        if self.stop - self.start <= 2:
            return
        for column in range(self.n_columns):
            rest += (self.centres[own, column] - self.centres[leaf, column]) ** 2
        rest = self.to_leaf(&self.centres[own, 0], 1, leaf, barred, bounds) - rest * (1 + ROUNDING)
        for lane in range(LEAF):
            bounds[lane] = rest
        self.to_leaf(&self.centres[leaf, 0], 1, own, bounds, bounds)

    cdef inline double to_leaf(
        self, const double *point, Py_ssize_t stride, Py_ssize_t leaf, const double *start,
        double *distances,
    ) noexcept nogil:
        self.work += 4 + self.n_columns
        return leaf_distances(
            self.isa, point, stride, &self.leaves[leaf, 0, 0], self.n_columns, start, distances
        )

    cdef void update_owner(self, Py_ssize_t node) noexcept nogil:
        """Note it if all of the node has come to lie in one set. That stays true."""
        cdef const Py_ssize_t *parts
        cdef Py_ssize_t k, n_parts
        if node >= self.first_leaf:
            parts, n_parts = &self.clusters[(node - self.first_leaf) * LEAF], LEAF
        else:
            parts, n_parts = &self.owner[2 * node], 2
        for k in range(n_parts):
            if parts[k] == MIXED or self.sets.find(parts[k]) != self.sets.find(parts[0]):
                return
        self.owner[node] = parts[0]

    cdef void update_marks(self, Py_ssize_t node) noexcept nogil:
        cdef Marks *own = &self.marks[node]
        cdef Py_ssize_t k, leaf = node - self.first_leaf
        cdef uint64_t marks
        own[0] = Marks(UINT64_MAX, 0)
        if leaf < 0:
            for k in range(2 * node, 2 * node + 2):
                own[0] = Marks(own.common & self.marks[k].common, own.kinds | self.marks[k].kinds)
        else:
            for k in range(leaf * LEAF, (leaf + 1) * LEAF):
                marks = self.sets.marks[self.sets.find(self.clusters[k])]
                own[0] = Marks(own.common & marks, own.kinds | 1ULL << (marks >> 1 & 63))


cdef inline uint64_t kinds_that_fit(uint64_t marks) noexcept nogil:
    """The kinds that have none of these marks."""
    cdef uint64_t kinds = 1
    cdef int source
    for source in range(6):
        if not marks >> (source + 1) & 1:
            kinds |= kinds << (1 << source)
    return kinds
