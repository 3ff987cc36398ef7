"""The co-association in one view, as a way to average over each row's neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eacc._core.constraints import check_constraints
from eacc._core.labels import first_rows, number_by_first_row
from eacc._core.types import Floats, Indices
from eacc._ensemble import kmeans_ensemble
from eacc._evidence import accumulate
from eacc._guided.arithmetic import Table, indicator, squared_distances
from eacc._guided.views import Views, first_alike
from eacc._hierarchy import consensus, cut, make_rules

# The views that get an ensemble, and the log-odds of each before any answer.
PRIORS = {"compact": 1.5, "damped": 1.0, "raw": 0.0, "white": 0.0}


@dataclass(frozen=True)
class Neighbourhoods:
    """Rows that every partition labels alike share a node, so duplicates cost nothing."""

    view: Table
    prior: float
    node_of_row: Indices
    row_of_node: Indices
    steps: sparse.csr_array  # the co-association between nodes, each row scaled to sum to 1
    degrees: Table  # its row sums before the scaling, times the rows in the node
    tree: Floats  # the unconstrained average-link consensus

    def shares(self, labels: Indices, width: int, rows: Indices | None = None) -> Table:
        """For the given rows, or all, the share of the neighbourhood that has each label."""
        members = indicator(labels[self.row_of_node], width)
        if rows is None:
            return (self.steps @ members).toarray()[self.node_of_row]
        return (self.steps[self.node_of_row[rows]] @ members).toarray()

    def cells(self, count: int) -> "Cells":
        """Cut the tree into at most ``count`` cells."""
        cell_of_node = number_by_first_row(
            cut(self.tree, min(count, len(self.row_of_node)))[self.row_of_node]
        )
        of_row, count = cell_of_node[self.node_of_row], cell_of_node.max() + 1
        members = indicator(cell_of_node, count)
        one_step = self.steps @ members
        sizes = np.bincount(of_row)
        centres = indicator(of_row, count).T @ self.view / sizes[:, None]
        # Too faint to outweigh any evidence, this settles the merges for which there is none.
        nearness = 1e-4 / (1 + 4 * squared_distances(centres, centres)) ** 2
        affinity = (members.T.multiply(self.degrees) @ one_step).toarray()
        affinity = affinity + nearness * np.outer(sizes, sizes)
        return Cells(of_row, sizes, (affinity + affinity.T) / 2, self.steps @ one_step)


@dataclass(frozen=True)
class Cells:
    """Small groups of rows, most of them within one class."""

    of_row: Indices
    sizes: Indices
    affinity: Floats  # the co-association, summed over the pairs of rows between two cells
    reach: sparse.csr_array  # the chance that two steps from a node end in each cell


def build_neighbourhoods(
    views: Views, n_partitions: int, seed: int, n_jobs: int | None, verbose: bool
) -> list[Neighbourhoods]:
    """Share the partitions out among the views that differ."""
    candidates = [getattr(views, name) for name in PRIORS]
    odds = np.bincount(first_alike(candidates), np.exp(list(PRIORS.values())))
    kept = np.flatnonzero(odds)[:n_partitions]
    counts = np.bincount(np.arange(n_partitions) % len(kept))
    random_state = np.random.RandomState(seed)
    return [
        _build(candidates[i], np.log(odds[i]), int(count), random_state, n_jobs, verbose)
        for i, count in zip(kept, counts, strict=True)
    ]


def _build(
    view: Table,
    prior: float,
    n_partitions: int,
    random_state: np.random.RandomState,
    n_jobs: int | None,
    verbose: bool,
) -> Neighbourhoods:
    X = view.astype(np.float64)
    ensemble = kmeans_ensemble(
        X, n_partitions, None, n_jobs=n_jobs, random_state=random_state, verbose=verbose
    )
    evidence = accumulate(ensemble.labels, ensemble.order, n_jobs)
    del ensemble
    rules = make_rules("average", 0, check_constraints(len(X)))
    tree = consensus(evidence, rules, 0, X).linkage_matrix

    nodes = evidence.node_of_row
    sizes = np.bincount(nodes).astype(np.float32)
    steps = evidence.counts.to_csr().astype(np.float32)
    steps.data *= sizes[steps.indices]
    totals = steps.sum(axis=1)
    steps.data /= np.repeat(totals, np.diff(steps.indptr))
    degrees = totals * sizes / n_partitions
    return Neighbourhoods(view, prior, nodes, first_rows(nodes), steps, degrees, tree)
