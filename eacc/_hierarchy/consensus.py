"""The consensus of a co-association under constraints."""

from dataclasses import dataclass

import numpy as np

from eacc._core.types import Floats, Indices
from eacc._evidence import Evidence
from eacc._evidence.shares import find_shares
from eacc._hierarchy.dense.densify import cluster_distances
from eacc._hierarchy.dense.shortcuts import propagate
from eacc._hierarchy.dense.stages import merge_allowed, merge_softly, require_condensed
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse import stages as sparse
from eacc._hierarchy.ties.stages import break_ties, soft_barriers

COMPLETE_LINK_ADVICE = "Complete link needs it; linkage='average' and 'single' do not."

# On a dense co-association the dense kernel is several times faster, for up to 2 GB more memory.
# The limit is fixed, so that the way in which ties fall does not depend on the machine.
_MOST_DENSE = 22_000


@dataclass(frozen=True)
class Consensus:
    """A dendrogram, and the numbers of clusters at which its nature changes."""

    linkage_matrix: Floats
    most: int  # any more would break a hard must-link
    fewest: int  # any fewer would break a hard cannot-link
    before_ties: int  # where the evidence runs out
    after_ties: int


def consensus(evidence: Evidence, rules: Rules, penalty: float, X: Floats | None) -> Consensus:
    """Merge on ``1 - co-association``. The features, if any, decide ties at distance 1."""
    n_partitions, nodes = evidence.n_partitions, evidence.node_of_row
    similarity = sparse.Similarity(evidence.counts, nodes, n_partitions, n_partitions)
    constraints = rules.constraints
    forest = Forest(np.argsort(nodes, kind="stable"))
    if rules.groups:
        forest.merge_groups(rules.groups)
    else:
        penalty = rules.check_penalty(penalty, scale=2 * n_partitions * forest.n_rows**2)
    most = forest.n_clusters
    hubs = forest.leaders[forest.sizes > 1]
    _merge_twins(forest, evidence, rules, penalty)

    dense = evidence.counts.dense and forest.n_clusters <= _MOST_DENSE
    if dense or rules.method == "complete":
        _merge_densely(forest, evidence, rules, penalty, forest.cluster_of_row[hubs])

    barriers = rules.barriers
    if not rules.groups:
        leftovers = sparse.soft_average(forest, similarity, constraints, penalty)
        barriers = soft_barriers(forest, similarity, constraints.classes, leftovers)
    elif rules.method == "average":
        sparse.hard_average(forest, similarity, barriers)
    elif rules.method == "complete":  # the rest ties at 1, where the mean co-association decides
        sparse.hard_average(forest, similarity, barriers, height=1)
    elif not dense:
        sparse.single(forest, similarity, barriers)

    before_ties = forest.n_clusters
    break_ties(forest, barriers, X, height=1)
    after_ties = forest.n_clusters
    if not rules.groups:
        sparse.finish_soft_average(forest, similarity, constraints.classes, leftovers, penalty)
    fewest = forest.n_clusters
    return Consensus(forest.linkage_matrix(largest=1), most, fewest, before_ties, after_ties)


def _merge_twins(forest: Forest, evidence: Evidence, rules: Rules, penalty: float) -> None:
    """Merge the rows of one node and class, so that duplicates do not cost quadratic time.

    Nothing is closer to such a row than its twins, unless a must-link draws it away or a
    cannot-link lies between them.
    """
    constraints, nodes = rules.constraints, evidence.node_of_row
    own_votes = evidence.counts.diagonal()[nodes]
    labelled = constraints.classes >= 0
    excepted = (own_votes == 0) | (labelled & bool(rules.groups))
    excepted[constraints.must_link] = True
    first, second = nodes[constraints.cannot_link].T
    excepted[constraints.cannot_link[first == second]] = True

    twins = find_shares(nodes, constraints.classes + 1).of_row
    n_partitions = evidence.n_partitions
    heights = (n_partitions - own_votes) / n_partitions - np.where(labelled, penalty, 0)
    forest.merge_alike(np.where(excepted, -1, twins)[forest.leaders], heights[forest.leaders])


def _merge_densely(
    forest: Forest, evidence: Evidence, rules: Rules, penalty: float, hubs: Indices
) -> None:
    """Make the merges below distance 1, in units of votes so that ties are exact.

    Means that only rounding may have moved below 1 are left to the sparse kernel's exact sums.
    """
    method, n_partitions = rules.method, evidence.n_partitions
    if method == "complete":
        require_condensed(forest.n_clusters, COMPLETE_LINK_ADVICE, len(hubs))
    else:
        require_condensed(forest.n_clusters, "Partitions with more, smaller clusters avoid it.")
    shares = find_shares(evidence.node_of_row, forest.cluster_of_row)
    distances = cluster_distances(evidence.counts, shares, n_partitions, mean=method == "average")
    if method == "complete":
        propagate(distances, forest.n_clusters, hubs)
    ceiling = n_partitions * (1 - 1e-9)
    if rules.groups:
        pairs, votes = merge_allowed(forest, distances, method, rules.barriers, ceiling)
    else:
        pairs, votes = merge_softly(
            forest, distances, rules.constraints, penalty * n_partitions, ceiling
        )
    forest.merge(pairs, votes / n_partitions)
