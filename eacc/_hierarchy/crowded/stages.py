"""Soft labels of very many classes on few distinct rows, which *crowd* each node with parts.

All the parts of adjacent nodes are adjacent, so the sparse kernel would be quadratic in the rows.
But at a penalty of 1 or more, a class with no row in a pair merges before anything else does, and
then repels all other classes.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from eacc._core.memory import require_memory
from eacc._core.types import Indices, Mask
from eacc._evidence.graph import Graph
from eacc._evidence.parts import find_parts
from eacc._hierarchy.crowded.best_first import merge_mixed_and_pure
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.stages import Similarity, histograms, soft_average

_ADVICE = "Make the labels hard, with penalty=np.inf."
_FEW_PARTS = 2000
_PARTS_PER_NODE = 32  # on average over the parts
_MOST_ENTRIES = 50_000_000  # in the kernel's tables


def merge_crowded(forest: Forest, similarity: Similarity, rules: Rules, penalty: float) -> bool:
    """If the nodes are crowded, make all merges or those below the ties. Returns if they are."""
    constraints, n_nodes = rules.constraints, similarity.graph.size
    if rules.groups or penalty < 1 or constraints.has_sources or forest.n_clusters <= _FEW_PARTS:
        return False
    counts = np.bincount(similarity.node_of_row[forest.leaders])
    if counts @ counts <= _PARTS_PER_NODE * forest.n_clusters:
        return False
    paired = constraints.classes[np.append(constraints.must_link, constraints.cannot_link)]
    classes = np.where(np.isin(constraints.classes, paired), -1, constraints.classes)
    n_mixed = int(np.count_nonzero(classes[forest.leaders] < 0))
    n_entries = (n_mixed + n_nodes) * (n_mixed + n_nodes + len(constraints.class_names))
    if 2 * n_mixed > forest.n_clusters or n_entries > _MOST_ENTRIES:
        return False
    require_memory(24 * n_entries, "Average link with very many classes", _ADVICE)
    _merge_within_classes(forest, similarity, rules, penalty, classes)
    _merge_across_classes(forest, similarity, rules, penalty, classes[forest.leaders] >= 0)
    return True


def _merge_across_classes(
    forest: Forest, similarity: Similarity, rules: Rules, penalty: float, pure: Mask
) -> None:
    penalty *= similarity.scale
    order, n_mixed = np.argsort(pure, kind="stable"), np.count_nonzero(~pure)
    rows = histograms(forest, similarity.node_of_row)[order]
    classes = histograms(forest, rules.constraints.classes)[order]
    to_nodes = rows @ similarity.graph.to_csr().toarray().astype(np.float64)

    between = rows[:n_mixed] @ to_nodes[:n_mixed].T
    between += 2 * penalty * (classes[:n_mixed] @ classes[:n_mixed].T).toarray()
    pairs, pulls = rules.constraints.pulls()
    first, second = np.argsort(order)[forest.cluster_of_row[pairs]].T
    for ends in (first, second), (second, first):
        np.add.at(between, ends, penalty * pulls * forest.pair_weights(pairs))

    merges, means = merge_mixed_and_pure(
        rows, to_nodes, np.ascontiguousarray(between), classes.sum(axis=1), penalty
    )
    forest.merge(order[merges], similarity.distance(means))


def _merge_within_classes(
    forest: Forest, similarity: Similarity, rules: Rules, penalty: float, classes: Indices
) -> None:
    """Only a row of its own class is at height 0 from such a row, so no other entry is needed."""
    n_nodes = similarity.graph.size
    # The new graph has a node for each class of each old node, and entries only within a class.
    parts = find_parts(classes + 1, similarity.node_of_row)
    part_classes, part_nodes = parts.nodes, parts.clusters
    counts = similarity.graph.to_csr()
    n_entries = np.diff(counts.indptr)[part_nodes].sum(dtype=np.int64)
    require_memory(50 * n_entries, "Merging within the classes", _ADVICE)
    entries = counts[part_nodes].tocoo()
    keys = part_classes * n_nodes + part_nodes
    wanted = part_classes[entries.row] * n_nodes + entries.col
    columns = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    kept = (keys[columns] == wanted) & (part_classes[entries.row] > 0)
    within = sparse.csr_array(
        (entries.data[kept], (entries.row[kept], columns[kept])), shape=(len(keys), len(keys))
    )

    floor = similarity.ceiling * (1 - 1e-9)  # a mean of exactly 1 may be rounded
    split = replace(similarity, graph=Graph.of(within), node_of_row=parts.of_row, floor=floor)
    only_classes = replace(rules.constraints.without_links(), classes=classes)
    soft_average(forest, split, replace(rules, constraints=only_classes), penalty)
