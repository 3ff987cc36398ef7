"""The packed R-tree: full leaves and their bounding boxes, bulk-loaded into flat arrays."""

import numpy as np

from eacc._core.memory import require_memory

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from eacc._core.signals cimport poll
from eacc._core.structures.selection cimport select
from eacc._neighbors.points cimport DensePoints

cdef enum:
    SAMPLE = 16  # points, at least, that choose the axis of a split

cdef double TIE_BREAK = 2.0**-20


@cython.final
cdef class Tree(DensePoints):
    """A binary tree of boxes over at least one point, built in O(n log n).

    It holds the points in the order of its leaves, where near ones tend to be adjacent.
    """

    def __init__(self, DensePoints given):
        cdef Py_ssize_t n = given.n, d = given.d, work = 0
        require_memory(n * (20 * d + 100), "Indexing the rows", "Use fewer features or rows.")
        coordinates = given.coordinates()
        DensePoints.__init__(self, np.empty((n, d)))
        self.exponent, self.table, self.root = given.exponent, self.values, Node(0, 0, n)
        self.order = spatial_order(coordinates)
        self.boxes = np.empty((2 * ((n + LEAF - 1) // LEAF) - 1, 2, d))
        cdef const double[:, ::1] points = coordinates
        cdef const Py_ssize_t[::1] order = self.order
        with nogil:
            self._fill(self.root, &points[0, 0], &order[0], &work)

    cdef int _fill(
        self, Node node, const double *given, const Py_ssize_t *order, Py_ssize_t *work
    ) except -1 nogil:
        """Copy the points of a subtree into place, and compute its boxes."""
        cdef Py_ssize_t i, axis, d = self.d
        cdef double *box = &self.boxes[node.number, 0, 0]
        cdef Node child
        for axis in range(d):
            box[axis], box[d + axis] = INFINITY, -INFINITY
        if is_leaf(node):
            for i in range(node.start, node.stop):
                memcpy(&self.table[i, 0], given + order[i] * d, d * sizeof(double))
            for i in range(node.start, node.stop):
                _widen(box, &self.table[i, 0], d)
            return poll(work, 4 * LEAF * d)
        for i in range(2):
            child = right_child(node) if i else left_child(node)
            self._fill(child, given, order, work)
            _widen(box, &self.boxes[child.number, 0, 0], d)
            _widen(box, &self.boxes[child.number, 1, 0], d)
        return 0


def spatial_order(const double[:, ::1] points):
    """The order in which a `Tree` would hold at least one point."""
    cdef Py_ssize_t n = points.shape[0], d = points.shape[1], work = 0
    cdef Py_ssize_t[::1] order = np.arange(n, dtype=np.intp)
    cdef double[::1] keys = np.empty(n), moments = np.empty(2 * d)
    with nogil:
        _split(&points[0, 0], d, &order[0], Node(0, 0, n), &keys[0], &moments[0], &work)
    return np.asarray(order)


cdef inline void _widen(double *box, const double *point, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t axis
    for axis in range(d):
        box[axis] = min(box[axis], point[axis])
        box[d + axis] = max(box[d + axis], point[axis])


cdef int _split(
    const double *points, Py_ssize_t d, Py_ssize_t *order, Node node, double *keys,
    double *moments, Py_ssize_t *work,
) except -1 nogil:
    """Halve a subtree along its widest axis, and so on down to the leaves."""
    if is_leaf(node):
        return 0
    cdef Py_ssize_t i, n = node.stop - node.start
    cdef Py_ssize_t *own = order + node.start
    _measure_spreads(points, d, own, n, moments)
    cdef const double *values = points + _take_widest(moments + d, d)
    cdef const double *others = points + _take_widest(moments + d, d)
    for i in range(n):  # whole numbers often tie at the median, and the next axis parts them best
        keys[i] = values[own[i] * d] + TIE_BREAK * (others[own[i] * d] - others[own[0] * d])
    select(keys, own, n, left_child(node).stop - node.start)
    poll(work, 8 * n + (SAMPLE + n // 32) * d)
    _split(points, d, order, left_child(node), keys, moments, work)
    return _split(points, d, order, right_child(node), keys, moments, work)


cdef void _measure_spreads(
    const double *points, Py_ssize_t d, const Py_ssize_t *own, Py_ssize_t n, double *moments
) noexcept nogil:
    """Leave in the second half of ``moments`` how much a sample varies on each axis."""
    cdef Py_ssize_t i, axis, size = min(n, SAMPLE + n // 32)
    cdef Py_ssize_t step = n // size
    cdef const double *origin = points + own[0] * d
    cdef const double *point
    cdef double offset
    cdef double *squares = moments + d
    for axis in range(2 * d):
        moments[axis] = 0
    for i in range(1, size):
        point = points + own[i * step] * d
        for axis in range(d):
            offset = point[axis] - origin[axis]
            moments[axis] += offset
            squares[axis] += offset * offset
    for axis in range(d):
        squares[axis] -= moments[axis] * (moments[axis] / size)


cdef Py_ssize_t _take_widest(double *spreads, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t axis, widest = 0
    for axis in range(d):
        if spreads[axis] > spreads[widest]:
            widest = axis
    spreads[widest] = -1
    return widest
