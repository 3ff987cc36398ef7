"""From the state to the estimator's arguments, and from its clusters back to the state."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone

from eacc._collection.state import OWNER, Name, State, cluster_ids
from eacc._core.constraints.groups import ConstraintConflict
from eacc._core.inputs.dataset import Dataset
from eacc._core.structures.union_find import components
from eacc._core.types import Floats, Indices, Mask
from eacc._guided import GuidedEAC

N_ANCHORS = {"edited": 30, "opened": 5, "renamed": 5}
SURE = 0.4  # the confidence of a fit that is evidence enough to move a row
SURER = 2 / 3  # the same with no new answer, when lesser moves mostly trade one error for another


class Fit:
    """The estimator on a collection's rows. It is fitted when needed, and again as answers change.

    A held cluster reaches it as hard labels on a few of its rows, the anchors.
    """

    def __init__(self, estimator: GuidedEAC) -> None:
        self.estimator, self.model = estimator, clone(estimator)
        self._given: Any = None

    def update(self, state: State) -> GuidedEAC:
        """Also sets what the model's answers stand for: `anchors`, `answerers` and `classes`."""
        self.anchors = _choose_anchors(state)
        self.answerers = [*dict.fromkeys([OWNER, *(by for by, _ in state.labels)])]
        anchored = [(row, int(state.clusters[row])) for row in self.anchors]
        answers = [
            *state.labelled(),
            *((OWNER, row, state.names.get(c, (c,))) for row, c in anchored),
        ]
        codes: dict[Any, int] = {}
        labels = np.full((len(state.rows), len(self.answerers)), -1)
        for by, row, name in answers:
            labels[row, self.answerers.index(by)] = codes.setdefault(name, len(codes))
        self.classes: list[Name | None] = [key if isinstance(key, Name) else None for key in codes]

        n_classes = len(np.unique(labels[labels[:, 0] >= 0, 0]))
        n_clusters = _n_clusters(self.estimator.n_clusters, state, n_classes)
        given = n_clusters, labels.tobytes(), state.pairs
        if given != self._given:
            rates = [0, *[self.estimator.error_rate] * (len(self.answerers) - 1)]
            self.model.set_params(n_clusters=n_clusters, error_rate=rates)
            arguments = {"partial_labels": labels, **_pairs(state, np.inf)}
            self._given = None
            try:
                if hasattr(self.model, "labels_"):
                    self.model.recluster(**arguments)
                else:
                    self.model.fit(state.rows.whole(), **arguments)
            except ConstraintConflict as conflict:
                raise ConstraintConflict(state.rows.ids_at(np.array(conflict.chain))) from None
            self._given = given
        return self.model

    def follow(self, before: State, state: State, answered: Indices | None = None) -> State:
        """Move the rows for which a fit has good evidence, under the ids that the clusters have.

        Given the newly ``answered`` rows, only their clusters gain or lose any.
        """
        state = state.named()
        model, current = self.update(state), state.clusters
        owned = [(row, name) for by, row, name in state.labelled() if by is OWNER]
        fixed = [row for row, name in owned if before.names.get(int(current[row])) == name]
        proposed = _match(model.labels_, state, [*fixed, *self.anchors])
        clusters = _keep_hard_answers(state, current, proposed)

        bar = SURER if answered is None else SURE
        moves = _has_evidence(current, proposed, model.confidence_, bar)
        if answered is not None:
            moves &= np.isin(proposed, proposed[answered]) | np.isin(current, current[answered])
        if self.estimator.min_cluster_size or self.estimator.max_cluster_size:
            moves[:] = True
        # Rows leave an edited cluster only in the wake of one that the owner has just moved.
        edited = [cluster for cluster, hold in state.held.items() if hold == "edited"]
        routes = current * (proposed.max() + 1) + proposed
        moves &= ~np.isin(current, edited) | np.isin(routes, routes[clusters != current])
        clusters = _keep_hard_answers(state, np.where(moves, proposed, clusters), proposed)
        confidence = np.where(clusters == proposed, model.confidence_, 0)
        return state.with_clusters(clusters, confidence, by_fit=True)

    def split(self, state: State, rows: Indices, n: int) -> tuple[Indices, Floats]:
        """Some rows in ``n`` parts, which keep the owner's must-links if they can."""
        model = clone(self.estimator).set_params(
            n_clusters=n, min_cluster_size=None, max_cluster_size=None
        )
        tied = _pairs(state, np.inf)["must_link"][rows][:, rows] == np.inf
        can_keep = (
            components(len(rows), np.column_stack(tied.nonzero()).astype(np.intp)).max() >= n - 1
        )
        pairs = _pairs(state, np.inf if can_keep else 1)
        some = Dataset(state.rows.take(rows), columns=state.rows.columns)
        model.fit(some, **{name: weights[rows][:, rows] for name, weights in pairs.items()})
        return model.labels_, model.confidence_


def _choose_anchors(state: State) -> Indices:
    """Rows from all over each edited cluster, and the surest of each other one that is held."""
    free = np.ones(len(state.rows), dtype=bool)
    free[[row for by, row, _ in state.labelled() if by is OWNER]] = False
    free[[row for by, a, b, _ in state.linked() if by is OWNER for row in (a, b)]] = False
    anchors = []
    for cluster, hold in sorted(state.held.items()):
        rows = np.flatnonzero(free & (state.clusters == cluster))
        if hold == "edited":
            order = np.random.RandomState(0).permutation(len(rows))
        else:
            order = np.argsort(-state.confidence[rows], kind="stable")
        anchors += rows[order[: N_ANCHORS[hold]]].tolist()
    return np.array(anchors, dtype=np.intp)


def _n_clusters(asked: Any, state: State, n_classes: int) -> Any:
    """A number or range follows the edits, and leaves room for each of the owner's classes."""

    def adjusted(number: int) -> int:
        return int(np.clip(number + state.surplus, max(n_classes, 1), len(state.rows)))

    if isinstance(asked, range):
        return range(adjusted(min(asked)), adjusted(max(asked)) + 1, abs(asked.step))
    return asked if isinstance(asked, str) else adjusted(asked)


def _pairs(state: State, owners_weight: float) -> dict[str, sparse.csr_array]:
    """Each other answerer adds 1 to the weight of a pair."""
    answers = [
        (a, b, same, owners_weight if by is OWNER else 1) for by, a, b, same in state.linked()
    ]
    table, shape = np.array(answers, dtype=np.float64).reshape(-1, 4), (len(state.rows),) * 2
    parts = {"must_link": table[table[:, 2] == 1], "cannot_link": table[table[:, 2] == 0]}
    return {
        name: sparse.csr_array((part[:, 3], part[:, :2].T.astype(np.intp)), shape=shape)
        for name, part in parts.items()
    }


def _match(labels: Indices, state: State, fixed: list[int]) -> Indices:
    """The labels as cluster ids, so that the ``fixed`` rows and then most others keep theirs.

    Clusters that share under a third of the smaller are not one, and the later gets a new id.
    """
    ids, old = np.unique(state.clusters, return_inverse=True)
    weights = np.ones(len(old))
    weights[fixed] = len(old)
    shared = sparse.coo_array((weights, (labels, old))).toarray()
    shared[3 * shared < np.minimum.outer(np.bincount(labels), np.bincount(old))] = 0
    fresh, matched = linear_sum_assignment(shared, maximize=True)
    found, numbers = shared[fresh, matched] > 0, np.full(len(shared), -1)
    numbers[fresh[found]] = ids[matched[found]]
    numbers[numbers < 0] = state.next_cluster + np.arange(np.sum(numbers < 0))
    return numbers[labels]


def _has_evidence(current: Indices, proposed: Indices, confidence: Floats, bar: float) -> Mask:
    """A cluster opens or closes whole, if the fit is sure of most of its rows, or not at all."""
    moves, sure = confidence > bar, confidence > SURE
    for own, other in (current, proposed), (proposed, current):
        rows = ~np.isin(own, cluster_ids(other))
        moves[rows] = (2 * np.bincount(own, sure) > np.bincount(own))[own[rows]]
    return moves


def _keep_hard_answers(state: State, clusters: Indices, proposed: Indices) -> Indices:
    """Move as proposed the rows of the owner's broken answers. The proposal breaks none."""
    clusters, rows = clusters.copy(), [row for by, row, _ in state.labelled() if by is OWNER]
    clusters[rows] = proposed[rows]
    pairs = np.array([pair[1:] for pair in state.linked() if pair[0] is OWNER], dtype=np.intp)
    first, second, same = pairs.reshape(-1, 3).T
    while True:
        broken = (clusters[first] == clusters[second]) != same
        ends = np.r_[first[broken], second[broken]]
        if (clusters[ends] == proposed[ends]).all():
            return clusters
        clusters[ends] = proposed[ends]
