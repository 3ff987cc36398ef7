"""The stages of every linkage, in their order."""

from dataclasses import dataclass

import numpy as np

from eacc._core.types import Floats
from eacc._hierarchy.dense import stages as dense
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse import stages as sparse
from eacc._hierarchy.ties.stages import Positions, break_ties, soft_barriers


class Distances:
    """The distances between rows: as a condensed matrix, as a sparse graph, or as both in turn."""

    largest: float  # no distance is above it, and the pairs that a graph leaves out are at it
    similarity: sparse.Similarity | None = None
    features: Positions | None = None  # which decide the ties at the largest distance

    def merge_certain(self, forest: Forest, rules: Rules, penalty: float) -> None:
        """Make merges that need no search, so that less is left to do."""

    def condense(self, forest: Forest, method: str, n_hubs: int) -> dense.Matrix | None:
        """A working copy of the distances between the clusters, if the dense kernel is to run."""


@dataclass(frozen=True)
class Dendrogram:
    """A linkage matrix, and the numbers of clusters at which its nature changes."""

    linkage_matrix: Floats
    most: int  # any more would break a hard must-link
    fewest: int  # any fewer would break another hard constraint
    before_ties: int  # where the evidence runs out
    after_ties: int


def link(forest: Forest, distances: Distances, rules: Rules, penalty: float) -> Dendrogram:
    """Merge a forest of single rows into one tree."""
    method, constraints, barriers = rules.method, rules.constraints, rules.barriers
    similarity, largest = distances.similarity, distances.largest
    if rules.groups:
        forest.merge_alike(rules.groups.of_row[forest.leaders], -np.inf)
    else:
        rules.check_penalty(penalty, similarity.scale * forest.n_rows**2 if similarity else 1)
    most = forest.n_clusters
    hubs = forest.leaders[(forest.sizes > 1) & (method == "complete")]
    distances.merge_certain(forest, rules, penalty)

    matrix = distances.condense(forest, method, len(hubs))
    if matrix:
        dense.merge(forest, matrix, rules, penalty, forest.cluster_of_row[hubs])
    before_ties = after_ties = forest.n_clusters

    if similarity:
        if not rules.groups:
            leftovers = sparse.soft_average(forest, similarity, rules, penalty)
            barriers = soft_barriers(forest, similarity, constraints, leftovers)
        elif method == "average":
            sparse.hard_average(forest, similarity, barriers)
        elif method == "complete":  # the rest ties, and the mean similarity decides
            sparse.hard_average(forest, similarity, barriers, height=largest)
        elif not matrix:
            sparse.single(forest, similarity, barriers)
        before_ties = forest.n_clusters
        break_ties(forest, barriers, distances.features, largest)
        after_ties = forest.n_clusters
        if not rules.groups:
            sparse.finish_soft_average(forest, similarity, rules, leftovers, penalty)
    fewest = forest.n_clusters
    return Dendrogram(forest.linkage_matrix(largest), most, fewest, before_ties, after_ties)
