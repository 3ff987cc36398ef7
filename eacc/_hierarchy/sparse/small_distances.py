"""Average link where ``missing`` is so large that subtracting a distance from it loses digits.

Merges at the height of the small distances involve no absent pair. So they can be made first, with
a much smaller stand-in for ``missing`` that is still too large for any such pair to take part.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from eacc._core.constraints.given import Constraints
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.similarity import Similarity, hard_average, soft_average

_RANGE = 1e4  # between distances that are added up together, which costs four of sixteen digits


def merge_small_distances(forest: Forest, matrix: csr_array, missing: float, rules: Rules) -> None:
    """Make the merges far below ``missing``, in bands of distances from the smallest up."""
    # One far pair lifts a mean by its distance over the number of pairs. With all the others
    # stored, that number is less than this.
    n_pairs = float(min(matrix.nnz, 4 * int(np.diff(matrix.indptr).max()) ** 2))
    constraints, barriers, top = rules.constraints, rules.barriers, 0.0
    soft, penalty = constraints.has_links and rules.soft, rules.penalty
    weights = np.concatenate([constraints.must_weights, constraints.cannot_weights, [1]])
    while (least := float(matrix.data.min(where=matrix.data > top, initial=missing))) < missing:
        top = float(matrix.data.max(where=matrix.data <= _RANGE * least, initial=0))
        stand_in = 2 * n_pairs * top
        if _RANGE * stand_in > missing:
            return
        if soft and penalty * float(weights.min()) < _RANGE * stand_in:
            stand_in += 2 * n_pairs * penalty * float(weights.max())
            if stand_in < missing:
                soft_average(forest, Similarity.below(matrix, stand_in, 1.5 * top), rules)
            continue
        if soft:  # The penalty is as far out of range: it decides first, and then bars the way.
            whole = Similarity.below(matrix, missing, -1e-12 * min(penalty, missing))
            soft_average(forest, whole, rules)
            barriers = replace(constraints.barriers, cannot_link=_still_apart(constraints, forest))
        hard_average(forest, Similarity.below(matrix, stand_in, 1.5 * top), barriers)


def _still_apart(constraints: Constraints, forest: Forest) -> np.ndarray:
    return constraints.cannot_link[np.not_equal(*forest.cluster_of_row[constraints.cannot_link].T)]
