"""How well a clustering agrees with the truth, with constraints, or with an earlier one."""

from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from eacc._core.constraints.given import check_constraints
from eacc._core.inputs.labels import drop_unknown, factorize, is_missing, read_clusters
from eacc._core.inputs.order import aligned, row_index
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.structures.matching import heaviest_matching
from eacc._core.types import Indices, LabelsLike, Mask, PairsLike

# Classes × clusters, which is about what SciPy's matching costs however sparse the table is. With
# 40,000 entities it takes seconds, and ours a few hundredths.
_SMALL_TABLE = 10**7


class _Fields(NamedTuple):
    must_link: Indices
    cannot_link: Indices
    rows: Indices


class Violations(_Fields):
    """The constraints that a clustering breaks: a tuple of three, ``sources`` and ``ok``."""

    sources: Indices = np.empty(0, dtype=np.intp)

    @property
    def ok(self) -> bool:
        """Whether nothing is broken, sources included."""
        return not any(map(len, [*self, self.sources]))

    def __repr__(self) -> str:
        fields = super().__repr__()
        return f"{fields[:-1]}, sources={self.sources!r})" if len(self.sources) else fields


def consistency_index(labels_true: LabelsLike, labels_pred: LabelsLike) -> float:
    """The share of rows in matching clusters, under the best one-to-one matching.

    This is Equation 5 of Duarte, Fred and Duarte (2012).

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true classes. Every distinct value is a class, -1 too, and none may be missing.
    labels_pred : array-like of shape (n_samples,)
        The clusters. Noise, a negative or missing label, matches nothing. Two pandas Series
        with the same index are aligned by it.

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
    labels_pred = aligned(labels_pred, row_index(labels_true), "labels_pred")
    clusters = read_clusters(labels_pred, "labels_pred")
    if len(classes) != len(clusters) or len(classes) == 0:
        raise ValueError(
            "labels_true and labels_pred must have the same length, at least 1; "
            f"got {len(classes)} and {len(clusters)}."
        )
    return float(_in_matched_cluster(classes, clusters).mean())


def match_labels(labels: LabelsLike, previous: LabelsLike) -> Indices:
    """Renumber a clustering to agree best with an earlier one.

    Clusters are matched one to one, so that as many rows as possible keep their number.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        The new clusters. Noise, a negative or missing label, becomes -1.
    previous : array-like of shape (n_previous,)
        The earlier cluster numbers of the first rows. Later rows have been appended since.
        Two pandas Series are aligned by their indexes instead, and may lack each other's rows.

    Returns
    -------
    ndarray of shape (n_samples,)
        A cluster with no match gets a number above all those in ``previous``, so the number of
        one that has gone is not given to another.

    Examples
    --------
    >>> from eacc import match_labels
    >>> match_labels([0, 0, 1, 1, 2, -1], previous=[7, 7, 3]).tolist()
    [7, 7, 3, 3, 8, -1]
    """
    clusters = read_clusters(labels, "labels")
    codes, names = drop_unknown(*factorize(previous, "previous"))
    for name in names:
        if not (isinstance(name, Real) and name % 1 == 0 and -(2**62) < float(name) < 2**62):
            raise ValueError(f"previous must hold cluster numbers, but holds {name!r}.")
    codes = np.append(codes, -1)[_earlier_rows(labels, previous, len(clusters), len(codes))]
    earlier = np.array([*names, -1], dtype=np.intp)
    codes = np.where(earlier[codes] < 0, -1, codes)
    numbers = earlier[_match(clusters, codes, clusters.max(initial=-1) + 1)]
    new = np.flatnonzero(numbers < 0)
    numbers[new] = earlier.max() + 1 + np.arange(len(new))
    return np.append(numbers, -1)[clusters]


def _earlier_rows(labels: LabelsLike, previous: LabelsLike, n_rows: int, n_before: int) -> Indices:
    """Where each row of ``labels`` stands in ``previous``, or -1."""
    keys, earlier_keys = row_index(labels), row_index(previous)
    if keys is not None and earlier_keys is not None:
        now, before = labels.set_axis(keys).index, previous.set_axis(earlier_keys).index
        unnamed = isinstance(keys, range) or isinstance(earlier_keys, range)
        if not now[:n_before].equals(before) and (now.isin(before).any() or not unnamed):
            for name, index in ("labels", now), ("previous", before):
                if not index.is_unique:
                    raise ValueError(
                        f"The index of {name} repeats {index[index.duplicated()].tolist()[0]!r}, "
                        "so labels and previous cannot be aligned. Make it unique, or pass "
                        "previous.to_numpy() if it holds the first rows of labels, in order."
                    )
            return before.get_indexer(now)
    if n_before > n_rows:
        raise ValueError(
            f"previous has {n_before} entries, more than the {n_rows} of labels. "
            "Drop the entries of the rows that have gone, or pass two pandas Series."
        )
    return np.pad(np.arange(n_before), (0, n_rows - n_before), constant_values=-1)


def violations(
    labels: LabelsLike,
    *,
    must_link: PairsLike = None,
    cannot_link: PairsLike = None,
    partial_labels: LabelsLike = None,
    sources: LabelsLike = None,
) -> Violations:
    """List the constraints that a clustering breaks.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        The clusters. A noise row (-1) breaks its must-links and none of its cannot-links. If
        this is a pandas Series, one of labels or sources with the same index is aligned by it.
    must_link, cannot_link : pairs of row positions or sparse matrix, optional
        Rows that belong together, and rows that must stay apart.
    partial_labels : array-like of shape (n_samples,), optional
        Known classes, with -1 or None for the rest.
    sources : array-like of shape (n_samples,), optional
        Where each row comes from, with -1 or None for none. A cluster may hold one row of each.

    Returns
    -------
    must_link, cannot_link : ndarray of shape (m, 2)
        The broken pairs, sorted, with the lower row first.
    rows : ndarray
        The labelled rows outside their class's cluster, under the best one-to-one matching.
        A class with one labelled row has none.
    sources : ndarray
        The rows that share both a cluster and a source with another. This is an attribute only:
        the result unpacks into the first three.
    ok : bool
        Whether nothing is broken, sources included. Also an attribute only.

    Examples
    --------
    >>> from eacc import violations
    >>> violations([0, 0, 1], must_link=[(0, 1), (2, 1)]).must_link.tolist()
    [[1, 2]]
    >>> violations([0, 0, 0, 1], sources=["a", "b", "a", "a"]).sources.tolist()
    [0, 2]
    >>> violations([0, 0, 1], cannot_link=[(0, 2)]).ok
    True
    """
    clusters = read_clusters(labels, "labels")
    partial_labels = aligned(partial_labels, row_index(labels), "partial_labels")
    sources = aligned(sources, row_index(labels), "sources")
    constraints = check_constraints(len(clusters), must_link, cannot_link, partial_labels, sources)

    def together(pairs: Indices) -> Mask:
        first, second = clusters[pairs].T
        return (first == second) & (first >= 0)

    classes = constraints.classes
    rows = np.flatnonzero((classes >= 0) & (np.bincount(classes + 1)[classes + 1] > 1))
    broken = Violations(
        constraints.must_link[~together(constraints.must_link)],
        constraints.cannot_link[together(constraints.cannot_link)],
        rows[~_in_matched_cluster(classes[rows], clusters[rows])],
    )
    broken.sources = _repeated(clusters, constraints.sources)
    return broken


def _repeated(clusters: Indices, sources: Indices) -> Indices:
    """The rows that are not alone in their cluster and source."""
    rows = np.flatnonzero((clusters >= 0) & (sources >= 0))
    cells = number_distinct(np.column_stack([clusters[rows], sources[rows]]))
    return rows[np.bincount(cells)[cells] > 1]


def _in_matched_cluster(classes: Indices, clusters: Indices) -> Mask:
    """Whether each row is in the cluster that the best matching gives to its class."""
    cluster_of_class = _match(classes, clusters, classes.max(initial=-1) + 1)
    return (clusters >= 0) & (cluster_of_class[classes] == clusters)


def _match(classes: Indices, clusters: Indices, n_classes: int) -> Indices:
    """The cluster of each class, or -1, in a one-to-one matching that covers the most rows."""
    placed = (classes >= 0) & (clusters >= 0)
    if not placed.any():
        return np.full(n_classes, -1, dtype=np.intp)
    used, columns = np.unique(clusters[placed], return_inverse=True)
    overlap = sparse.csr_matrix(
        (np.ones(len(columns)), (classes[placed], columns)), shape=(n_classes, len(used))
    )
    if n_classes * (n_classes + len(used)) > _SMALL_TABLE:
        parts = overlap.indptr, overlap.indices, overlap.data
        starts, columns, counts = (part.astype(np.intp) for part in parts)
        return np.append(used, -1)[heaviest_matching(starts, columns, counts, len(used))]
    # Every class can fall back on a spare column, so a full matching exists. Each such matching
    # has one entry for each class, and adding 1 to all of them does not change the best.
    overlap.data += 1
    with_spares = sparse.hstack([overlap, sparse.identity(n_classes)], format="csr")
    _, matched = min_weight_full_bipartite_matching(with_spares, maximize=True)
    return np.append(used, np.full(n_classes, -1))[matched]
