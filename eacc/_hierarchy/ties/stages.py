"""Merges for which there is no evidence, and which therefore all tie."""

from dataclasses import replace

from eacc._core.constraints.barriers import Barriers
from eacc._core.constraints.given import Constraints
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Floats
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.sparse.stages import Leftovers, Similarity, hard_average
from eacc._hierarchy.ties.closest_rows import join_closest_rows
from eacc._hierarchy.ties.smallest_first import join_smallest_first


def break_ties(forest: Forest, barriers: Barriers, X: Floats | None, height: float) -> None:
    """Make every allowed merge: closest rows first, or with no ``X`` smallest clusters first."""
    sets = barriers.sets(forest.cluster_of_row)
    if sets.finished():
        return
    if X is None or forest.n_clusters <= 2:
        pairs = join_smallest_first(sets, forest.sizes)
    else:
        pairs = join_closest_rows(sets, to_unit_box(X), forest.cluster_of_row)
    forest.merge(pairs, height)


def soft_barriers(
    forest: Forest, similarity: Similarity, constraints: Constraints, leftovers: Leftovers
) -> Barriers:
    """The merges that Equation 3 puts above the ties, after making those that lead the ties.

    No sum is positive any more, so clusters tie only if no two of their parts have a negative
    one. Two labelled clusters count as having one: if their terms cancel exactly, they merge at
    the same height after the other ties.
    """
    barriers = replace(constraints.barriers, cannot_link=leftovers.pairs[leftovers.sums < 0])
    if (leftovers.sums == 0).any():  # evidence that a penalty has just cancelled
        hard_average(forest, similarity, barriers, height=float(similarity.distance(0)))
    return barriers
