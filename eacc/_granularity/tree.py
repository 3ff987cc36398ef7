"""Average link on a balanced co-association, and the flow into and within each branch."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eacc._core.types import Floats, Indices
from eacc._evidence.graph import Graph
from eacc._granularity.branches import leaf_runs, sum_up
from eacc._granularity.strongest import strongest_edges
from eacc._hierarchy.affinities import link_affinities
from eacc._hierarchy.ties.stages import Positions

N_EDGES = 50  # kept at each node, which bounds the work on a dense co-association
# Numbers of nodes, and the power of the affinity at each, which makes borders clearer. Partitions
# of few rows have smaller clusters, and would be left with too few neighbours.
SHARPENING = (400, 1000), (1.25, 2)
N_BALANCING_STEPS = 3


@dataclass(frozen=True)
class FlowTree:
    """A dendrogram of nodes, in which every row sends out about one unit of flow.

    Branches are numbered as in `branches`. The merges come in order of falling mean flow.
    """

    flows: sparse.csr_array  # from one row of a node to one row of another
    children: Indices
    bridges: Floats  # the flow between the two branches of each merge
    sizes: Floats  # the rows in each branch
    cuts: Floats  # the flow out of each branch
    starts: Indices  # each branch's run in the order of the leaves
    stops: Indices

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1


def build_tree(affinity: Graph, sizes: Floats, places: Positions | None = None) -> FlowTree:
    """Link nodes of the given sizes. Only the ratios between their affinities matter."""
    flows = _balance(affinity, sizes)
    Z = link_affinities(flows, sizes, places)
    children, means = Z[:, :2].astype(np.intp, order="C"), Z[:, 2]
    none = np.zeros(len(children))
    branch_sizes = sum_up(children, np.append(sizes, none))
    bridges = means * branch_sizes[children[:, 0]] * branch_sizes[children[:, 1]]
    cuts = sum_up(children, np.append(sizes * (flows @ sizes), -2 * bridges)).clip(0)
    return FlowTree(flows, children, bridges, branch_sizes, cuts, *leaf_runs(children))


def _balance(affinity: Graph, sizes: Floats) -> sparse.csr_array:
    """Keep and sharpen the strongest edges, then scale both their ends as Sinkhorn does."""
    flows = strongest_edges(affinity, N_EDGES)
    flows.data = (flows.data / (affinity.values.max(initial=0) or 1)) ** np.interp(
        len(sizes), *SHARPENING
    )
    flows = flows.maximum(flows.T)
    twins = np.maximum(sizes - 1, 0)  # the rest of a row's own node, at the highest affinity
    scales = np.ones(len(sizes))
    for _ in range(N_BALANCING_STEPS):
        totals = flows @ (scales * sizes) + scales * twins
        scales = np.sqrt(scales / np.where(totals > 0, totals, 1))
    flows.data *= np.repeat(scales, np.diff(flows.indptr)) * scales[flows.indices]
    return flows
