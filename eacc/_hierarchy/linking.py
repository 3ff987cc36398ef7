"""Constrained hierarchical clustering of any distances."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real

import numpy as np
from scipy.sparse import issparse

from eacc._core.constraints.given import check_constraints
from eacc._core.inputs.order import aligned, row_index
from eacc._core.memory import require_memory
from eacc._core.sklearn_compat import Interval, validate_params
from eacc._core.types import DataLike, Floats, LabelsLike, PairsLike
from eacc._hierarchy.dense.given import DenseDistances
from eacc._hierarchy.dense.matrix import require_condensed
from eacc._hierarchy.distances import condense, read_dense, read_sparse
from eacc._hierarchy.driver import link_dense, link_sparse
from eacc._hierarchy.rules import METHOD, PENALTY, Rules, make_rules

_ADVICE = "Use EAC, or average or single link on sparse distances with metric='precomputed'."
_BYTES_PER_ROW, _BYTES_PER_ENTRY = 400, 100  # at the peak of a sparse linkage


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
    sources: LabelsLike = None,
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
        Average link weighs pairs and labels by ``penalty``. The other two never break one.
        In complete link, must-links are shortcuts of length 0 for all rows. So with must-links or
        labels, a height no longer bounds the given distances within its cluster.
    metric : str or callable, default="euclidean"
        Any metric of `scipy.spatial.distance.pdist`, one of scikit-learn's names (such as
        ``"manhattan"`` or ``"haversine"``), or ``"precomputed"``.
    penalty : float, optional
        For average link: how much a must-link shortens a distance and a cannot-link lengthens
        it. The default is the largest distance, 0 ignores pairs and labels, and ``np.inf`` makes
        them hard. Lower it, to a few hundredths of that distance, if many pairs are wrong.
    missing : float, optional
        The distance of every pair that a sparse ``y`` leaves out. Required for those, and no less
        than any stored distance.
    must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
        Rows that belong together, and rows that must stay apart.
    partial_labels : array-like of shape (n_samples,), optional
        Known classes, with -1 or None for the rest. A pandas Series is aligned with a frame ``y``
        by its index, as is one of ``sources``.
    sources : array-like of shape (n_samples,), optional
        Where each row comes from, with -1 or None if that is unknown. Two rows of one source
        never share a cluster, whatever the method and the penalty.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        A SciPy linkage matrix. Heights below 0 are reported as 0. Merges that a source or a
        hard cannot-link forbids come last, at twice the largest distance.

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
    partial_labels = aligned(partial_labels, row_index(y), "partial_labels")
    sources = aligned(sources, row_index(y), "sources")
    if issparse(y):
        if metric != "precomputed":
            raise TypeError(
                "A sparse y must hold distances, with metric='precomputed'. Reduce sparse "
                "features first, for example with sklearn.decomposition.TruncatedSVD."
            )
        if method == "complete":
            raise ValueError("Sparse distances need method='average' or 'single', not 'complete'.")
        require_memory(
            _BYTES_PER_ROW * y.shape[0] + _BYTES_PER_ENTRY * y.nnz,
            f"Linkage of {y.shape[0]:,} rows with {y.nnz:,} stored distances",
            "Leave out the rows that have no stored distance, or store fewer.",
        )
        y = read_sparse(y, missing)
        n_rows = y.shape[0]
    elif missing is not None:
        raise ValueError("missing applies only to sparse distances, but y is dense.")
    else:
        y, n_rows = read_dense(y, metric)
    constraints = check_constraints(n_rows, must_link, cannot_link, partial_labels, sources)
    rules = make_rules(method, 1 if penalty is None else penalty, constraints)

    def rules_up_to(largest: float) -> Rules:
        return replace(rules, penalty=float(largest)) if penalty is None and rules.soft else rules

    if missing is not None:
        largest = missing if y.nnz < n_rows * (n_rows - 1) else y.data.max()
        return link_sparse(y, float(missing), rules_up_to(largest))
    require_condensed(n_rows, _ADVICE, len(rules.hubs))
    condensed = condense(y, metric)
    distances = DenseDistances(condensed, n_rows, not np.may_share_memory(condensed, y))
    return link_dense(distances, rules_up_to(distances.largest))
