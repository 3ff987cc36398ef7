"""Unconstrained average link on a graph of affinities that we built, and so need not check."""

import numpy as np
from scipy import sparse

from eacc._core.constraints.given import check_constraints
from eacc._core.types import Floats
from eacc._evidence.graph import Graph
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import make_rules
from eacc._hierarchy.sparse.similarity import Similarity, soft_average
from eacc._hierarchy.ties.breaking import Positions, break_ties


def link_affinities(
    affinities: sparse.csr_array, sizes: Floats | None = None, places: Positions | None = None
) -> Floats:
    """A linkage matrix whose third column is the mean affinity of each merge, falling to 0.

    Branches with no affinity between them are linked by the ``places`` of one node of each.
    """
    nodes, ceiling = np.arange(affinities.shape[0]), float(affinities.data.max(initial=1))
    graph = Graph(affinities.indptr, affinities.indices, np.asarray(affinities.data, np.float64))
    forest, rules = Forest(nodes, sizes), make_rules("average", 0, check_constraints(len(nodes)))
    soft_average(forest, Similarity(graph, nodes, ceiling, 1), rules)
    if places is not None:
        assert places.position_of_row is not None
        leaders = places.position_of_row[forest.leaders[forest.cluster_of_row]]
        break_ties(forest, rules.barriers, Positions(places.positions, leaders), ceiling)
    Z = forest.linkage_matrix(ceiling)
    Z[:, 2] = (ceiling - Z[:, 2]).clip(0)
    return Z
