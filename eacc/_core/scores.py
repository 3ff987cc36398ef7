"""How well a clustering agrees with the truth, or with constraints."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from eacc._core.constraints.given import check_constraints
from eacc._core.constraints.sets import components
from eacc._core.inputs.labels import factorize, is_missing, read_clusters
from eacc._core.types import Indices, LabelsLike, Mask, PairsLike


class Violations(NamedTuple):
    """The constraints that a clustering breaks."""

    must_link: Indices
    cannot_link: Indices
    rows: Indices


def consistency_index(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """The share of rows in matching clusters, under the best one-to-one matching.

    This is Equation 5 of Duarte, Fred and Duarte (2012).

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true classes. Every distinct value is a class, -1 too, and none may be missing.
    labels_pred : array-like of shape (n_samples,)
        The clusters. Noise, a negative or missing label, matches nothing.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from eacc import consistency_index
    >>> consistency_index(["a", "a", "b", "b"], [1, 1, 0, -1])
    0.75
    """
    classes, names = factorize(labels_true, "labels_true")
    if missing := [name for name in names if is_missing(name)]:
        raise ValueError(f"labels_true holds {missing[0]}. Score only the rows of known class.")
    clusters = read_clusters(labels_pred, "labels_pred")
    if len(classes) != len(clusters) or len(classes) == 0:
        raise ValueError(
            "labels_true and labels_pred must have the same length, at least 1; "
            f"got {len(classes)} and {len(clusters)}."
        )
    return float(_in_matched_cluster(classes, clusters).mean())


def violations(
    labels: LabelsLike,
    *,
    must_link: PairsLike = None,
    cannot_link: PairsLike = None,
    partial_labels: LabelsLike = None,
) -> Violations:
    """List the constraints that a clustering breaks.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        The clusters. A noise row (-1) breaks its must-links and none of its cannot-links.
    must_link, cannot_link : pairs of row positions or sparse matrix, optional
        Rows that belong together, and rows that must stay apart.
    partial_labels : array-like of shape (n_samples,), optional
        Known classes, with -1 or None for the rest.

    Returns
    -------
    must_link, cannot_link : ndarray of shape (m, 2)
        The broken pairs, sorted, with the lower row first.
    rows : ndarray
        The labelled rows outside their class's cluster, under the best one-to-one matching.
        A class with one labelled row has none.

    Examples
    --------
    >>> from eacc import violations
    >>> violations([0, 0, 1], must_link=[(0, 1), (2, 1)]).must_link.tolist()
    [[1, 2]]
    """
    clusters = read_clusters(labels, "labels")
    constraints = check_constraints(len(clusters), must_link, cannot_link, partial_labels)

    def together(pairs: Indices) -> Mask:
        first, second = clusters[pairs].T
        return (first == second) & (first >= 0)

    classes = constraints.classes
    rows = np.flatnonzero((classes >= 0) & (np.bincount(classes + 1)[classes + 1] > 1))
    return Violations(
        constraints.must_link[~together(constraints.must_link)],
        constraints.cannot_link[together(constraints.cannot_link)],
        rows[~_in_matched_cluster(classes[rows], clusters[rows])],
    )


def _in_matched_cluster(classes: Indices, clusters: Indices) -> Mask:
    """Whether each row is in the cluster that the best matching gives to its class."""
    placed = clusters >= 0
    if not placed.any():
        return placed
    overlap = sparse.csr_matrix(
        (np.ones(placed.sum()), (classes[placed], clusters[placed])),
        shape=(classes.max() + 1, clusters.max() + 1),
    )
    cluster_of_class = np.empty(overlap.shape[0], dtype=np.intp)
    for batch in _independent_batches(overlap):
        cluster_of_class[batch] = _best_columns(overlap[batch])
    return placed & (cluster_of_class[classes] == clusters)


def _independent_batches(overlap: sparse.csr_matrix) -> list[Indices]:
    """Batches of classes that share no cluster. One matching of very many would be quadratic."""
    n_classes = overlap.shape[0]
    edges = np.column_stack(overlap.nonzero()) + np.array([0, n_classes])
    parts = components(sum(overlap.shape), edges)[:n_classes]
    order = np.argsort(parts, kind="stable")
    return np.split(order, np.searchsorted(parts[order], np.unique(parts[order][::1000])[1:]))


def _best_columns(overlap: sparse.csr_matrix) -> Indices:
    """The column of each row in a heaviest matching, or -1."""
    n_rows = overlap.shape[0]
    columns, places = np.unique(overlap.indices, return_inverse=True)
    # Every row can fall back on a spare column, so a full matching exists. Each such matching has
    # one edge for each row, and adding 1 to all of them does not change the best.
    weights = sparse.csr_matrix((overlap.data + 1, places, overlap.indptr), (n_rows, len(columns)))
    with_spares = sparse.hstack([weights, sparse.identity(n_rows)], format="csr")
    _, matched = min_weight_full_bipartite_matching(with_spares, maximize=True)
    return np.append(columns, np.full(n_rows, -1))[matched]
