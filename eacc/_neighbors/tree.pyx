"""The packed R-tree: full leaves and their bounding boxes, bulk-loaded into flat arrays."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from eacc._core.structures.sort cimport sort_key
from eacc._core.signals cimport poll

cdef enum:
    SAMPLE = 16  # points, at least, that choose the axis of a split


@cython.final
cdef class Tree:
    """A binary tree of boxes over at least one point, built in O(n log n).

    ``points`` holds the points in the order of the leaves, where near ones tend to be adjacent.
    """

    def __init__(self, const double[:, ::1] points):
        cdef Py_ssize_t n = points.shape[0], d = points.shape[1], work = 0
        self.root = Node(0, 0, n)
        self.order = spatial_order(points)
        self.points = np.empty((n, d))
        self.coordinates = self.points
        self.boxes = np.empty((2 * ((n + LEAF - 1) // LEAF) - 1, 2, d))
        cdef const Py_ssize_t[::1] order = self.order
        with nogil:
            self._fill(self.root, &points[0, 0], &order[0], &work)

    @property
    def box(self):
        """The lowest and the highest corner of all the points."""
        return self.boxes.base[0]

    cdef int _fill(
        self, Node node, const double *given, const Py_ssize_t *order, Py_ssize_t *work
    ) except -1 nogil:
        """Copy the points of a subtree into place, and compute its boxes."""
        cdef Py_ssize_t i, axis, d = self.coordinates.shape[1]
        cdef double *box = &self.boxes[node.number, 0, 0]
        cdef Node child
        for axis in range(d):
            box[axis], box[d + axis] = INFINITY, -INFINITY
        if is_leaf(node):
            for i in range(node.start, node.stop):
                memcpy(&self.coordinates[i, 0], given + order[i] * d, d * sizeof(double))
            for i in range(node.start, node.stop):
                _widen(box, &self.coordinates[i, 0], d)
            return poll(work, 4 * LEAF * d)
        for i in range(2):
            child = right_child(node) if i else left_child(node)
            self._fill(child, given, order, work)
            _widen(box, &self.boxes[child.number, 0, 0], d)
            _widen(box, &self.boxes[child.number, 1, 0], d)
        return 0


def spatial_order(const double[:, ::1] points):
    """The order in which a `Tree` would hold at least one point."""
    cdef Py_ssize_t n = points.shape[0], work = 0
    # The low half of a slot is a point's position, and the high half its key in the latest split.
    packed = np.arange(n, dtype=np.uint64)
    cdef uint64_t[::1] slots = packed
    cdef double[::1] moments = np.empty(2 * points.shape[1])
    with nogil:
        _split(&points[0, 0], points.shape[1], &slots[0], Node(0, 0, n), &moments[0], &work)
    return packed.astype(np.uint32).astype(np.intp)


cdef inline void _widen(double *box, const double *point, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t axis
    for axis in range(d):
        box[axis] = min(box[axis], point[axis])
        box[d + axis] = max(box[d + axis], point[axis])


cdef int _split(
    const double *points, Py_ssize_t d, uint64_t *slots, Node node, double *moments,
    Py_ssize_t *work,
) except -1 nogil:
    """Halve a subtree along its widest axis, and so on down to the leaves.

    The keys are rounded, which can only make boxes overlap a little.
    """
    if is_leaf(node):
        return 0
    cdef Py_ssize_t i, position, n = node.stop - node.start
    cdef uint64_t *own = slots + node.start
    cdef const double *values = points + _widest_axis(points, d, own, n, moments)
    cdef double origin = values[<uint32_t>own[n // 2] * d]
    for i in range(n):
        position = <uint32_t>own[i]
        own[i] = sort_key(values[position * d] - origin) >> 32 << 32 | position
    _select(own, n, left_child(node).stop - node.start)
    poll(work, 8 * n + (SAMPLE + n // 32) * d)
    _split(points, d, slots, left_child(node), moments, work)
    return _split(points, d, slots, right_child(node), moments, work)


cdef Py_ssize_t _widest_axis(
    const double *points, Py_ssize_t d, const uint64_t *slots, Py_ssize_t n, double *moments
) noexcept nogil:
    """The axis on which a sample of the points varies most."""
    cdef Py_ssize_t i, axis, widest = 0, size = min(n, SAMPLE + n // 32)
    cdef Py_ssize_t step = n // size
    cdef const double *origin = points + <uint32_t>slots[0] * d
    cdef const double *point
    cdef double offset
    cdef double *squares = moments + d
    for axis in range(2 * d):
        moments[axis] = 0
    for i in range(1, size):
        point = points + <uint32_t>slots[i * step] * d
        for axis in range(d):
            offset = point[axis] - origin[axis]
            moments[axis] += offset
            squares[axis] += offset * offset
    for axis in range(d):
        squares[axis] -= moments[axis] * (moments[axis] / size)
        if squares[axis] > squares[widest]:
            widest = axis
    return widest


cdef void _select(uint64_t *slots, Py_ssize_t n, Py_ssize_t count) noexcept nogil:
    """Move the ``count`` smallest of distinct values to the front: a branch-free quickselect."""
    cdef Py_ssize_t i, below
    cdef uint64_t a, b, c, pivot, value, random = n
    while 0 < count < n:
        random = random * 6364136223846793005ULL + 1442695040888963407ULL
        a = slots[(random >> 32) * n >> 32]
        b = slots[(random >> 16 & 0xFFFFFFFFULL) * n >> 32]
        c = slots[n // 2]
        pivot = max(min(a, b), min(max(a, b), c))
        below = 0
        for i in range(n):
            value = slots[i]
            slots[i] = slots[below]
            slots[below] = value
            below += value <= pivot
        if count < below:
            n = below
        else:
            slots, n, count = slots + below, n - below, count - below
