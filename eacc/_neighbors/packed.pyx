"""Neighbour search in the packed R-tree, for sixteen queries at a time.

The group walks the tree together, nearer child first. Each query keeps its ``k + 1`` smallest
keys (see lanes.h), which limit how far it still has to look. Every site that was within some
query's limit goes into a log, and the final limits pick each query's candidates from there.
"""

import numpy as np

from eacc._core.simd.cpu import instruction_set
from eacc._neighbors.index import Index

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from eacc._neighbors.balls cimport Balls
from eacc._neighbors.tree cimport LEAF, Node, Tree, is_leaf, left_child, right_child
from eacc._core.simd.isa cimport lowest_bit
from eacc._core.signals cimport poll


cdef extern from * nogil:
    """
    #define KERNELS "lanes.h"
    #include "dispatch.h"
    #define measure_box(isa, ...) DISPATCH(isa, measure_box, __VA_ARGS__)
    #define measure_points(isa, ...) DISPATCH(isa, measure_points, __VA_ARGS__)
    #define lanes_below(isa, ...) DISPATCH(isa, lanes_below, __VA_ARGS__)
    #define keep_near(isa, ...) DISPATCH(isa, keep_near, __VA_ARGS__)
    #define insert_keys(isa, ...) DISPATCH(isa, insert_keys, __VA_ARGS__)
    #define set_limits(isa, ...) DISPATCH(isa, set_limits, __VA_ARGS__)
    #define mark_near(isa, ...) DISPATCH(isa, mark_near, __VA_ARGS__)
    """
    enum:
        GROUP
    void measure_box(int isa, const double *queries, Py_ssize_t d, const double *box, float *keys)
    void measure_points(
        int isa, const double *queries, Py_ssize_t d, const double *points, Py_ssize_t n,
        float *keys,
    )
    unsigned lanes_below(int isa, const float *a, const float *b)
    Py_ssize_t keep_near(int isa, float *keys, int32_t *sites, Py_ssize_t n, const float *limits)
    void insert_keys(
        int isa, float *chain, Py_ssize_t length, const float *keys, Py_ssize_t n, Py_ssize_t step
    )
    void set_limits(
        int isa, const float *chains, Py_ssize_t n_chains, Py_ssize_t length, float *limits
    )
    void mark_near(int isa, const float *keys, Py_ssize_t n, const float *limits, int32_t *marks)

cdef enum:
    # An insertion costs a chain's length, so a larger k deals the sites out to several chains.
    # Together they still hold k + 1 sites, and their largest key is a slightly looser limit.
    LONGEST_CHAIN = 64

cdef float BEYOND_ALL_KEYS = 1e38


GROUP_SIZE = GROUP


class PackedIndex(Index):
    """The tree as an index."""

    needs_tree = True

    def __init__(self, tree):
        self.sites = tree
        self.block_size = 2**30 // (tree.n * tree.d) if tree.d > 3 else 2**11  # few axes prune

    def propose(self, queries, start, stop, balls):
        _Search(self.sites, balls.k).run(queries.coordinates(start, stop), balls)


@cython.final
cdef class _Search:
    """One thread's search for balls of more than ``k`` rows."""

    cdef Tree tree
    cdef int isa
    cdef Py_ssize_t n_chains, length, next_chain, n_logged, work
    cdef Py_ssize_t n_measured  # sites, summed over the groups
    cdef double[:, ::1] queries
    cdef float[:, ::1] chains
    cdef float[:, ::1] limits
    cdef float[:, ::1] logged_keys
    cdef int32_t[::1] logged_sites
    cdef int32_t[:, ::1] marks

    def __init__(self, Tree tree, Py_ssize_t k):
        self.tree = tree
        self.isa = instruction_set()
        self.n_chains = k // LONGEST_CHAIN + 1
        self.length = k // self.n_chains + 1
        self.queries = _rows(tree.d, np.float64)
        self.chains = _rows(self.n_chains * self.length, np.float32)
        self.limits = _rows(1, np.float32)
        self._resize_log(1024)

    def run(self, const double[:, ::1] queries, Balls balls):
        """Add the ball of each query. It is fastest when consecutive queries are near."""
        cdef Py_ssize_t start = 0, count
        with nogil:
            while start < queries.shape[0]:
                count = min(<Py_ssize_t>GROUP, queries.shape[0] - start)
                self._begin(&queries[start, 0], count)
                self._visit(self.tree.root)
                self._finish(&queries[start, 0], count, balls)
                start += count
        balls.cost += <double>self.n_measured * GROUP * (queries.shape[1] + 8)

    cdef void _begin(self, const double *queries, Py_ssize_t count) noexcept nogil:
        """Put the queries in their lanes. The last one fills any spare lanes."""
        cdef Py_ssize_t i, axis, lane, d = self.queries.shape[0]
        cdef float *chains = &self.chains[0, 0]
        for lane in range(GROUP):
            i = lane % 2 * (GROUP // 2) + lane // 2
            for axis in range(d):
                self.queries[axis, i] = queries[min(lane, count - 1) * d + axis]
            self.limits[0, lane] = BEYOND_ALL_KEYS
        for i in range(self.chains.shape[0] * GROUP):
            chains[i] = BEYOND_ALL_KEYS
        self.n_logged = 0

    cdef int _visit(self, Node node) except -1 nogil:
        if is_leaf(node):
            return self._scan(node)
        cdef Py_ssize_t i, side, d = self.queries.shape[0]
        cdef Node children[2]
        cdef float keys[2][GROUP]
        children[0], children[1] = left_child(node), right_child(node)
        for side in range(2):
            measure_box(
                self.isa, &self.queries[0, 0], d, &self.tree.boxes[children[side].number, 0, 0],
                keys[side],
            )
        side = (
            _count_bits(lanes_below(self.isa, keys[1], keys[0]))
            > _count_bits(lanes_below(self.isa, keys[0], keys[1]))
        )
        for i in range(2):
            if lanes_below(self.isa, keys[side ^ i], &self.limits[0, 0]):
                self._visit(children[side ^ i])
        return 0

    cdef int _scan(self, Node leaf) except -1 nogil:
        """Log the leaf's near sites, and tighten the limits."""
        cdef Py_ssize_t i, n = leaf.stop - leaf.start
        if self.n_logged + LEAF > self.logged_sites.shape[0]:
            self._make_room()
        cdef float *keys = &self.logged_keys[self.n_logged, 0]
        cdef int32_t *sites = &self.logged_sites[self.n_logged]
        for i in range(LEAF):
            sites[i] = leaf.start + i
        measure_points(
            self.isa, &self.queries[0, 0], self.queries.shape[0],
            &self.tree.table[leaf.start, 0], n, keys,
        )
        self.n_measured += n
        n = keep_near(self.isa, keys, sites, n, &self.limits[0, 0])
        self.n_logged += n
        for i in range(min(n, self.n_chains)):
            insert_keys(
                self.isa, &self.chains[self.next_chain * self.length, 0], self.length,
                keys + i * GROUP, n - i, self.n_chains,
            )
            self.next_chain = self.next_chain + 1 if self.next_chain + 1 < self.n_chains else 0
        set_limits(self.isa, &self.chains[0, 0], self.n_chains, self.length, &self.limits[0, 0])
        return poll(&self.work, LEAF * self.queries.shape[0] + self.n_chains)

    cdef int _finish(self, const double *queries, Py_ssize_t count, Balls balls) except -1 nogil:
        """Hand each query's candidates to the balls."""
        cdef Py_ssize_t lane, word, n, n_words, d = self.queries.shape[0]
        cdef const int32_t *sites = &self.logged_sites[0]
        cdef int32_t *room
        cdef uint64_t bits
        self._prune_log()
        n_words = (self.n_logged + 63) // 64
        for word in range(2 * n_words):
            mark_near(
                self.isa, &self.logged_keys[32 * word, 0], min(32, self.n_logged - 32 * word),
                &self.limits[0, 0], &self.marks[word, 0],
            )
        for lane in range(count):
            room, n = balls.open(self.n_logged), 0
            for word in range(n_words):
                bits = <uint32_t>self.marks[2 * word + 1, lane]
                bits = bits << 32 | <uint32_t>self.marks[2 * word, lane]
                while bits:
                    room[n] = sites[64 * word + lowest_bit(bits)]
                    n += 1
                    bits &= bits - 1
            balls.close_around(n, queries + lane * d, &self.tree.table[0, 0], d)
        return 0

    cdef void _prune_log(self) noexcept nogil:
        self.n_logged = keep_near(
            self.isa, &self.logged_keys[0, 0], &self.logged_sites[0], self.n_logged,
            &self.limits[0, 0],
        )

    cdef int _make_room(self) except -1 nogil:
        self._prune_log()
        if 2 * self.n_logged > self.logged_sites.shape[0]:
            with gil:
                self._resize_log(2 * self.logged_sites.shape[0])
        return 0

    cdef int _resize_log(self, Py_ssize_t size) except -1:
        keys, sites = _rows(size, np.float32), np.empty(size, dtype=np.int32)
        if self.n_logged:
            keys[: self.n_logged] = self.logged_keys.base[: self.n_logged]
            sites[: self.n_logged] = self.logged_sites.base[: self.n_logged]
        self.logged_keys, self.logged_sites, self.marks = keys, sites, _rows(size // 32, np.int32)
        return 0


cdef object _rows(Py_ssize_t n, dtype):
    """``n`` rows with a value for each lane, aligned so that no vector spans two cache lines."""
    flat = np.empty((n + 1) * GROUP, dtype=dtype)
    cdef unsigned char[::1] raw = flat.view(np.uint8)
    start = -<size_t>&raw[0] % 64 // flat.itemsize
    return flat[start : start + n * GROUP].reshape(n, GROUP)


cdef inline unsigned _count_bits(unsigned bits) noexcept nogil:
    """The number of set bits among the lowest sixteen."""
    bits -= bits >> 1 & 0x5555
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333)
    bits = (bits + (bits >> 4)) & 0x0F0F
    return (bits + (bits >> 8)) & 0x1F
