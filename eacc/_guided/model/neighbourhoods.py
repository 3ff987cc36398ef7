"""The co-association in one view, as a way to average over each row's neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eacc._core.constraints.given import check_constraints
from eacc._core.inputs.labels import first_rows
from eacc._core.memory import require_memory
from eacc._core.types import Floats, Indices
from eacc._ensemble import kmeans_ensemble
from eacc._evidence import Evidence, accumulate
from eacc._guided.model.arithmetic import Table
from eacc._guided.model.views import Views, normalise
from eacc._hierarchy import consensus, make_rules


@dataclass(frozen=True)
class Neighbourhoods:
    """Rows that every partition labels alike share a node, so duplicates cost nothing."""

    view: Table
    smoothed: Table  # the view with each row moved to the mean of its neighbours
    prior: float  # the log-odds of this view before any answer
    node_of_row: Indices
    row_of_node: Indices
    steps: sparse.csr_array  # the co-association between nodes, each row scaled to sum to 1
    degrees: Table  # the co-association of each node's rows with all rows, summed
    tree: Floats  # the unconstrained average-link consensus


def build_neighbourhoods(
    views: Views, n_partitions: int, seed: int, n_jobs: int | None, verbose: bool
) -> list[Neighbourhoods]:
    """Share the partitions out among the views."""
    counts = np.bincount(np.arange(n_partitions) % len(views.for_ensembles)).tolist()
    random_state = np.random.RandomState(seed)

    def gather(view: Table, count: int) -> Evidence:
        X = view.astype(np.float64)
        ensemble = kmeans_ensemble(
            X, count, None, n_jobs=n_jobs, random_state=random_state, verbose=verbose
        )
        return accumulate(ensemble, n_jobs)

    return [
        _from_evidence(gather(view, count), view, prior)
        for (view, prior), count in zip(views.for_ensembles, counts, strict=False)
    ]


def _from_evidence(evidence: Evidence, view: Table, prior: float) -> Neighbourhoods:
    rules = make_rules("average", 0, check_constraints(len(view)))
    tree = consensus(evidence, rules, 0, view.astype(np.float64)).linkage_matrix

    require_memory(
        24 * int(np.count_nonzero(evidence.counts.values)),
        f"Weighing the neighbours of {len(view):,} rows",
        "Use fewer partitions, or cluster a sample of the rows.",
    )
    nodes = evidence.node_of_row
    rows, sizes = first_rows(nodes), np.bincount(nodes).astype(np.float32)
    steps = evidence.counts.to_csr().astype(np.float32)
    steps.data *= sizes[steps.indices]
    totals = steps.sum(axis=1)
    steps.data /= np.repeat(totals, np.diff(steps.indptr))
    smoothed = normalise((steps @ view[rows])[nodes])
    degrees = totals * sizes / evidence.n_partitions
    return Neighbourhoods(view, smoothed, prior, nodes, rows, steps, degrees, tree)
