"""The kernel of Equation 4."""

import numpy as np

from eacc._core.signals cimport poll
from eacc._evidence.graph cimport Graph, Row, value_at


def own_and_rival(
    Graph similarity, parts, const double[::1] cluster_sizes, Py_ssize_t start, Py_ssize_t stop
):
    """Three similarities for a row of each of the `Parts` of the nodes from start to stop.

    They are its sum over its own cluster, that to itself, and its highest mean with another.
    """
    cdef const Py_ssize_t[::1] starts = parts.starts, clusters = parts.clusters
    cdef const double[::1] sizes = parts.sizes
    cdef double[:, ::1] result = np.empty((3, starts[stop] - starts[start]))
    cdef double[::1] sums = np.zeros(cluster_sizes.shape[0])
    cdef Py_ssize_t[::1] reached = np.empty(cluster_sizes.shape[0], dtype=np.intp)
    cdef Py_ssize_t node, k, part, cluster, n_reached, best_cluster, work = 0
    cdef double value, term, itself, mean, best, second
    cdef Row row
    with nogil:
        for node in range(start, stop):
            row = similarity.row(node)
            itself, n_reached = 0, 0
            for k in range(row.length):
                value = value_at(row, k)
                if value == 0:
                    continue
                if row.columns[k] == node:
                    itself += value
                for part in range(starts[row.columns[k]], starts[row.columns[k] + 1]):
                    cluster = clusters[part]
                    term = value * sizes[part]
                    if sums[cluster] == 0 and term > 0:
                        reached[n_reached] = cluster
                        n_reached += 1
                    sums[cluster] += term

            best, second, best_cluster = 0, 0, -1
            for k in range(n_reached):
                mean = sums[reached[k]] / cluster_sizes[reached[k]]
                second = max(second, min(mean, best))
                if mean > best:
                    best, best_cluster = mean, reached[k]

            for part in range(starts[node], starts[node + 1]):
                cluster, k = clusters[part], part - starts[start]
                result[0, k], result[1, k] = sums[cluster], itself
                result[2, k] = second if cluster == best_cluster else best
            for k in range(n_reached):
                sums[reached[k]] = 0
            poll(&work, row.length)
    return np.asarray(result)
