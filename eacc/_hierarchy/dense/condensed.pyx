"""Passes over a condensed matrix of distances between ``n`` items."""

import numpy as np

from eacc._core.inputs.distances import refuse_distance
from eacc._core.simd.cpu import instruction_set

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from eacc._core.simd.isa cimport prefetch
from eacc._core.signals cimport poll
from eacc._core.simd.distance_loops cimport skip_ordinary


def survey(const double[::1] distances, Py_ssize_t n):
    """Check the distances, and return each item's nearest, the distance to it, and the largest."""
    cdef Py_ssize_t[::1] nearest = np.zeros(n, dtype=np.intp)
    cdef double[::1] least = np.full(n, INFINITY)
    cdef double value, largest = 0
    cdef Py_ssize_t i, j, base, stop, work = 0
    cdef int isa = instruction_set()
    with nogil:
        for i in range(n - 1):
            base, stop = row_base(n, i), i + 1
            while stop < n:
                stop += skip_ordinary(
                    isa, &distances[base + stop], &least[stop], n - stop, least[i], largest
                )
                for j in range(stop, min(stop + 8, n)):
                    value = distances[base + j]
                    if not 0 <= value <= DBL_MAX:
                        with gil:
                            refuse_distance(value, i, j)
                    largest = max(largest, value)
                    if value < least[i]:
                        least[i], nearest[i] = value, j
                    if value < least[j]:
                        least[j], nearest[j] = value, i
                stop += 8
            poll(&work, n - i)
    return np.asarray(nearest), np.asarray(least), largest


def contract(
    const double[::1] distances, const Py_ssize_t[::1] group, bint mean, double[::1] result
):
    """Write the mean or least distance between groups into ``result``.

    The groups are numbered in order of first item. A row of the result is then written only over
    rows that have been read, so ``result`` may be the start of ``distances`` itself.
    """
    sizes = np.bincount(group)
    cdef Py_ssize_t n = group.shape[0], m = len(sizes), a, b, k, i, j, base, work = 0
    cdef const Py_ssize_t[::1] members = np.argsort(group, kind="stable")
    cdef const Py_ssize_t[::1] starts = np.append(0, np.cumsum(sizes))
    cdef const double[::1] weight = 1.0 / sizes[group]
    cdef double neutral = 0 if mean else INFINITY
    cdef double[::1] to_group = np.full(m, neutral)
    cdef double *cell
    with nogil:
        for a in range(m):
            for k in range(starts[a], starts[a + 1]):
                i = members[k]
                base = row_base(n, i)
                if mean:
                    for j in range(i + 1, n):
                        to_group[group[j]] += distances[base + j] * weight[j] * weight[i]
                else:
                    for j in range(i + 1, n):
                        to_group[group[j]] = min(to_group[group[j]], distances[base + j])
                poll(&work, n - i)
            # An earlier group can have items after this one's, which its own rows did not cover.
            for b in range(a):
                if b + 24 < a and to_group[b + 24] != neutral:
                    prefetch(&result[row_base(m, b + 24) + a])
                if to_group[b] != neutral:
                    cell = &result[row_base(m, b) + a]
                    cell[0] = cell[0] + to_group[b] if mean else min(cell[0], to_group[b])
                    to_group[b] = neutral
            base, to_group[a] = row_base(m, a), neutral
            for b in range(a + 1, m):
                result[base + b], to_group[b] = to_group[b], neutral


def add_to_pairs(
    double[::1] distances, Py_ssize_t n, const Py_ssize_t[:, :] pairs, const double[:] amounts
):
    """Add an amount to the distance of each pair of different items."""
    cdef Py_ssize_t k
    for k in range(pairs.shape[0]):
        distances[position(n, pairs[k, 0], pairs[k, 1])] += amounts[k]


def add_labels(double[::1] distances, const Py_ssize_t[::1] classes, double penalty):
    """Move items of one class closer by the penalty, and items of two classes farther."""
    cdef const Py_ssize_t[::1] items = np.flatnonzero(np.asarray(classes) >= 0)
    cdef Py_ssize_t a, b, i, j, base, work = 0
    with nogil:
        for a in range(items.shape[0]):
            i = items[a]
            base = row_base(classes.shape[0], i)
            for b in range(a + 1, items.shape[0]):
                j = items[b]
                distances[base + j] += -penalty if classes[i] == classes[j] else penalty
            poll(&work, items.shape[0] - a)
