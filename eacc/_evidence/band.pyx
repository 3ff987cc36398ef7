"""Monti's consensus for the pairs of rows near the diagonal."""

import numpy as np

from libc.math cimport NAN
from libc.stdint cimport int32_t

from eacc._core.signals cimport poll


def band_consensus(const int32_t[:, ::1] labels, Py_ssize_t width):
    """The consensus of each row with each of the next ``width``, in the order of `pdist`.

    ``labels`` is (n_rows, n_resamples), with -1 where a row was left out. The consensus is the
    share of the resamples with both rows that put them together, or NaN if there are none.
    """
    cdef Py_ssize_t n_rows = labels.shape[0], n_resamples = labels.shape[1]
    cdef double[::1] result = np.empty(np.minimum(np.arange(n_rows), width).sum())
    cdef Py_ssize_t i, j, r, end = 0, work = 0
    cdef int32_t both, together, present
    with nogil:
        for i in range(n_rows):
            for j in range(i + 1, min(i + 1 + width, n_rows)):
                both = together = 0
                for r in range(n_resamples):
                    present = (labels[i, r] | labels[j, r]) >= 0
                    both += present
                    together += present & (labels[i, r] == labels[j, r])
                result[end] = <double>together / both if both else NAN
                end += 1
            poll(&work, width * n_resamples)
    return result.base
