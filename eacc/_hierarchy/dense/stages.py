"""The constrained linkages on condensed distances, in one working copy of them."""

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.constraints.groups import Groups
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.memory import require_memory
from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._hierarchy.barriers import Barriers
from eacc._hierarchy.dense.condensed import add_labels, add_to_pairs, contract
from eacc._hierarchy.dense.queue import agglomerate
from eacc._hierarchy.dense.shortcuts import propagate
from eacc._hierarchy.forest import Forest


def require_condensed(n_items: int, advice: str, n_hubs: int = 0) -> None:
    """Check that a condensed matrix fits, with what must-links through the hubs need."""
    n_bytes = 4 * n_items**2 + 9 * n_hubs * (n_items + n_hubs)
    require_memory(n_bytes, f"A dense matrix of distances between {n_items:,} rows", advice)


def soft_average(
    distances: Floats, overwrite: bool, constraints: Constraints, penalty: float
) -> Forest:
    """Equation 3: plain average link on distances moved by the penalty."""
    forest = Forest(np.arange(constraints.n_samples))
    distances = _contracted(distances, overwrite, forest.cluster_of_row, mean=True)
    forest.merge(*merge_softly(forest, distances, constraints, penalty))
    return forest


def hard_linkage(
    distances: Floats, overwrite: bool, method: str, groups: Groups, barriers: Barriers
) -> Forest:
    """Average or complete link that starts from the must-link groups."""
    forest = Forest(np.arange(len(groups.of_row)))
    group_of_row = forest.merge_groups(groups)
    distances = _contracted(distances, overwrite, group_of_row, mean=method == "average")
    if method == "complete":
        propagate(distances, forest.n_clusters, np.flatnonzero(forest.sizes > 1))
    forest.merge(*merge_allowed(forest, distances, method, barriers))
    return forest


def single_linkage(
    distances: Floats,
    overwrite: bool,
    nearest: Indices,
    to_nearest: Floats,
    groups: Groups,
    barriers: Barriers,
) -> Forest:
    """Single link, after one step of Borůvka's algorithm has shrunk the matrix.

    Nothing can stop a row with no constraints from joining its nearest neighbour, so those edges
    are known at once. They form trees whose edges shorten towards the root. Whenever an edge from
    outside reaches a row, that row has therefore joined its root, which can stand for the tree.
    """
    n_rows = len(nearest)
    constrained = (np.bincount(groups.of_row)[groups.of_row] > 1) | (barriers.classes >= 0)
    constrained[barriers.cannot_link] = True
    free = np.flatnonzero(~constrained)
    edges = np.column_stack([free, nearest[free]])
    edges = edges[ConstrainedSets(np.full(n_rows, -1), []).join_pairs(edges)]

    forest = Forest(np.arange(n_rows))
    group_of_row = forest.merge_groups(groups)
    tree_of_row = forest.merge(group_of_row[edges], to_nearest[edges[:, 0]])[group_of_row]
    by_depth = np.lexsort([to_nearest, ~constrained])
    forest.leaders = by_depth[np.unique(tree_of_row[by_depth], return_index=True)[1]]

    distances = _contracted(distances, overwrite, tree_of_row, mean=False)
    forest.merge(*merge_allowed(forest, distances, "single", barriers))
    return forest


def merge_softly(
    forest: Forest,
    distances: Floats,
    constraints: Constraints,
    penalty: float,
    ceiling: float = np.inf,
) -> tuple[Indices, Floats]:
    """The merges of Equation 3 below ``ceiling``, between clusters of at most one class each."""
    pairs, pulls = constraints.pulls()
    pairs, sizes = forest.cluster_of_row[pairs], forest.sizes
    add_to_pairs(distances, forest.n_clusters, pairs, -penalty * pulls / sizes[pairs].prod(axis=1))
    add_labels(distances, constraints.classes[forest.leaders], penalty)
    return agglomerate(distances, sizes, "average", ceiling)


def merge_allowed(
    forest: Forest, distances: Floats, method: str, barriers: Barriers, ceiling: float = np.inf
) -> tuple[Indices, Floats]:
    """The merges below ``ceiling`` that the barriers allow, from distances between clusters."""
    apart = barriers.pairs_in(forest)
    add_to_pairs(distances, forest.n_clusters, apart, np.full(len(apart), np.inf))
    add_labels(distances, barriers.classes_in(forest), np.inf)
    return agglomerate(distances, forest.sizes, method, ceiling)


def _contracted(distances: Floats, overwrite: bool, cluster_of_row: Indices, mean: bool) -> Floats:
    """The working copy: distances between clusters that are numbered in order of first row."""
    n_clusters = cluster_of_row.max() + 1
    length = n_clusters * (n_clusters - 1) // 2
    result = distances[:length] if overwrite else np.empty(length)

    def copy(start: int, stop: int) -> None:
        result[start:stop] = distances[start:stop]

    if n_clusters < len(cluster_of_row):
        contract(distances, cluster_of_row, mean, result)
    elif not overwrite:
        map_blocks(copy, length, 2**22, n_jobs=1)  # in blocks, so that Ctrl-C gets through
    return result
