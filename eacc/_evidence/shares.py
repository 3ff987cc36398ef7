"""Where the nodes of a graph meet the clusters of its rows."""

from typing import NamedTuple

import numpy as np

from eacc._core.types import Floats, Indices


class Shares(NamedTuple):
    """A *share* is the rows of one node that lie in one cluster. They are sorted by node."""

    starts: Indices  # the shares of a node run from starts[node] to starts[node + 1]
    nodes: Indices
    clusters: Indices
    sizes: Floats
    of_row: Indices


def find_shares(node_of_row: Indices, cluster_of_row: Indices) -> Shares:
    n_clusters = cluster_of_row.max() + 1
    keys, of_row, sizes = np.unique(
        node_of_row * n_clusters + cluster_of_row, return_inverse=True, return_counts=True
    )
    nodes, clusters = np.divmod(keys, n_clusters)
    starts = np.append(0, np.cumsum(np.bincount(nodes)))
    return Shares(starts, nodes, clusters, sizes.astype(np.float64), of_row)
