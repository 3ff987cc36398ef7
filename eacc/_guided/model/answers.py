"""Labels and pairs as evidence that can be wrong."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from eacc._core.constraints.given import Constraints
from eacc._core.types import Floats, Indices, Mask
from eacc._guided.arithmetic import Table, indicator, sample
from eacc._guided.points import ViewedPoints

HEAVIEST = 10.0  # a pair of this weight is as good as certain
_N_FROM_SOURCES = 1000


@dataclass(frozen=True)
class Answers:
    """What is known about the answered ``rows``. All other indices are positions in ``rows``.

    The methods take tables with a row for each answered row, in which class ``c`` is column ``c``.
    """

    rows: Indices
    points: Indices  # of those rows
    filled: Mask  # the rows that are not empty, and so say something of the rows around them
    n_classes: int
    labelled: Indices  # this and the next two have an entry for each label
    answerers: Indices
    classes: Indices
    pairs: Indices
    pulls: Floats  # a pair's weight, negated for a cannot-link
    hard: Mask  # the pairs that cannot be wrong
    error_rates: Floats  # of each answerer, and last of the pairs; NaN if it is to be learned

    @classmethod
    def of(
        cls, given: Constraints, labels: Indices, error_rates: Floats, points: ViewedPoints
    ) -> Self:
        """``labels`` has the row, the answerer and the class of each. Of the sources, which only
        the decision step enforces, a sample of pairs serves as evidence."""
        apart = _pairs_within(given.sources)
        pairs = np.concatenate([given.must_link, given.cannot_link, apart])
        pulls = np.r_[given.must_weights, -given.cannot_weights, np.full(len(apart), -np.inf)]
        labelled, answerers, classes = labels.T
        rows = np.union1d(labelled, pairs)
        return cls(
            rows,
            points.of_row[rows].astype(np.intp),
            ~points.empty[rows],
            len(given.class_names),
            np.searchsorted(rows, labelled),
            answerers,
            classes,
            np.searchsorted(rows, pairs),
            np.where(np.isinf(pulls), np.sign(pulls), pulls.clip(-HEAVIEST, HEAVIEST)),
            np.isinf(pulls),
            error_rates,
        )

    def __bool__(self) -> bool:
        return len(self.rows) > 0

    def keeping(self, labels: Mask, pairs: Mask) -> Self:
        """Only some of the answers, about the same rows."""
        kept = {name: vars(self)[name][labels] for name in ("labelled", "answerers", "classes")}
        kept |= {name: vars(self)[name][pairs] for name in ("pairs", "pulls", "hard")}
        return replace(self, **kept)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How often each row was given each class."""
        ones, shape = np.ones(len(self.classes), np.float32), (len(self.rows), self.n_classes)
        return sparse.csr_array((ones, (self.labelled, self.classes)), shape)

    @cached_property
    def has_label(self) -> Mask:
        return np.bincount(self.labelled, minlength=len(self.rows)) > 0

    def class_order(self, memberships: Table, shares: Floats) -> Indices:
        """The order of columns that best lines the classes up with clusters of these ``shares``.

        A large cluster holds many of any labels, so only those beyond its share count.
        """
        by_class = indicator(self.classes, memberships.shape[1]).T
        surplus = by_class @ memberships[self.labelled] - np.outer(by_class.sum(axis=1), shares)
        return linear_sum_assignment(surplus, maximize=True)[1]

    def agreement(self, first: Table, second: Table) -> Table:
        """The chance of each pair's answer being true, from the memberships of its two ends."""
        together = np.einsum("ij,ij->i", first, second).clip(0, 1)
        return np.where(self.pulls > 0, together, 1 - together)


def _pairs_within(sources: Indices) -> Indices:
    """Some pairs of rows, each of one source."""
    rows = np.flatnonzero(sources >= 0)
    rows = rows[np.argsort(sources[rows], kind="stable")]
    places = np.flatnonzero(np.diff(sources[rows]) == 0)
    places = places[sample(_N_FROM_SOURCES, len(places))]
    return np.column_stack([rows[places], rows[places + 1]])
