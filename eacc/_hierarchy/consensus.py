"""The consensus of an ensemble: a linkage on ``1 - co-association``."""

import numpy as np

from eacc._core.types import Floats
from eacc._evidence import Evidence
from eacc._evidence.parts import find_parts
from eacc._hierarchy.dense.densify import cluster_distances
from eacc._hierarchy.dense.stages import Matrix, require_condensed
from eacc._hierarchy.driver import Dendrogram, Distances, link
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.stages import Similarity

COMPLETE_LINK_ADVICE = "Complete link needs it; linkage='average' and 'single' do not."

# On a dense co-association the dense kernel is several times faster, for up to 2 GB more memory.
# The limit is fixed, so that the way in which ties fall does not depend on the machine.
_MOST_DENSE = 22_000


def consensus(evidence: Evidence, rules: Rules, penalty: float, X: Floats | None) -> Dendrogram:
    """Merge on ``1 - co-association``. The features, if any, decide ties at distance 1."""
    forest = Forest(np.argsort(evidence.node_of_row, kind="stable"))
    return link(forest, _Coassociation(evidence, X), rules, float(penalty))


class _Coassociation(Distances):
    """Kept in units of votes, so that ties are exact."""

    largest = 1

    def __init__(self, evidence: Evidence, X: Floats | None) -> None:
        self.evidence, self.features = evidence, X
        votes = evidence.n_partitions
        self.similarity = Similarity(evidence.counts, evidence.node_of_row, votes, votes)

    def merge_certain(self, forest: Forest, rules: Rules, penalty: float) -> None:
        """Merge *twins*, the rows of one node and class, or duplicates would take quadratic time.

        Nothing is closer to a row than its twins, unless a must-link draws it away or a
        cannot-link lies between them.
        """
        constraints, nodes = rules.constraints, self.evidence.node_of_row
        own_votes = self.evidence.counts.diagonal()[nodes]
        labelled = constraints.classes >= 0
        excepted = (own_votes == 0) | (labelled & bool(rules.groups))
        excepted[constraints.must_link] = True
        first, second = nodes[constraints.cannot_link].T
        excepted[constraints.cannot_link[first == second]] = True

        twins = find_parts(nodes, constraints.classes + 1).of_row
        votes = self.evidence.n_partitions
        heights = (votes - own_votes) / votes - np.where(labelled, penalty, 0)
        forest.merge_alike(np.where(excepted, -1, twins)[forest.leaders], heights[forest.leaders])

    def condense(self, forest: Forest, method: str, n_hubs: int) -> Matrix | None:
        counts, votes = self.evidence.counts, self.evidence.n_partitions
        if method == "complete":
            require_condensed(forest.n_clusters, COMPLETE_LINK_ADVICE, n_hubs)
        elif counts.dense and forest.n_clusters <= _MOST_DENSE:
            require_condensed(forest.n_clusters, "Partitions with more, smaller clusters avoid it.")
        else:
            return None
        parts = find_parts(self.evidence.node_of_row, forest.cluster_of_row)
        distances = cluster_distances(counts, parts, votes, mean=method == "average")
        # Means that only rounding may have moved below 1 are left to the exact sparse sums.
        return Matrix(distances, scale=votes, ceiling=votes * (1 - 1e-9))
