"""Which pairs to ask about: a row worth labelling, against the hub of its likeliest cluster.

A cluster's hub is its best-known row. One must-link to it, or a few cannot-links to other hubs,
then say as much as a label.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from eacc._core.constraints import Constraints
from eacc._core.groups import components
from eacc._core.labels import first_rows
from eacc._core.types import Indices
from eacc._guided.arithmetic import squared_distances
from eacc._guided.beliefs import Beliefs
from eacc._guided.points import choose_points

HUB = 0.3
FOLLOW = 0.7
SURE = 0.9


class Questions:
    """A growing list of pairs whose answers do not follow from the constraints."""

    def __init__(self, constraints: Constraints, skip: Indices) -> None:
        classes = constraints.classes
        labelled = np.flatnonzero(classes >= 0)
        to_first = np.column_stack([labelled, first_rows(classes)[classes[labelled]]])
        self.groups = components(len(classes), np.concatenate([constraints.must_link, to_first]))
        self.has_class = np.zeros(self.groups.max() + 1, dtype=bool)
        self.has_class[self.groups[labelled]] = True
        self.apart = _as_set(self.groups[constraints.cannot_link])
        self.taken = _as_set(skip)
        self.asked: set[tuple[int, int]] = set()  # the groups of the chosen pairs
        self.chosen: list[tuple[int, int]] = []

    def add_first(self, row: int, partners: Iterable[int]) -> None:
        """Add the row with its first partner that makes a question unlike those chosen so far."""
        for partner in partners:
            pair, groups = _ordered(row, partner), _ordered(*self.groups[[row, partner]])
            if self._is_open(*groups) and groups not in self.asked and pair not in self.taken:
                self.asked.add(groups)
                self._add(pair)
                return

    def fill(self, count: int) -> None:
        """Add any open pairs, until there are ``count`` or none are left."""
        pairs = self._open_pairs()
        while len(self.chosen) < count and (pair := next(pairs, None)):
            if pair not in self.taken:
                self._add(pair)

    def _add(self, pair: tuple[int, int]) -> None:
        self.taken.add(pair)
        self.chosen.append(pair)

    def _is_open(self, low: int, high: int) -> bool:
        both_classed = self.has_class[low] and self.has_class[high]
        return low != high and not both_classed and (low, high) not in self.apart

    def _open_pairs(self) -> Iterator[tuple[int, int]]:
        rows = np.argsort(self.groups, kind="stable").tolist()
        starts = [0, *np.cumsum(np.bincount(self.groups)).tolist()]
        for g in np.flatnonzero(~self.has_class).tolist():
            for h in range(len(self.has_class)):
                if (h > g or self.has_class[h]) and self._is_open(*_ordered(g, h)):
                    across = product(
                        rows[starts[g] : starts[g + 1]], rows[starts[h] : starts[h + 1]]
                    )
                    yield from (_ordered(*pair) for pair in across)


def choose_pairs(beliefs: Beliefs, count: int, constraints: Constraints, skip: Indices) -> Indices:
    """``count`` open pairs, or all that there are."""
    shares = beliefs.shares
    questions = Questions(constraints, skip)
    group_sizes = np.bincount(questions.groups)[questions.groups]
    answered = np.concatenate([constraints.must_link, constraints.cannot_link]).ravel()
    n_answers = np.bincount(answered, minlength=len(shares)) + (constraints.classes >= 0)
    n_skips = np.bincount(skip.ravel(), minlength=len(shares))
    standing = (group_sizes + 0.1 * n_answers) * (n_skips <= 1 + n_answers) - 0.1 * n_skips
    clusters, hubs = _find_hubs(beliefs, standing)

    def ask_about(rows: Indices, until: float) -> None:
        for row in rows.tolist():
            if len(questions.chosen) >= until:
                return
            questions.add_first(row, hubs[np.argsort(-shares[row, clusters], kind="stable")])

    # Are the two clusters that are most often confused really two?
    overlap = (shares.T @ shares)[np.ix_(clusters, clusters)]
    overlap /= np.sqrt(np.outer(overlap.diagonal(), overlap.diagonal()))
    np.fill_diagonal(overlap, 0)
    for i in np.argsort(-overlap.max(axis=1), kind="stable"):
        if len(questions.chosen) < HUB * count:
            questions.add_first(hubs[i], [hubs[overlap[i].argmax()]])

    # Then the rows that earlier answers left unsettled, and then new ones.
    certainty = shares.max(axis=1)
    unsettled = np.setdiff1d(
        np.flatnonzero((n_answers > 0) & (group_sizes == 1) & (certainty < SURE)), hubs
    )
    until = min(count, len(questions.chosen) + math.ceil(FOLLOW * count))
    ask_about(unsettled[np.argsort(certainty[unsettled], kind="stable")], until)
    known = np.union1d(np.flatnonzero(n_answers + n_skips), hubs)
    fresh = np.setdiff1d(np.arange(len(shares)), known)
    ask_about(choose_points(beliefs, count - len(questions.chosen), fresh, known), count)
    if len(questions.chosen) < count:
        ask_about(np.argsort(certainty, kind="stable"), count)
        questions.fill(count)
    return np.array(questions.chosen, dtype=np.intp).reshape(-1, 2)


def _find_hubs(beliefs: Beliefs, standing: np.ndarray) -> tuple[Indices, Indices]:
    """The clusters that have rows, and in each the row of highest standing, surest and central."""
    labels = beliefs.shares.argmax(axis=1)
    clusters, hubs = np.unique(labels), []
    for cluster in clusters:
        rows = np.flatnonzero(labels == cluster)
        members = beliefs.view[rows]
        distances = squared_distances(members, members.mean(axis=0, keepdims=True))[:, 0]
        merit = 0.5 * beliefs.shares[rows, cluster] - 0.1 * distances / (distances.mean() + 1e-9)
        hubs.append(rows[np.argmax(standing[rows] + merit)])
    return clusters, np.array(hubs)


def _ordered(first: int, second: int) -> tuple[int, int]:
    return (int(first), int(second)) if first < second else (int(second), int(first))


def _as_set(pairs: Indices) -> set[tuple[int, int]]:
    return {_ordered(*pair) for pair in pairs.tolist()}
