"""The public class. Each call builds a new state, and adopts it only if nothing failed."""

import io
import os
from dataclasses import replace
from html import escape
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch, check_random_state, check_scalar

from eacc._collection import edits, routing, storage
from eacc._collection.fitting import Fit
from eacc._collection.rows import Id, Rows, read_ids
from eacc._collection.state import OWNER, Answerer, Name, State, cluster_ids
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.order import aligned, row_index
from eacc._core.types import Array, DataLike, Indices, LabelsLike, PairsLike
from eacc._guided import GuidedEAC
from eacc._results import column, table

_MOST_SHOWN = 50  # clusters in a notebook


class Change(NamedTuple):
    """What a call did: the ids of the earlier rows that it moved, and of clusters."""

    moved: list[Id]
    opened: list[int]
    closed: list[int]


class Collection:
    """Rows under your own ids, kept clustered as they come and go.

    It owns a copy of the rows, the answers and the edits. A cluster's id is never changed or
    reused. A call that changes anything does all of it or nothing, and returns a ``Change`` with
    three lists of ids: the earlier rows ``moved``, and the clusters ``opened`` and ``closed``.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The first rows, as `GuidedEAC` takes them.
    ids : sequence of str or int
        A unique id for each row.
    estimator : GuidedEAC, optional
        It is cloned. By default, ``GuidedEAC("auto")``.

    Examples
    --------
    >>> from eacc import Collection, GuidedEAC
    >>> towns = Collection([[0], [1], [2], [20], [21], [22]], [*"abcdef"], GuidedEAC(2))
    >>> change = towns.label({"a": "west", "f": "east"})
    >>> towns.add([[19]], ["g"])
    Change(moved=[], opened=[], closed=[])
    >>> towns.assignments(["b", "g"]).name.tolist()
    ['west', 'east']
    """

    __module__ = "eacc"
    _state: State
    _fit: Fit
    _metric: routing.Metric | None  # None once it is stale

    def __init__(self, X: DataLike, ids: DataLike, estimator: GuidedEAC | None = None) -> None:
        estimator = GuidedEAC("auto") if estimator is None else estimator
        if not isinstance(estimator, GuidedEAC):
            raise TypeError(f"estimator must be a GuidedEAC; got {type(estimator).__name__}.")
        if not np.isscalar(estimator.error_rate):
            raise ValueError("A Collection takes one error_rate, for all answerers but the owner.")
        estimator = clone(estimator)
        if not isinstance(estimator.random_state, Integral):
            estimator.random_state = check_random_state(estimator.random_state).randint(2**31 - 1)
        data = Dataset.read(X, "Collection", tables=True, min_rows=2)
        rows = Rows.of(data.X, data.columns, read_ids(aligned(ids, data.index, "ids"), unique=True))
        fit = Fit(estimator)
        model = fit.model.fit(rows.whole())
        self._start(
            fit, State(rows, model.labels_, model.confidence_, model.n_clusters_, len(rows))
        )

    def assignments(self, ids: DataLike = None) -> Bunch:
        """The ``id``, ``cluster``, ``name`` and ``confidence`` of rows, as arrays.

        Parameters
        ----------
        ids : sequence of ids, optional
            By default all, in the order of adding.
        """
        state = self._state
        rows = np.arange(len(self)) if ids is None else state.rows.locate(ids)
        clusters = state.clusters[rows]
        return table(
            id=state.rows.ids_at(rows),
            cluster=clusters,
            name=self._names(clusters),
            confidence=state.confidence[rows],
        )

    def clusters(self) -> Bunch:
        """The ``cluster``, ``name``, ``size`` and ``exemplar`` of each cluster, as arrays.

        The name is the class of the cluster's labels, or None. The exemplar is the id of its most
        typical row.
        """
        state, ids = self._state, cluster_ids(self._state.clusters)
        return table(
            cluster=ids,
            name=self._names(ids),
            size=np.bincount(state.clusters)[ids],
            exemplar=state.rows.ids_at(routing.exemplars(state, self._learned_metric())),
        )

    def predict(self, X: DataLike) -> Indices:
        """The id of the cluster that each row of X is nearest. The rows are not added."""
        new = self._state.rows.read(X)
        return routing.route(self._state, self._learned_metric(), new, opening=False)[0]

    def suggest_points(self, n: int, *, skip: DataLike = ()) -> Array:
        """The ids of the ``n`` unlabelled rows whose classes would help most, but for ``skip``.

        It starts with the clusters that `add` or an edit has opened, if they have no name yet.
        """
        state, fit = self._state, self._fit
        skipped = state.rows.locate(skip)
        chosen = fit.update(state).suggest_points(n, skip=skipped)
        anchors = np.setdiff1d(fit.anchors, [*skipped, *(row for _, row, _ in state.labelled())])
        unnamed = anchors[~np.isin(state.clusters[anchors], list(state.names))]
        first = unnamed[np.unique(state.clusters[unnamed], return_index=True)[1]]
        rows = np.r_[first, chosen, np.setdiff1d(anchors, first)]
        return column(state.rows.ids_at(rows[:n]))

    def suggest_pairs(self, n: int, *, skip: PairsLike = None) -> Array:
        """The ``n`` pairs of ids that would help most, but for ``skip``, in shape (n, 2)."""
        skipped = list(edits.read_pairs(self._state, skip))
        pairs = self._fit.update(self._state).suggest_pairs(n, skip=skipped)
        return column(self._state.rows.ids_at(pairs.ravel())).reshape(-1, 2)

    def suspect_labels(self, n: int) -> Bunch:
        """The ``n`` labels likeliest to be wrong, worst first. The owner's are never in doubt.

        Returns
        -------
        sklearn.utils.Bunch
            ``id``, ``by``, ``given``, ``likelier`` (None for a cluster with no name), ``chance``.
        """
        check_scalar(n, "n", Integral, min_val=0)
        state, fit = self._state, self._fit
        found = fit.update(state).suspect_labels(len(state.labels) + len(fit.anchors))
        kept, names = np.flatnonzero(found.answerer > 0)[:n], dict(enumerate(fit.classes))
        return table(
            id=state.rows.ids_at(found.row[kept]),
            by=[fit.answerers[answerer] for answerer in found.answerer[kept]],
            given=[names[code] for code in found.given[kept]],
            likelier=[names.get(code) for code in found.likelier[kept]],
            chance=found.chance[kept],
        )

    def label(self, answers: LabelsLike, *, by: Answerer = None) -> Change:
        """Give rows their classes. Rows like them follow.

        Parameters
        ----------
        answers : mapping or pandas.Series
            From id to name. It replaces this answerer's earlier label, and None takes that back.
        by : str, optional
            Who answered, such as a model. Each answerer's error rate is learned. By default the
            owner did, whose answers are hard, so this also moves a row by hand.
        """
        return self._answer(*edits.label(self._state, answers, self._answerer(by)))

    def link(
        self, *, must_link: PairsLike = None, cannot_link: PairsLike = None, by: Answerer = None
    ) -> Change:
        """Say which rows belong together, and which apart.

        Parameters
        ----------
        must_link, cannot_link : pairs of ids, optional
            Each replaces this answerer's earlier answer about the same pair.
        by : str, optional
            As in `label`. The owner's answers raise `ConstraintConflict` if they contradict.
        """
        return self._answer(*edits.link(self._state, must_link, cannot_link, self._answerer(by)))

    def merge(self, clusters: DataLike, *, name: Name | None = None) -> Change:
        """Join clusters for good, under the id of the largest. No other row moves.

        Their labels become ``name``, by default that of the largest that has one, and the
        cannot-links between them are dropped.
        """
        return self._adopt(edits.merge(self._state, clusters, name), undoable=True)

    def split(self, cluster: int, n: int = 2) -> Change:
        """Cut a cluster into ``n`` for good. The largest part keeps the id, and no other row moves.

        One part keeps the name. The labels and must-links that tie the others to it are dropped.
        """
        state, rows = self._state, self._state.members(cluster)
        check_scalar(n, "n", Integral, min_val=2)
        if n > len(rows):
            raise ValueError(f"Cluster {cluster} has too few rows for {n} parts: {len(rows)}.")
        parts, confidence = self._fit.split(state, rows, n)
        return self._adopt(edits.split(state, int(cluster), parts, confidence), undoable=True)

    def rename(self, cluster: int, name: Name) -> Change:
        """Name a cluster for good, and rewrite the labels that have its old name."""
        self._state.members(cluster)
        return self._adopt(edits.rename(self._state, [int(cluster)], name), undoable=True)

    def add(self, X: DataLike, ids: DataLike) -> Change:
        """Put new rows in their clusters, and open one for each group that belongs to none.

        There is no refit, and no other row moves. The columns of a data frame may come in any
        order, and may hold new categories.
        """
        state, keys = self._state, read_ids(aligned(ids, row_index(X), "ids"), unique=True)
        if not keys and not np.shape(X)[0]:
            return Change([], [], [])
        new = state.rows.read(X, grow=True)
        rows = state.rows.extended(new.X, new.columns, keys)
        return self._adopt(routing.add(state, self._learned_metric(), rows, new))

    def remove(self, ids: DataLike) -> Change:
        """Erase rows and the answers about them. There is no refit, and no other row moves."""
        gone = self._state.rows.locate(read_ids(ids, unique=True))
        return self._adopt(self._state.without(gone)) if len(gone) else Change([], [], [])

    def refit(self) -> Change:
        """Cluster afresh, under all answers and edits. A row moves only on good evidence."""
        fit = Fit(self._fit.estimator)
        state = replace(fit.follow(self._state, self._state), n_learned=len(self))
        metric = routing.metric_of(state)
        change = self._adopt(state)
        self._fit, self._metric = fit, metric
        return change

    def undo(self) -> Change:
        """Take back the last answers or edit, as far as the last `add`, `remove` or `load`."""
        if not self._history:
            raise ValueError("There is nothing to undo since the last add, remove or load.")
        change = self._adopt(replace(self._history[-1], next_cluster=self._state.next_cluster))
        self._history.pop()
        return change

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, with the rows and no pickle in it. An old one is replaced atomically."""
        storage.save(path, self._fit.estimator, self._state)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. A truncated, foreign or newer file raises ``ValueError``."""
        with open(path, "rb") as file:
            estimator, state = storage.read(file, repr(os.fspath(path)))
        collection = cls.__new__(cls)
        collection._start(Fit(estimator), state)
        return collection

    def __getstate__(self) -> bytes:
        storage.write(file := io.BytesIO(), self._fit.estimator, self._state)
        return file.getvalue()

    def __setstate__(self, stored: bytes) -> None:
        estimator, state = storage.read(io.BytesIO(stored), "The pickle")
        self._start(Fit(estimator), state)

    def __len__(self) -> int:
        return len(self._state.rows)

    def __contains__(self, key: object) -> bool:
        return key in self._state.rows.position

    def __repr__(self) -> str:
        state = self._state
        return (
            f"<Collection: {len(self):,} rows, {len(cluster_ids(state.clusters)):,} clusters "
            f"({len(state.names):,} named), {len(state.labels):,} labels, "
            f"{len(state.pairs):,} pairs>"
        )

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            texts = (escape("" if cell is None else str(cell)) for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        clusters = self.clusters()
        rows = sorted(zip(*clusters.values(), strict=True), key=lambda row: -row[2])
        lines = [line("th", clusters), *(line("td", row) for row in rows[:_MOST_SHOWN])]
        if len(rows) > _MOST_SHOWN:
            lines.append(line("td", ["", f"and {len(rows) - _MOST_SHOWN:,} more", "", ""]))
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        start = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{start}<caption>{escape(repr(self)[1:-1])}</caption>{''.join(lines)}</table>"

    def _start(self, fit: Fit, state: State) -> None:
        self._fit, self._state = fit, state
        self._metric = routing.metric_of(state)
        self._history: list[State] = []

    def _learned_metric(self) -> routing.Metric:
        if self._metric is None:
            self._metric = routing.metric_of(self._state)
        return self._metric

    def _names(self, clusters: Indices) -> Array:
        names = [self._state.names.get(cluster) for cluster in clusters.tolist()]
        return column(names).astype(object)

    def _answerer(self, by: Any) -> Answerer:
        if not (by is OWNER or (isinstance(by, str | Integral) and not isinstance(by, bool))):
            raise TypeError(f"by must be the name of an answerer; got {by!r:.60}.")
        return OWNER if by is OWNER or self._fit.estimator.error_rate == 0 else read_ids([by])[0]

    def _answer(self, state: State, rows: Indices) -> Change:
        return self._adopt(self._fit.follow(self._state, state, rows), undoable=True)

    def _adopt(self, state: State, undoable: bool = False) -> Change:
        """Make it the state, and drop whatever was derived from other rows or clusters."""
        before, fit, history = self._state, self._fit, self._history
        moved = []
        if state.rows is before.rows:
            moved = state.rows.ids_at(np.flatnonzero(state.clusters != before.clusters))
            history = [*history, before] if undoable else history
        else:
            fit, history = Fit(fit.estimator), []
        is_stale = moved or state.n_learned != before.n_learned or len(state.rows) < len(self)
        old, new = cluster_ids(before.clusters), cluster_ids(state.clusters)
        change = Change(moved, np.setdiff1d(new, old).tolist(), np.setdiff1d(old, new).tolist())
        metric = None if is_stale else self._metric
        vars(self).update(_state=state, _fit=fit, _history=history, _metric=metric)
        return change
