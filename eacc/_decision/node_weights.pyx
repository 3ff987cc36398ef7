"""The weight of each node of a dendrogram."""

import numpy as np


def node_weights(const Py_ssize_t[:, :] children, row_weights):
    """The weights of the rows, followed by those of the merges."""
    cdef Py_ssize_t n_rows = len(row_weights), i
    cdef double[::1] weights = np.append(row_weights, np.empty(children.shape[0]))
    for i in range(children.shape[0]):
        weights[n_rows + i] = weights[children[i, 0]] + weights[children[i, 1]]
    return np.asarray(weights)
