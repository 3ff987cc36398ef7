"""Finding the rows that every partition labels alike."""

import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t

from eacc._core.signals cimport poll


def hash_rows(const int32_t[:, ::1] labels, Py_ssize_t start, Py_ssize_t stop):
    """A 64-bit hash of each row's labels. ``labels`` is (n_partitions, n_samples)."""
    cdef uint64_t[::1] hashes = np.zeros(stop - start, dtype=np.uint64)
    cdef uint64_t mixed
    cdef Py_ssize_t partition, i
    with nogil:
        for partition in range(labels.shape[0]):
            for i in range(stop - start):
                mixed = (hashes[i] + <uint32_t>labels[partition, start + i]) * 0x9E3779B97F4A7C15ULL
                hashes[i] = mixed ^ (mixed >> 32)
    return np.asarray(hashes)


def labelled_alike(
    const int32_t[:, ::1] labels, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] others
):
    """Whether each row has the same labels as its other: the exact check behind equal hashes."""
    cdef unsigned char[::1] alike = np.ones(rows.shape[0], dtype=np.uint8)
    cdef Py_ssize_t partition, i, work = 0
    with nogil:
        for partition in range(labels.shape[0]):
            for i in range(rows.shape[0]):
                alike[i] &= labels[partition, rows[i]] == labels[partition, others[i]]
            poll(&work, rows.shape[0])
    return np.asarray(alike).view(bool)
