"""The kernels that read and write codes."""

import numpy as np

from eacc._core.simd.cpu import instruction_set

cimport cython
from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, uint8_t, uint64_t

from eacc._core.signals cimport poll
from eacc._core.simd.isa cimport lowest_bit, prefetch
from eacc._neighbors.lists cimport Lists, as_key
from eacc._neighbors.points cimport DensePoints


cdef extern from * nogil:
    """
    #define KERNELS "products.h"
    #define WITH_DOT
    #include "dispatch.h"
    #define shift_point(isa, ...) DISPATCH(isa, shift_point, __VA_ARGS__)
    #define round_point(isa, ...) DISPATCH(isa, round_point, __VA_ARGS__)
    #define measure_pair(isa, ...) DISPATCH(isa, measure_pair, __VA_ARGS__)
    #define insert_key(isa, ...) DISPATCH(isa, insert_key, __VA_ARGS__)
    #define pack_block(isa, ...) DISPATCH_DOT(isa, pack_block, __VA_ARGS__)
    #define compare_block(isa, ...) DISPATCH_DOT(isa, compare_block, __VA_ARGS__)
    """
    enum:
        ROWS, COLUMNS, ZERO_CODE
    ctypedef struct Coding:
        float scale, square, error
    ctypedef struct Stored:
        const void *values
        bint single
        double factor
    ctypedef struct Head:
        float scale[COLUMNS]
        float square[COLUMNS]
        float margin[COLUMNS]
        float reach[COLUMNS]
    ctypedef struct Tile:
        const uint8_t *codes[ROWS]
        Head head
        float estimates[ROWS * COLUMNS]
        uint64_t hits[2]
    Py_ssize_t block_bytes(Py_ssize_t width)
    void shift_point(
        int isa, Stored point, const double *origin, double unit, Py_ssize_t d, float *out
    )
    Coding round_point(int isa, float *x, Py_ssize_t width, uint8_t *code)
    double measure_pair(int isa, Stored a, Stored b, Py_ssize_t d)
    void insert_key(int isa, double *keys, Py_ssize_t k, double key)
    void pack_block(int isa, const uint8_t **codes, Py_ssize_t width, Head *block)
    void compare_block(int isa, Tile *tile, const Head *block, Py_ssize_t width)

cdef enum:
    PANEL_BYTES = 1 << 18  # of blocks that are packed at a time, and should stay in the cache


def round_points(
    DensePoints points, Py_ssize_t start, Py_ssize_t stop, const double[::1] origin, double unit,
    uint8_t[:, ::1] table,
):
    """Fill in some rows of a table of codes."""
    cdef Py_ssize_t i, width = table.shape[1] - sizeof(Coding)
    cdef float[::1] shifted = np.zeros(width, dtype=np.float32)
    cdef int isa = instruction_set()
    with nogil:
        for i in range(start, stop):
            shift_point(isa, _stored(points, i), &origin[0], unit, points.d, &shifted[0])
            (<Coding *>&table[i, width])[0] = round_point(isa, &shifted[0], width, &table[i, 0])


def sum_by_cell(const uint8_t[:, ::1] table, const int32_t[:] cells, Py_ssize_t n_cells):
    """The sum of the rounded points in each cell."""
    cdef Py_ssize_t i, axis, width = table.shape[1] - sizeof(Coding), work = 0
    cdef float[:, ::1] sums = np.zeros((n_cells, width), dtype=np.float32)
    cdef const uint8_t *code
    cdef float *total
    cdef float scale
    with nogil:
        for i in range(table.shape[0]):
            code, total = &table[i, 0], &sums[cells[i], 0]
            scale = (<const Coding *>(code + width)).scale
            for axis in range(width):
                total[axis] += scale * (<int>code[axis] - <int>ZERO_CODE)
            poll(&work, width)
    return np.asarray(sums)


@cython.final
cdef class Scan:
    """One thread's comparisons of some `Codes`, the queries, with others, the sites.

    Lists that are not ``estimated`` take true d², and miss none: every pair is measured whose
    estimate, less both errors, could enter a list. If ``mutual``, the queries are the sites, and a
    pair is offered to both of its lists.
    """

    cdef const uint8_t[:, ::1] queries, sites
    cdef DensePoints query_points, site_points
    cdef Lists lists
    cdef bint measured, mutual
    cdef double unit
    cdef int isa
    cdef Py_ssize_t width, stride, capacity, work
    cdef uint8_t[::1] memory
    cdef uint8_t *panel
    cdef Tile tile

    def __init__(self, queries, sites, Lists lists, *, bint mutual=False):
        self.queries, self.sites, self.lists = queries.table, sites.table, lists
        self.query_points, self.site_points = queries.points, sites.points
        self.measured, self.mutual, self.isa = not lists.estimated, mutual, instruction_set()
        self.unit = sites.unit if self.measured else 1
        self.width = self.sites.shape[1] - sizeof(Coding)
        self.stride = block_bytes(self.width)
        self.capacity = PANEL_BYTES // self.stride + 1
        self.memory = np.empty(self.capacity * self.stride + 64, dtype=np.uint8)
        self.panel = &self.memory[-<size_t>&self.memory[0] % 64]

    def compare(self, const int32_t[::1] queries, const int32_t[::1] sites):
        """Compare each of these queries with each of these sites."""
        cdef Py_ssize_t i, first, count, start = 0, n = queries.shape[0]
        with nogil:
            while start < sites.shape[0]:
                count = min(self.capacity * COLUMNS, sites.shape[0] - start)
                self._pack(&sites[start], count)
                for first in range(0, n, 8):  # ROWS
                    for i in range(first + ROWS, min(first + 2 * ROWS, n)):
                        _fetch(&self.queries[queries[i], 0], self.queries.shape[1])
                        self._fetch_list(queries[i])
                    self._sweep(&queries[first], n - first, &sites[start], count)
                    poll(&self.work, count * (self.width // 16 + 4))
                start += count

    def measure(self, const int32_t[::1] queries, const int32_t[:, ::1] candidates):
        """Measure these queries against their rows of candidates, for both ends' lists."""
        cdef Py_ssize_t i, j, n, query
        cdef int32_t[::1] fresh = np.empty(candidates.shape[1], dtype=np.int32)
        cdef double length
        with nogil:
            for i in range(queries.shape[0]):
                query, n = queries[i], 0
                for j in range(candidates.shape[1]):
                    fresh[n] = candidates[query, j]
                    if fresh[n] < self.sites.shape[0] and not self.lists.holds(query, fresh[n]):
                        _fetch(self.site_points.stored(fresh[n]), 128)
                        self._fetch_list(fresh[n])
                        n += 1
                for j in range(n):
                    if j + 1 < n:
                        _fetch(self.site_points.stored(fresh[j + 1]), 4 * self.site_points.d)
                    length = self._measure(query, fresh[j])
                    self.lists.offer(query, fresh[j], length)
                    self.lists.offer(fresh[j], query, length)

    cdef void _pack(self, const int32_t *sites, Py_ssize_t count) noexcept nogil:
        cdef const uint8_t *codes[COLUMNS]
        cdef Py_ssize_t first, i, site
        cdef Head *block
        for first in range(0, count, 16):  # COLUMNS
            block = <Head *>(self.panel + first // COLUMNS * self.stride)
            for i in range(COLUMNS):
                site = sites[min(first + i, count - 1)]
                codes[i] = &self.sites[site, 0]
                self._describe(block, i, codes[i], first + i < count)
                block.reach[i] = self._reach(site) if self.mutual else 0
            pack_block(self.isa, codes, self.width, block)

    cdef void _sweep(
        self, const int32_t *queries, Py_ssize_t n, const int32_t *sites, Py_ssize_t count
    ) noexcept nogil:
        """Compare the first ROWS of ``n`` queries with the packed sites."""
        cdef Tile *tile = &self.tile
        cdef Py_ssize_t i, first, word, at, query, site
        cdef Head *block = <Head *>self.panel
        cdef uint64_t hits
        cdef double length
        for i in range(ROWS):
            query = queries[min(i, n - 1)]
            tile.codes[i] = &self.queries[query, 0]
            self._describe(&tile.head, i, tile.codes[i], i < n)
            tile.head.reach[i] = self._reach(query)
        for first in range(0, count, 16):  # COLUMNS
            compare_block(self.isa, tile, block, self.width)
            for word in range(ROWS * COLUMNS // 64):
                hits = tile.hits[word]
                while hits:
                    at, hits = 64 * word + lowest_bit(hits), hits & (hits - 1)
                    query, site = queries[at // COLUMNS], sites[first + at % COLUMNS]
                    if not self.measured:
                        length = tile.estimates[at]
                    elif self._is_new(query, site):
                        length = self._measure(query, site)
                    else:
                        continue
                    if self._offer(query, site, length):
                        tile.head.reach[at // COLUMNS] = self._reach(query)
                    if self.mutual and self._offer(site, query, length):
                        block.reach[at % COLUMNS] = self._reach(site)
            block = <Head *>(<uint8_t *>block + self.stride)

    cdef inline bint _offer(self, Py_ssize_t query, int32_t site, double length) noexcept nogil:
        if self.measured:
            return self.lists.offer(query, site, length)
        cdef double key = as_key(length, site)
        if not self.lists.wants(query, site, key):
            return False
        self.lists.lock(query)
        insert_key(self.isa, &self.lists._lengths[query, 0], self.lists.k, key)
        self.lists.limits[query] = self.lists._lengths[query, self.lists.k - 1]
        self.lists.unlock(query)
        return True

    cdef inline void _describe(
        self, Head *head, Py_ssize_t i, const uint8_t *code, bint counts
    ) noexcept nogil:
        cdef const Coding *coding = <const Coding *>(code + self.width)
        head.scale[i], head.square[i] = coding.scale, coding.square if counts else NAN
        head.margin[i] = coding.error if self.measured else 0

    cdef inline float _reach(self, Py_ssize_t query) noexcept nogil:
        """The distance of a list's last point, with room for rounding and underflow."""
        return (sqrt(self.lists.limits[query]) * 1.000001 + 1e-150) * self.unit + 1e-18

    cdef inline void _fetch_list(self, Py_ssize_t query) noexcept nogil:
        prefetch(&self.lists.limits[query])
        _fetch(&self.lists._lengths[query, 0], 8 * min(self.lists.k, 32))
        if self.measured:
            _fetch(&self.lists._points[query, 0], 4 * min(self.lists.k, 32))

    cdef inline bint _is_new(self, Py_ssize_t query, Py_ssize_t site) noexcept nogil:
        """False if both lists have been offered this pair."""
        if not self.mutual:
            return True
        return not (self.lists.holds(query, site) or self.lists.holds(site, query))

    cdef inline double _measure(self, Py_ssize_t query, Py_ssize_t site) noexcept nogil:
        cdef Stored a = _stored(self.query_points, query), b = _stored(self.site_points, site)
        return measure_pair(self.isa, a, b, self.site_points.d)


cdef inline Stored _stored(DensePoints points, Py_ssize_t point) noexcept nogil:
    return Stored(points.stored(point), points.single, points.factor(point))


cdef inline void _fetch(const void *start, Py_ssize_t n_bytes) noexcept nogil:
    cdef Py_ssize_t offset
    for offset in range(0, n_bytes + 63, 64):
        prefetch(<const char *>start + offset)
