"""Merges for which there is no evidence, and which therefore all tie."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from eacc._core.constraints.barriers import Barriers
from eacc._core.constraints.given import Constraints
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.constraints.sources import N_MARKED
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Array, Indices
from eacc._evidence.parts import find_parts
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.sparse.similarity import Leftovers, Similarity, hard_average
from eacc._hierarchy.ties.closest_rows import join_closest_rows
from eacc._hierarchy.ties.first_fit import join_first_fit
from eacc._hierarchy.ties.smallest_first import join_smallest_first

# Refusals after which the smallest clusters no longer go first. Cannot-links alone cause at most
# one for each of their ends whenever its cluster doubles, so only sources can use these up.
_REFUSALS, _REFUSALS_PER_LINK = 100_000, 64


@dataclass(frozen=True)
class Positions:
    """Where the rows lie: each at its own position, unless ``position_of_row`` says otherwise."""

    positions: Array
    position_of_row: Indices | None = None

    def join_closest(
        self,
        sets: ConstrainedSets,
        cluster_of_row: Indices,
        rows: Indices | slice = slice(None),
        keys: Indices | None = None,
    ) -> Indices:
        """Join the clusters of these rows, closest first; with ``keys``, only those of one key."""
        clusters, where = cluster_of_row[rows], rows
        if keys is not None:
            key_of_cluster = np.empty(sets.n_items, dtype=np.intp)
            key_of_cluster[clusters] = keys
        if self.position_of_row is not None:
            _, where, clusters, *_ = find_parts(self.position_of_row[rows], clusters)
        X = to_unit_box(self.positions[where].astype(np.float64, copy=False))
        if keys is None:
            return join_closest_rows(sets, X, clusters)
        # One more feature sets the keys farther apart than any two rows.
        X = np.column_stack([X, 4.0 * X.shape[1] * key_of_cluster[clusters]])
        pairs = join_closest_rows(sets, X, clusters)
        return pairs[np.equal(*key_of_cluster[pairs].T)]


def break_ties(
    forest: Forest, barriers: Barriers, positions: Positions | None, height: float
) -> tuple[int, int]:
    """Make every allowed merge, closest rows first. Returns the clusters before and after."""
    before, sets = forest.n_clusters, barriers.sets(forest.cluster_of_row)
    if sets.finished():
        return before, before
    if positions and before > 2:
        forest.merge(positions.join_closest(sets, forest.cluster_of_row), height)
    else:
        _merge_smallest_first(forest, barriers, sets, height)
    return before, forest.n_clusters


def _merge_smallest_first(
    forest: Forest, barriers: Barriers, sets: ConstrainedSets, height: float
) -> None:
    budget = _REFUSALS + _REFUSALS_PER_LINK * len(barriers.cannot_link)
    pairs, finished = join_smallest_first(sets, forest.sizes, budget)
    forest.merge(pairs, height)
    if not finished:
        rows = np.flatnonzero(barriers.sources >= N_MARKED)
        rare = sparse.csr_array(
            (np.ones(len(rows), dtype=bool), (forest.cluster_of_row[rows], barriers.sources[rows])),
            shape=(forest.n_clusters, barriers.sources.max() + 1),
        )
        forest.merge(join_first_fit(barriers.sets(forest.cluster_of_row), rare), height)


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
