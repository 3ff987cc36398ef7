"""The stages of every linkage, in their order: one function for each kind of input."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from eacc._core.types import Floats
from eacc._hierarchy.consensus import Consensus
from eacc._hierarchy.dense.given import DenseDistances
from eacc._hierarchy.dense.matrix import merge_matrix
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.similarity import (
    Similarity,
    finish_soft_average,
    hard_average,
    single,
    soft_average,
)
from eacc._hierarchy.sparse.small_distances import merge_small_distances
from eacc._hierarchy.ties.breaking import Positions, break_ties, soft_barriers
from eacc._hierarchy.twins import merge_twins


@dataclass(frozen=True)
class Dendrogram:
    """A linkage matrix, and the numbers of clusters at which its nature changes."""

    linkage_matrix: Floats
    most: int  # any more would break a hard must-link
    fewest: int  # any fewer would break another hard constraint
    before_ties: int  # where the evidence runs out
    after_ties: int


def link_dense(distances: DenseDistances, rules: Rules) -> Floats:
    """The linkage matrix of condensed distances."""
    rules.check_penalty(1)
    forest = Forest(np.arange(rules.given.n_samples))
    _merge_must_links(forest, rules)
    if rules.method == "single":
        distances.merge_nearest(forest, rules)
    merge_matrix(forest, distances.working_copy(forest, rules.method), rules)
    return forest.linkage_matrix(distances.largest)


def link_sparse(distances: csr_array, missing: float, rules: Rules) -> Floats:
    """The linkage matrix of distances stored in both triangles. Absent ones are ``missing``."""
    forest = Forest(np.arange(rules.given.n_samples))
    _merge_must_links(forest, rules)
    if rules.method == "single":
        single(forest, Similarity.negated(distances, missing), rules.barriers)
        break_ties(forest, rules.barriers, None, missing)
    else:
        similarity = Similarity.below(distances, missing, missing)
        rules.check_penalty(similarity.scale * forest.n_rows**2)
        merge_small_distances(forest, distances, missing, rules)
        _average_on_graph(forest, similarity, rules, None, missing)
    return forest.linkage_matrix(missing)


def link_consensus(consensus: Consensus, rules: Rules) -> Dendrogram:
    """The dendrogram of ``1 - co-association``."""
    similarity, positions = consensus.similarity, consensus.positions
    rules.check_penalty(similarity.scale * rules.given.n_samples**2)
    forest = consensus.new_forest()
    _merge_must_links(forest, rules)
    merge_twins(forest, consensus, rules)
    if matrix := consensus.working_copy(forest, rules):
        merge_matrix(forest, matrix, rules)
    if rules.method == "average":
        before_ties, after_ties = _average_on_graph(forest, similarity, rules, positions, 1)
    else:
        if rules.method == "complete":  # the rest ties, and the mean similarity decides
            hard_average(forest, similarity, rules.barriers, height=1)
        elif not matrix:
            single(forest, similarity, rules.barriers)
        before_ties, after_ties = break_ties(forest, rules.barriers, positions, 1)
    fewest = forest.n_clusters
    return Dendrogram(forest.linkage_matrix(1), len(rules.hard), fewest, before_ties, after_ties)


def _merge_must_links(forest: Forest, rules: Rules) -> None:
    if len(rules.hard) < forest.n_rows:
        forest.merge_alike(rules.hard.of_row[forest.leaders], -np.inf)


def _average_on_graph(
    forest: Forest, similarity: Similarity, rules: Rules, positions: Positions | None, top: float
) -> tuple[int, int]:
    """Merge up to the ties at the ``top`` distance, through them, and beyond if penalties allow.

    Returns what `break_ties` does.
    """
    if not rules.soft:
        hard_average(forest, similarity, rules.barriers)
        return break_ties(forest, rules.barriers, positions, top)
    leftovers = soft_average(forest, similarity, rules)
    barriers = soft_barriers(forest, similarity, rules.constraints, leftovers)
    counts = break_ties(forest, barriers, positions, top)
    finish_soft_average(forest, similarity, rules, leftovers)
    return counts
