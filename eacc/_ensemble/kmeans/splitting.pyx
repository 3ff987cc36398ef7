"""Putting rows in the order of a binary space partition."""

import numpy as np

cimport cython
from libc.math cimport fabs

from eacc._core.signals cimport poll
from eacc._core.structures.selection cimport select

cdef enum:
    SAMPLE = 128     # rows that choose the direction of a split
    POWER_STEPS = 3  # towards their principal axis


def tree_order(const double[:, ::1] X, bint oblique):
    """Order the rows so that each aligned run of 2, 4, 8, ... is one cell of a tree.

    A cell is split across its feature of most variance, or if ``oblique`` its principal axis.
    """
    cdef Splitter splitter = Splitter(X, oblique)
    with nogil:
        splitter.split(0, X.shape[0])
    return np.asarray(splitter.order)


@cython.final
cdef class Splitter:
    cdef const double[:, ::1] X
    cdef bint oblique
    cdef Py_ssize_t[::1] order
    cdef double[::1] keys         # of the rows in `order`, along the current direction
    cdef double[:, ::1] sample    # centred
    cdef double[::1] direction
    cdef Py_ssize_t work

    def __init__(self, X, oblique):
        self.X = X
        self.oblique = oblique
        self.order = np.arange(len(X), dtype=np.intp)
        self.keys = np.empty(len(X))
        self.sample = np.empty((min(len(X), SAMPLE), X.shape[1]))
        self.direction = np.empty(X.shape[1])

    cdef int split(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t i, axis, size = stop - start, half = 1, d = self.X.shape[1]
        if size <= 2:
            return 0
        while 2 * half < size:
            half *= 2
        self.take_sample(start, size)
        axis = self.widest_axis(min(size, SAMPLE))
        if self.oblique and size > 8:
            self.find_principal_axis(min(size, SAMPLE), axis)
            for i in range(start, stop):
                self.keys[i] = dot(&self.X[self.order[i], 0], &self.direction[0], d)
        else:
            for i in range(start, stop):
                self.keys[i] = self.X[self.order[i], axis]
        select(&self.keys[start], &self.order[start], size, half)
        poll(&self.work, size * (8 + d))
        self.split(start, start + half)
        return self.split(start + half, stop)

    cdef void take_sample(self, Py_ssize_t start, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t i, j, count = min(size, SAMPLE), d = self.X.shape[1]
        cdef double *mean = &self.direction[0]
        cdef const double *row
        for j in range(d):
            mean[j] = 0
        for i in range(count):
            row = &self.X[self.order[start + i * size // count], 0]
            for j in range(d):
                self.sample[i, j] = row[j]
                mean[j] += row[j]
        for j in range(d):
            mean[j] /= count
        for i in range(count):
            for j in range(d):
                self.sample[i, j] -= mean[j]

    cdef Py_ssize_t widest_axis(self, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, j, widest = 0, d = self.X.shape[1]
        cdef double *spread = &self.direction[0]
        for j in range(d):
            spread[j] = 0
        for i in range(count):
            for j in range(d):
                spread[j] += self.sample[i, j] * self.sample[i, j]
        for j in range(d):
            if spread[j] > spread[widest]:
                widest = j
        return widest

    cdef void find_principal_axis(self, Py_ssize_t count, Py_ssize_t axis) noexcept nogil:
        """Power iteration from a coordinate axis, into `direction`."""
        cdef Py_ssize_t i, j, _step, d = self.X.shape[1]
        cdef double *direction = &self.direction[0]
        cdef double along[SAMPLE]
        cdef double largest
        for j in range(d):
            direction[j] = j == axis
        for _step in range(POWER_STEPS):
            for i in range(count):
                along[i] = dot(&self.sample[i, 0], direction, d)
            for j in range(d):
                direction[j] = 0
            for i in range(count):
                for j in range(d):
                    direction[j] += along[i] * self.sample[i, j]
            largest = 0
            for j in range(d):
                largest = max(largest, fabs(direction[j]))
            for j in range(d):
                direction[j] = direction[j] / largest if largest > 0 else j == axis


cdef inline double dot(const double *a, const double *b, Py_ssize_t d) noexcept nogil:
    cdef double even = 0, odd = 0
    cdef Py_ssize_t j
    for j in range(0, d - 1, 2):
        even += a[j] * b[j]
        odd += a[j + 1] * b[j + 1]
    return even + odd + (a[d - 1] * b[d - 1] if d % 2 else 0)
