"""Condensed distances between clusters, from a graph of similarities between their rows."""

import numpy as np

from eacc._core.signals cimport poll
from eacc._evidence.graph cimport Graph, Row, value_at
from eacc._hierarchy.dense.condensed cimport row_base


def cluster_distances(Graph similarity, parts, double ceiling, bint mean):
    """For each two clusters, ``ceiling`` less their mean or else their highest similarity.

    The clusters of the `Parts` are numbered in order of first part.
    """
    cdef const Py_ssize_t[::1] nodes = parts.nodes, clusters = parts.clusters
    cdef const Py_ssize_t[::1] members = np.argsort(parts.clusters, kind="stable")
    cdef const Py_ssize_t[::1] starts = np.append(0, np.cumsum(np.bincount(parts.clusters)))
    cdef const double[::1] weights = (
        parts.sizes / np.bincount(parts.clusters, parts.sizes)[parts.clusters]
    )
    cdef Py_ssize_t n = starts.shape[0] - 1, a, b, k, part, later, work = 0
    cdef double[::1] distances = np.empty(n * (n - 1) // 2)
    cdef double[::1] to_node = np.empty(similarity.size), to_cluster = np.zeros(n)
    with nogil:
        for a in range(n - 1):
            later = members[starts[a + 1]]  # no part before this one is in a later cluster
            to_node[nodes[later]:] = 0
            for k in range(starts[a], starts[a + 1]):
                part = members[k]
                gather(similarity, nodes[part], weights[part], mean, nodes[later], &to_node[0])
                poll(&work, similarity.degree(nodes[part]))
            for part in range(later, nodes.shape[0]):
                absorb(&to_cluster[clusters[part]], to_node[nodes[part]], weights[part], mean)
            for b in range(a + 1, n):
                distances[row_base(n, a) + b], to_cluster[b] = ceiling - to_cluster[b], 0
            poll(&work, nodes.shape[0] - later)
    return np.asarray(distances)


cdef inline void gather(
    Graph graph, Py_ssize_t node, double weight, bint mean, Py_ssize_t first, double *to_node
) noexcept nogil:
    """Absorb a row of the graph, at least from column ``first`` on."""
    cdef Row row = graph.row(node)
    cdef Py_ssize_t k
    for k in range(first if graph.dense else 0, row.length):
        absorb(&to_node[row.columns[k]], value_at(row, k), weight, mean)


cdef inline void absorb(double *result, double value, double weight, bint mean) noexcept nogil:
    result[0] = result[0] + weight * value if mean else max(result[0], value)
