"""The clusters of new rows, from a bounded sample of the old ones and with no fit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from eacc._collection.groups import find_groups
from eacc._collection.rows import Rows, stack
from eacc._collection.state import State
from eacc._core.inputs.columns import Columns
from eacc._core.inputs.dataset import Dataset
from eacc._core.types import Features, Floats, Indices
from eacc._evidence.exemplars import centrality
from eacc._guided import settings
from eacc._guided.arithmetic import N_SAMPLED, centres, divide, sample
from eacc._guided.features.encoding import fit_encoding
from eacc._neighbors import NearestRows, Neighbors

Metric = Callable[[Features], Features]  # from rows to points

N_COMPARED = 8000  # old rows; up to this many, all are
_LEAST_COMPARED = 30  # of each cluster
_N_VOTERS = 10


def learn_metric(X: Features, columns: Columns, clusters: Indices) -> Metric:
    """``clusters`` are those of the first rows.

    Wide rows are compared by direction. In narrow ones, a column counts the more, the less it
    varies within clusters. No axes are dropped, as a new group lies along those that old rows lack.
    """
    if sparse.issparse(X) and X.shape[1] > settings.MOST_AXES:
        return lambda rows: normalize(rows).astype(np.float32)
    encoding = fit_encoding(X, np.isin(np.arange(X.shape[1]), list(columns.categories)))
    weights = encoding.weights
    if not encoding.by_direction:
        known = encoding.transform(X[: len(clusters)])
        labels = np.unique(clusters, return_inverse=True)[1]
        within = (known - centres(known, labels, np.ones(len(labels)))[labels]).var(axis=0)
        total = known.var(axis=0)
        weights = weights * np.sqrt(np.maximum(divide(total, within + total / 10), 1))
    finish = normalize if encoding.by_direction else np.asarray
    return lambda rows: finish(encoding.transform(rows) * weights)


def metric_of(state: State) -> Metric:
    rows = sample(N_SAMPLED, state.n_learned)
    return learn_metric(state.rows.take(rows), state.rows.columns, state.clusters[rows])


def route(state: State, metric: Metric, new: Dataset, opening: bool) -> tuple[Indices, Floats]:
    """Each new row's cluster and confidence. If ``opening``, new groups get new ids.

    A repeat of an old row joins that, and an empty row joins the largest cluster.
    """
    twins = state.rows.find_equal(new.points)
    clusters = np.where(twins < 0, np.bincount(state.clusters).argmax(), state.clusters[twins])
    confidence = np.where(twins < 0, 0, state.confidence[twins])
    rest = np.flatnonzero((twins < 0) & ~new.empty[new.first_row])
    if len(rest):
        rows, old = _compared(state, metric)
        points, voters = metric(new.points[rest]), state.clusters[rows]
        near = NearestRows(old).neighbors(points, _N_VOTERS, None)
        clusters[rest], confidence[rest] = _vote(near, voters)
        if opening and (groups := find_groups(old, voters, points, near, clusters[rest])):
            opened = state.next_cluster + np.arange(len(groups)).repeat(list(map(len, groups)))
            near = _joined(near, points, np.concatenate(groups), len(voters))
            clusters[rest], confidence[rest] = _vote(near, np.r_[voters, opened])
    return clusters[new.point_of_row], confidence[new.point_of_row]


def add(state: State, metric: Metric, rows: Rows, new: Dataset) -> State:
    """The state with the ``new`` rows, which are the last of ``rows``."""
    n_learned, n_old = state.n_learned, len(state.rows)
    if rows.columns != state.rows.columns:  # new categories, to which the old metric is blind
        some = sample(N_SAMPLED // 2, n_old)
        X = stack([state.rows.take(some), new.X[sample(N_SAMPLED // 2, new.n_rows)]])
        metric, n_learned = learn_metric(X, rows.columns, state.clusters[some]), len(rows)
    elif 2 * n_learned <= len(rows) and n_learned < N_SAMPLED:
        n_learned = len(rows)
    clusters, confidence = route(state, metric, new, opening=True)
    opened = np.unique(clusters[clusters >= state.next_cluster]).tolist()
    state = replace(state, rows=rows, n_learned=n_learned, held=state.holding(opened, "opened"))
    return state.with_clusters(np.r_[state.clusters, clusters], np.r_[state.confidence, confidence])


def exemplars(state: State, metric: Metric) -> Indices:
    """For each cluster in order of id, the row nearest its centre."""
    rows, points = _compared(state, metric, keep_empty=True)
    labels = np.unique(state.clusters[rows], return_inverse=True)[1]
    order = np.lexsort((-centrality(points, labels, np.ones(len(rows))), labels))
    return rows[order[np.unique(labels[order], return_index=True)[1]]]


def _compared(state: State, metric: Metric, keep_empty: bool = False) -> tuple[Indices, Features]:
    """An even sample of the rows that leaves out no cluster, and their points."""
    n_rows, sizes = len(state.rows), np.bincount(state.clusters)
    rates = np.maximum(N_COMPARED / n_rows, _LEAST_COMPARED / sizes.clip(1))
    rows = np.flatnonzero(np.random.RandomState(0).random(n_rows) < rates[state.clusters])
    X = state.rows.take(rows)
    if not keep_empty and 0 < (empty := Dataset(X, columns=state.rows.columns).empty).sum() < len(
        rows
    ):
        rows, X = rows[~empty], X[~empty]
    return rows, metric(X)


def _joined(near: Neighbors, points: Features, members: Indices, n_old: int) -> Neighbors:
    """The nearest of the old points and of some new ones, which are numbered after those."""
    places, lengths = NearestRows(points[members]).neighbors(points, _N_VOTERS, None)
    places, lengths = np.c_[near.indices, n_old + places], np.c_[near.lengths, lengths]
    order = np.argsort(lengths, kind="stable")[:, :_N_VOTERS]
    return Neighbors(*(np.take_along_axis(each, order, axis=1) for each in (places, lengths)))


def _vote(near: Neighbors, clusters: Indices) -> tuple[Indices, Floats]:
    """The cluster with most of the nearest rows' weight, and its lead over the next."""
    lengths = near.lengths.astype(np.float64) + np.finfo(np.float32).tiny
    weights = normalize((lengths[:, :1] / lengths) ** 2, "l1")  # so small clusters are not outvoted
    votes = clusters[near.indices]
    shares = np.einsum("ijk,ik->ij", votes[:, :, None] == votes[:, None], weights)
    best = votes[np.arange(len(votes)), shares.argmax(axis=1)]
    return best, shares.max(axis=1) - np.where(votes == best[:, None], 0, shares).max(axis=1)
