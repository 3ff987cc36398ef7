"""An ensemble's evidence as the input of a linkage, whose distances are ``1 - co-association``."""

from dataclasses import dataclass

import numpy as np

from eacc._core.inputs.scaling import unit_exponent
from eacc._core.types import Floats, Indices
from eacc._evidence import Evidence
from eacc._evidence.parts import find_parts
from eacc._hierarchy.dense.densify import cluster_distances
from eacc._hierarchy.dense.matrix import Matrix, require_condensed
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.similarity import Similarity
from eacc._hierarchy.ties.breaking import Positions

COMPLETE_LINK_ADVICE = "Complete link needs it; linkage='average' and 'single' do not."

# On a dense co-association the dense kernel is several times faster, for up to 2 GB more memory.
# The limit is fixed, so that the way in which ties fall does not depend on the machine.
_MOST_DENSE = 22_000


@dataclass(frozen=True)
class Consensus:
    """Kept in units of votes, so that ties are exact."""

    evidence: Evidence
    positions: Positions | None = None  # which decide the ties at distance 1
    point_of_row: Indices | None = None  # the rows of one point are identical, and merge first
    weights: Floats | None = None  # positive; they weigh the averages

    @property
    def similarity(self) -> Similarity:
        votes = self.evidence.n_partitions
        return Similarity(self.evidence.counts, self.evidence.node_of_row, votes, votes)

    def new_forest(self) -> Forest:
        weights = self.weights
        if weights is not None:  # to a mean near 1, by a power of two so that ties stay exact
            weights = np.ldexp(weights, unit_exponent(weights))
            weights = np.ldexp(weights, unit_exponent(weights.mean())) if np.ptp(weights) else None
        return Forest(np.argsort(self.evidence.node_of_row, kind="stable"), weights)

    def working_copy(self, forest: Forest, rules: Rules) -> Matrix | None:
        """The distances between the clusters, if the dense kernel is to run."""
        counts, votes = self.evidence.counts, self.evidence.n_partitions
        if rules.method == "complete":
            require_condensed(forest.n_clusters, COMPLETE_LINK_ADVICE, len(rules.hubs))
        elif counts.dense and forest.n_clusters <= _MOST_DENSE:
            require_condensed(forest.n_clusters, "Partitions with more, smaller clusters avoid it.")
        else:
            return None
        parts = find_parts(self.evidence.node_of_row, forest.cluster_of_row, forest.weights)
        distances = cluster_distances(counts, parts, votes, mean=rules.method == "average")
        # Means that only rounding may have moved below 1 are left to the exact sparse sums.
        return Matrix(distances, scale=votes, ceiling=votes * (1 - 1e-9))
