"""Average link on a balanced co-association, and the flow into and within each branch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from eacc._core.types import Floats, Indices
from eacc._evidence.graph import Graph
from eacc._granularity import settings
from eacc._granularity.branches import leaf_runs
from eacc._granularity.strongest import strongest_edges
from eacc._hierarchy import Positions, link_affinities, sum_up

_N_BALANCING_STEPS = 3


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

    @cached_property
    def splits(self) -> Indices:
        """Merges, the last first, but a small branch waits until it is not negligible."""
        smaller = self.sizes[self.children].min(axis=1)
        splits = np.flatnonzero(smaller >= settings.LEAST_PART)[::-1]
        due = settings.NEGLIGIBLE * self.sizes[-1] / smaller[splits]
        return splits[np.argsort(np.maximum(np.arange(len(splits)) + 2, due), kind="stable")]

    def cut(self, n_clusters: int, leaves: Indices | None = None) -> Indices:
        """The clusters of some or all leaves, once ``n_clusters - 1`` splits are made."""
        borders = np.sort(self.starts[self.children[self.splits[: n_clusters - 1], 1]])
        places = self.starts[: self.n_leaves] if leaves is None else self.starts[leaves]
        return np.searchsorted(borders, places, side="right")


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
    flows = strongest_edges(affinity, settings.N_EDGES)
    flows.data = (flows.data / (affinity.values.max(initial=0) or 1)) ** np.interp(
        len(sizes), *settings.SHARPENING
    )
    flows = flows.maximum(flows.T)
    twins = np.maximum(sizes - 1, 0)  # the rest of a row's own node, at the highest affinity
    scales = np.ones(len(sizes))
    for _ in range(_N_BALANCING_STEPS):
        totals = flows @ (scales * sizes) + scales * twins
        scales = np.sqrt(scales / np.where(totals > 0, totals, 1))
    flows.data *= np.repeat(scales, np.diff(flows.indptr)) * scales[flows.indices]
    return flows
