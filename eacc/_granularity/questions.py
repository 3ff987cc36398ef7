"""Questions whose answers tell the number of clusters."""

import numpy as np

from eacc._core.inputs.labels import first_rows
from eacc._core.types import Floats, Indices
from eacc._granularity.choice import Choice
from eacc._granularity.levels import Levels

REACH = 1.0  # the spread of the levels that are asked about, in the log of their number of clusters
N_PAIRS = 1000


def rows_of_unseen_classes(levels: Levels, choice: Choice, allowed: Indices) -> Indices:
    """The most central allowed row of each cluster with no label, the largest cluster first."""
    rows = allowed[choice.unseen[allowed]]
    rows = rows[np.argsort(-_centrality(levels)[levels.node_of_row[rows]], kind="stable")]
    clusters, firsts = np.unique(choice.labels[rows], return_index=True)
    return rows[firsts[np.argsort(-np.bincount(choice.labels)[clusters], kind="stable")]]


def pairs_between_levels(levels: Levels, choice: Choice) -> Indices:
    """Central rows from the two sides of splits, which lie above and below the chosen level.

    Each answer says whether the wanted level has that split. Any first few are a fair sample.
    """
    tree, counts = levels.tree, np.arange(len(levels.splits)) + 1.5
    log_chances = -0.5 * (np.log(counts / choice.n_clusters) / REACH) ** 2 - np.log(counts)
    keys = log_chances + np.random.RandomState(0).gumbel(size=len(counts))
    sides = tree.children[levels.splits[np.argsort(-keys)[:N_PAIRS]]].ravel()
    leaves = np.argsort(tree.starts[: tree.n_leaves])
    centrality = _centrality(levels)[leaves]
    runs = zip(tree.starts[sides], tree.stops[sides], strict=True)
    nodes = leaves[[start + centrality[start:stop].argmax() for start, stop in runs]]
    return np.sort(first_rows(levels.node_of_row)[nodes].reshape(-1, 2), axis=1)


def _centrality(levels: Levels) -> Floats:
    """For each node, how many others count it among their neighbours."""
    return np.diff(levels.tree.flows.indptr).astype(np.float64)
