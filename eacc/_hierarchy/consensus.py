"""The consensus of an ensemble: a linkage on ``1 - co-association``."""

import numpy as np

from eacc._core.inputs.scaling import unit_exponent
from eacc._core.types import Array, Floats, Indices
from eacc._evidence import Evidence
from eacc._evidence.parts import find_parts
from eacc._hierarchy.crowded.stages import merge_crowded
from eacc._hierarchy.dense.densify import cluster_distances
from eacc._hierarchy.dense.stages import Matrix, require_condensed
from eacc._hierarchy.driver import Dendrogram, Distances, link
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.stages import Similarity
from eacc._hierarchy.ties.stages import Positions
from eacc._hierarchy.twins import merge_twins

COMPLETE_LINK_ADVICE = "Complete link needs it; linkage='average' and 'single' do not."

# On a dense co-association the dense kernel is several times faster, for up to 2 GB more memory.
# The limit is fixed, so that the way in which ties fall does not depend on the machine.
_MOST_DENSE = 22_000


def consensus(
    evidence: Evidence,
    rules: Rules,
    penalty: float,
    X: Array | None = None,
    *,
    position_of_row: Indices | None = None,
    point_of_row: Indices | None = None,
    weights: Floats | None = None,
) -> Dendrogram:
    """Merge on ``1 - co-association``.

    The features ``X``, or else ``X[position_of_row]``, decide ties at distance 1. Rows with one
    ``point_of_row`` are identical, and merge first. Positive ``weights`` weigh the averages.
    """
    if weights is not None:  # scaled to a mean near 1, by a power of two so that ties stay exact
        weights = np.ldexp(weights, unit_exponent(weights))
        weights = np.ldexp(weights, unit_exponent(weights.mean())) if np.ptp(weights) else None
    forest = Forest(np.argsort(evidence.node_of_row, kind="stable"), weights)
    features = None if X is None else Positions(X, position_of_row)
    return link(forest, _Coassociation(evidence, features, point_of_row), rules, float(penalty))


class _Coassociation(Distances):
    """Kept in units of votes, so that ties are exact."""

    largest = 1
    similarity: Similarity

    def __init__(
        self, evidence: Evidence, features: Positions | None, point_of_row: Indices | None
    ) -> None:
        self.evidence, self.features, self.point_of_row = evidence, features, point_of_row
        votes = evidence.n_partitions
        self.similarity = Similarity(evidence.counts, evidence.node_of_row, votes, votes)

    def merge_certain(self, forest: Forest, rules: Rules, penalty: float) -> None:
        merge_twins(forest, self.evidence, rules, penalty, self.point_of_row, self.features)
        self.crowded = merge_crowded(forest, self.similarity, rules, penalty)

    def condense(self, forest: Forest, method: str, n_hubs: int) -> Matrix | None:
        counts, votes = self.evidence.counts, self.evidence.n_partitions
        if method == "complete":
            require_condensed(forest.n_clusters, COMPLETE_LINK_ADVICE, n_hubs)
        elif counts.dense and not self.crowded and forest.n_clusters <= _MOST_DENSE:
            require_condensed(forest.n_clusters, "Partitions with more, smaller clusters avoid it.")
        else:
            return None
        parts = find_parts(self.evidence.node_of_row, forest.cluster_of_row, forest.weights)
        distances = cluster_distances(counts, parts, votes, mean=method == "average")
        # Means that only rounding may have moved below 1 are left to the exact sparse sums.
        return Matrix(distances, scale=votes, ceiling=votes * (1 - 1e-9))
