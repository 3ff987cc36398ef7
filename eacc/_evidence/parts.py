"""Where the nodes of a graph meet the clusters of its rows."""

from typing import NamedTuple

import numpy as np

from eacc._core.types import Floats, Indices


class Parts(NamedTuple):
    """A *part* is the rows of one node that lie in one cluster. They are sorted by node."""

    starts: Indices  # the parts of a node run from starts[node] to starts[node + 1]
    nodes: Indices
    clusters: Indices
    sizes: Floats  # the number of rows, or their weight
    of_row: Indices


def find_parts(
    node_of_row: Indices, cluster_of_row: Indices, weights: Floats | None = None
) -> Parts:
    n_clusters = cluster_of_row.max() + 1
    keys, of_row = np.unique(node_of_row * n_clusters + cluster_of_row, return_inverse=True)
    nodes, clusters = np.divmod(keys, n_clusters)
    starts = np.append(0, np.cumsum(np.bincount(nodes)))
    return Parts(starts, nodes, clusters, np.bincount(of_row, weights).astype(np.float64), of_row)
