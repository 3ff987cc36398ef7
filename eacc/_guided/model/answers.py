"""Labels and pairs as evidence that can be wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from eacc._core.constraints.given import Constraints
from eacc._core.structures.union_find import components
from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, indicator, softmax

HEAVIEST = 100.0  # an answer of this weight is as good as certain
_INERTIA = 0.3  # the share of a message that outlasts a sweep, or loops would oscillate


@dataclass(frozen=True)
class Answers:
    """What is known about the answered ``rows``. All other indices are positions in ``rows``.

    The methods take tables with a row for each answered row, in which class ``c`` is column ``c``.
    """

    rows: Indices
    points: Indices  # of those rows
    labelled: Indices
    classes: Indices  # of the labelled
    pairs: Indices
    pulls: Floats  # a pair's weight as a must-link, less its weight as a cannot-link
    group_sizes: Indices  # the number of rows that must-links tie each row to, itself included

    @classmethod
    def of(cls, constraints: Constraints, point_of_row: Indices) -> "Answers":
        pairs, pulls = constraints.pulls()
        keys = pairs[:, 0] * constraints.n_samples + pairs[:, 1]
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        pulls = np.bincount(which, pulls).astype(np.float64).clip(-HEAVIEST, HEAVIEST)
        pairs, pulls = pairs[firsts][pulls != 0], pulls[pulls != 0]

        rows = np.union1d(np.flatnonzero(constraints.classes >= 0), pairs)
        classes, pairs = constraints.classes[rows], np.searchsorted(rows, pairs)
        labelled = np.flatnonzero(classes >= 0)
        groups = components(len(rows), pairs[pulls > 0])
        return cls(
            rows,
            point_of_row[rows],
            labelled,
            classes[labelled],
            pairs,
            pulls,
            np.bincount(groups)[groups],
        )

    def __bool__(self) -> bool:
        return len(self.rows) > 0

    def class_order(self, memberships: Table) -> Indices:
        """The order of columns that best lines the clusters up with the classes."""
        overlap = indicator(self.classes, memberships.shape[1]).T @ memberships[self.labelled]
        return linear_sum_assignment(overlap, maximize=True)[1]

    def agreement(self, memberships: Table) -> tuple[Table, Table]:
        """The chance that the memberships give to each label, and to each pair's answer."""
        first, second = self.pairs.T
        together = np.einsum("ij,ij->i", memberships[first], memberships[second])
        return memberships[self.labelled, self.classes], np.where(
            self.pulls > 0, together, 1 - together
        )

    def infer(self, log_prior: Table) -> Table:
        """Each row's memberships given its prior and the answers, by belief propagation."""
        prior, told = self._own_evidence(log_prior)
        senders, receivers = self.pairs.T.ravel(), self.pairs[:, ::-1].T.ravel()
        inbox = indicator(receivers, len(self.rows)).T
        pulls = np.tile(self.pulls, 2)[:, None]
        errors = settings.ERROR ** np.abs(pulls)
        messages = np.zeros((len(senders), prior.shape[1]))
        # The prior fades in, so that where it disagrees with many answers it only breaks ties.
        for strength in (
            0.1 + 0.9 * np.linspace(0, 1, settings.N_SWEEPS) ** 2 if len(senders) else []
        ):
            log_odds = strength * prior + told + inbox @ messages
            replies = np.roll(messages, len(self.pairs), axis=0)
            memberships = softmax(log_odds[senders] - replies)
            agreement = np.where(pulls > 0, memberships, 1 - memberships)
            messages *= _INERTIA
            messages += (1 - _INERTIA) * np.log(errors + (1 - errors) * agreement)
        return softmax(prior + told + inbox @ messages)

    def settle(self, log_prior: Table, labels: Indices) -> Indices:
        """Move rows, never both of a pair at once, while that makes the labels likelier.

        Two rows that are each in their likeliest cluster can still break the pair between them.
        """
        own = np.add(*self._own_evidence(log_prior))
        first, second = self.pairs.T
        bonds = -np.log(settings.ERROR) * self.pulls
        for _ in range(settings.N_SWEEPS):
            log_odds = own.copy()
            np.add.at(log_odds, (first, labels[second]), bonds)
            np.add.at(log_odds, (second, labels[first]), bonds)
            gains = log_odds.max(axis=1) - log_odds[np.arange(len(labels)), labels]
            moves = gains > 0
            if not moves.any():
                break
            moves[np.where(gains[first] > gains[second], second, first)] = False
            labels = np.where(moves, log_odds.argmax(axis=1), labels)
        return labels

    def _own_evidence(self, log_prior: Table) -> tuple[Floats, Floats]:
        """The log-odds that each row has from its prior, and from its label."""
        # The rows of a group tend to be misjudged together, so their priors do not simply add up.
        prior = log_prior / np.sqrt(self.group_sizes)[:, None]
        told = np.zeros_like(prior)
        told[self.labelled, self.classes] = np.log(prior.shape[1] / settings.ERROR)
        return prior, told
