"""The clusterings that answers choose among. No answer changes them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eacc._core.types import Array, Floats, Indices
from eacc._evidence.graph import Graph
from eacc._granularity.guess import guess_clusters
from eacc._granularity.tree import FlowTree, build_tree
from eacc._hierarchy.ties.stages import Positions

LEAST_PART = 3  # rows on each side of a split; fewer are strays, which make no cluster
NEGLIGIBLE = 0.2  # of the mean size of a level's clusters
ENOUGH_NODES = 30  # to tell clusters by, without counting repeated rows


@dataclass(frozen=True)
class Levels:
    """The first guess, and the nested clusterings that undoing one merge after another gives."""

    tree: FlowTree
    node_of_row: Indices
    guess: Indices  # the cluster of each node
    splits: Indices  # merges, in the order in which they are undone

    def cut(self, n_clusters: int, nodes: Indices) -> Indices:
        """The clusters of some nodes, once ``n_clusters - 1`` splits are made."""
        borders = self.tree.starts[self.tree.children[self.splits[: n_clusters - 1], 1]]
        return np.searchsorted(np.sort(borders), self.tree.starts[nodes], side="right")


def find_levels(
    affinity: Graph | sparse.csr_array,
    node_of_row: Indices,
    weights: Floats | None,
    positions: Array | None,
    position_of_row: Indices | None,
) -> Levels:
    """Prepare from a symmetric co-association between nodes, in any unit, and the rows' weights.

    Row ``i`` lies at ``positions[position_of_row[i]]``, or with None at ``positions[i]``. The time
    is linear in the entries of ``affinity``, and the memory linear in the rows.
    """
    if not isinstance(affinity, Graph):
        affinity = Graph.of(affinity.astype(np.float64, copy=False))
    sizes, places = _node_sizes(node_of_row, weights), None
    if positions is not None:
        of_node = np.empty(len(sizes), dtype=np.intp)
        of_node[node_of_row] = (
            np.arange(len(node_of_row)) if position_of_row is None else position_of_row
        )
        places = Positions(positions, of_node)
    tree = build_tree(affinity, sizes, places)
    return Levels(tree, node_of_row, guess_clusters(tree), _order_splits(tree))


def _order_splits(tree: FlowTree) -> Indices:
    """The last merge first, but a small branch waits for a level at which it is not negligible."""
    smaller = tree.sizes[tree.children].min(axis=1)
    splits = np.flatnonzero(smaller >= LEAST_PART)[::-1]
    turns = np.maximum(np.arange(len(splits)) + 2, NEGLIGIBLE * tree.sizes[-1] / smaller[splits])
    return splits[np.argsort(turns, kind="stable")]


def _node_sizes(node_of_row: Indices, weights: Floats | None) -> Floats:
    """The rows of each node. Repeating all the data is no evidence, unless the nodes are few."""
    sizes = np.bincount(node_of_row, None if weights is None else weights > 0)
    present = sizes[sizes > 0]
    return np.ceil(sizes / np.clip(len(present) / ENOUGH_NODES, 1, np.median(present)))
