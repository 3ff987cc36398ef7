"""The constrained linkages on condensed distances, in one working copy of them."""

from dataclasses import dataclass

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.types import Floats
from eacc._hierarchy.dense.condensed import add_labels, add_to_pairs
from eacc._hierarchy.dense.queue import agglomerate
from eacc._hierarchy.dense.shortcuts import propagate
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules


@dataclass(frozen=True)
class Matrix:
    """Condensed distances between clusters, times ``scale``. Merging stops at the ``ceiling``."""

    distances: Floats
    scale: float = 1
    ceiling: float = np.inf


def require_condensed(n_items: int, advice: str, n_hubs: int = 0) -> None:
    """Check that a condensed matrix fits, with what must-links through the hubs need."""
    n_bytes = 4 * n_items**2 + 9 * n_hubs * (n_items + n_hubs)
    what = f"A dense matrix of distances between {n_items:,} rows"
    if n_hubs:
        what += f", with shortcuts through {n_hubs:,} must-link groups,"
    require_memory(n_bytes, what, advice)


def merge_matrix(forest: Forest, matrix: Matrix, rules: Rules) -> None:
    """Make the allowed merges below the ceiling, between clusters of at most one class each."""
    distances, sizes = matrix.distances, forest.total_weights
    propagate(distances, forest.n_clusters, np.sort(forest.cluster_of_row[rules.hubs]))
    if rules.soft:  # Equation 3 is plain average link on distances moved by the penalty
        penalty = rules.penalty * matrix.scale
        pairs, pulls = rules.constraints.pulls()
        pulls *= forest.pair_weights(pairs)
        pairs = forest.cluster_of_row[pairs]
        add_to_pairs(distances, len(sizes), pairs, -penalty * pulls / sizes[pairs].prod(axis=1))
        add_labels(distances, rules.constraints.classes[forest.leaders], penalty)
    sets = rules.barriers.sets(forest.cluster_of_row)
    pairs, heights = agglomerate(distances, sizes, sets, rules.method, matrix.ceiling)
    forest.merge(pairs, heights / matrix.scale)
