"""Soft labels of very many classes on few distinct rows, which *crowd* each node with parts.

All the parts of adjacent nodes are adjacent, so the sparse kernel would be quadratic in the rows.
Merging within the classes first leaves about a cluster for each class, for the dense kernel.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from eacc._core.memory import require_memory
from eacc._evidence.graph import Graph
from eacc._evidence.parts import find_parts
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.stages import Similarity, soft_average

_FEW_PARTS = 2000
_PARTS_PER_NODE = 32  # on average over the parts


def is_crowded(forest: Forest, similarity: Similarity) -> bool:
    if forest.n_clusters <= _FEW_PARTS:
        return False
    counts = np.bincount(similarity.node_of_row[forest.leaders])
    return bool(counts @ counts > _PARTS_PER_NODE * forest.n_clusters)


def merge_within_classes(
    forest: Forest, similarity: Similarity, rules: Rules, penalty: float
) -> None:
    """Make the merges up to height 0 in the classes that have no row in a pair.

    Only a row of its own class can be that close to such a row, so no other entry is needed.
    """
    constraints, n_nodes = rules.constraints, similarity.graph.size
    paired = constraints.classes[np.append(constraints.must_link, constraints.cannot_link)]
    classes = np.where(np.isin(constraints.classes, paired), -1, constraints.classes)

    # The new graph has a node for each class of each old node, and entries only within a class.
    parts = find_parts(classes + 1, similarity.node_of_row)
    part_classes, part_nodes = parts.nodes, parts.clusters
    counts = similarity.graph.to_csr()
    n_entries = np.diff(counts.indptr)[part_nodes].sum(dtype=np.int64)
    require_memory(50 * n_entries, "Merging within the classes", "Use penalty=np.inf.")
    entries = counts[part_nodes].tocoo()
    keys = part_classes * n_nodes + part_nodes
    wanted = part_classes[entries.row] * n_nodes + entries.col
    columns = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    kept = (keys[columns] == wanted) & (part_classes[entries.row] > 0)
    within = sparse.csr_array(
        (entries.data[kept], (entries.row[kept], columns[kept])), shape=(len(keys), len(keys))
    )

    floor = np.nextafter(similarity.ceiling, 0)
    split = replace(similarity, graph=Graph.of(within), node_of_row=parts.of_row, floor=floor)
    only_classes = replace(constraints.without_links(), classes=classes)
    soft_average(forest, split, replace(rules, constraints=only_classes), penalty)
