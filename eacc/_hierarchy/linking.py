"""Constrained hierarchical clustering of any distances."""

from collections.abc import Callable
from numbers import Real

import numpy as np
from scipy.sparse import csr_array, issparse

from eacc._core.constraints.given import check_constraints
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.sklearn_compat import Interval, validate_params
from eacc._core.types import Array, DataLike, Floats, LabelsLike, PairsLike
from eacc._evidence.graph import Graph
from eacc._hierarchy.dense import stages as dense
from eacc._hierarchy.dense.condensed import survey
from eacc._hierarchy.dense.distances import condense, read_dense, read_sparse
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import METHOD, PENALTY, Rules, make_rules
from eacc._hierarchy.sparse import stages as sparse
from eacc._hierarchy.ties.stages import break_ties, soft_barriers

_ADVICE = "Use EAC, or average or single link on sparse distances with metric='precomputed'."


@validate_params(
    {
        "method": [METHOD],
        "metric": [str, callable],
        "penalty": [PENALTY, None],
        "missing": [Interval(Real, 0, None, closed="left"), None],
    },
    prefer_skip_nested_validation=True,
)
def linkage(
    y: DataLike,
    method: str = "average",
    metric: str | Callable = "euclidean",
    *,
    penalty: float | None = None,
    missing: float | None = None,
    must_link: PairsLike = None,
    cannot_link: PairsLike = None,
    partial_labels: LabelsLike = None,
) -> Floats:
    """Hierarchical clustering under constraints.

    Dense distances take O(n²) time and one working copy. Complete link with g must-link groups
    adds up to O(g·n²). Sparse distances take time and memory close to their number of entries.

    Parameters
    ----------
    y : array-like or sparse matrix
        Condensed distances, or observations of shape (n_samples, n_features), as in SciPy. With
        ``metric="precomputed"``, a square matrix of distances. That may be sparse for average
        and single link: an entry stored in either triangle is a distance, even 0.
    method : {"average", "single", "complete"}, default="average"
        Average link weighs constraints by ``penalty``. The other two never break one.
    metric : str or callable, default="euclidean"
        Any metric of `scipy.spatial.distance.pdist`, or ``"precomputed"``.
    penalty : float, optional
        For average link: how much a must-link shortens a distance and a cannot-link lengthens
        it. The default is the largest distance, 0 ignores the constraints, and ``np.inf`` makes
        them hard.
    missing : float, optional
        The distance of every pair that a sparse ``y`` leaves out. Required for those, and no less
        than any stored distance.
    must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
        Rows that belong together, and rows that must stay apart.
    partial_labels : array-like of shape (n_samples,), optional
        Known classes, with -1 or None for the rest.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        A SciPy linkage matrix. Heights below 0 are reported as 0. Merges that a hard cannot-link
        forbids come last, at twice the largest distance.

    Raises
    ------
    ConstraintConflict
        If hard constraints contradict each other.

    Examples
    --------
    >>> from eacc import cut, linkage
    >>> points = [[0], [1], [3], [4]]
    >>> cut(linkage(points, "single", cannot_link=[(0, 1)]), 2).tolist()
    [0, 1, 1, 1]
    """
    if issparse(y):
        if metric != "precomputed":
            raise TypeError(
                "A sparse y must hold distances, with metric='precomputed'. Reduce sparse "
                "features first, for example with sklearn.decomposition.TruncatedSVD."
            )
        if method == "complete":
            raise ValueError("Sparse distances need method='average' or 'single', not 'complete'.")
        y = read_sparse(y, missing)
        n_rows = y.shape[0]
    elif missing is not None:
        raise ValueError("missing applies only to sparse distances, but y is dense.")
    else:
        y, n_rows = read_dense(y, metric)
    constraints = check_constraints(n_rows, must_link, cannot_link, partial_labels)
    rules = make_rules(method, penalty, constraints)
    if missing is None:
        return _link_dense(y, metric, rules, penalty)
    return _link_sparse(y, float(missing), rules, penalty)


def _link_dense(y: Array, metric: str | Callable, rules: Rules, penalty: float | None) -> Floats:
    n_rows = rules.constraints.n_samples
    dense.require_condensed(n_rows, _ADVICE)
    distances = condense(y, metric)
    overwrite = not np.may_share_memory(distances, y)
    nearest, to_nearest, largest = survey(distances, n_rows)
    if not rules.groups:
        penalty = rules.check_penalty(largest if penalty is None else penalty, scale=2)
        forest = dense.soft_average(distances, overwrite, rules.constraints, penalty)
    elif rules.method == "single":
        forest = dense.single_linkage(
            distances, overwrite, nearest, to_nearest, rules.groups, rules.barriers
        )
    else:
        forest = dense.hard_linkage(
            distances, overwrite, rules.method, rules.groups, rules.barriers
        )
    return forest.linkage_matrix(largest)


def _link_sparse(matrix: csr_array, missing: float, rules: Rules, penalty: float | None) -> Floats:
    """``matrix`` is a private copy, and is turned into similarities in place."""
    constraints, barriers = rules.constraints, rules.barriers
    rows = np.arange(constraints.n_samples)
    forest = Forest(rows)
    if rules.groups:
        forest.merge_groups(rules.groups)
    if penalty is None:
        penalty = missing if matrix.nnz < len(rows) * (len(rows) - 1) else matrix.data.max()

    # Single link only compares, so it needs no subtraction from `missing` to round its heights.
    # Average link adds up, in units that cannot overflow.
    scale = 2.0 ** min(unit_exponent(np.array(missing)), 0)
    ceiling = 0 if rules.method == "single" else missing * scale
    matrix.data = ceiling - matrix.data * scale
    similarity = sparse.Similarity(Graph.of(matrix), rows, ceiling, scale)

    if not rules.groups:
        penalty = rules.check_penalty(penalty, scale=max(2, 2 * scale * len(rows) ** 2))
        leftovers = sparse.soft_average(forest, similarity, constraints, penalty)
        barriers = soft_barriers(forest, similarity, constraints.classes, leftovers)
    elif rules.method == "single":
        sparse.single(forest, similarity, barriers, floor=-missing * scale)
    else:
        sparse.hard_average(forest, similarity, barriers)
    break_ties(forest, barriers, None, height=missing)
    if not rules.groups:
        sparse.finish_soft_average(forest, similarity, constraints.classes, leftovers, penalty)
    return forest.linkage_matrix(missing)
