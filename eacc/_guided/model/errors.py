"""How answers go wrong: their likelihood, and what follows from them at given error rates.

A label is wrong at its answerer's rate, and then more often a near class than a far one. A pair of
weight ``w`` is as ``w`` independent answers, each wrong at the pairs' rate.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide, indicator, sample, softmax, squared_distances
from eacc._guided.model.answers import Answers

CERTAIN = 1e-12  # the rate of an answer that cannot be wrong, which keeps its odds finite
_N_SWEEPS = 10  # of belief propagation; also the longest chain along which an answer is felt
_INERTIA = 0.3  # the share of a message that outlasts a sweep, or loops would oscillate


@dataclass(frozen=True)
class Posterior:
    """The answered rows' memberships, and the chance that each label and each pair is wrong."""

    memberships: Table
    wrong_labels: Floats
    wrong_pairs: Floats


class ErrorModel:
    """The answers, among ``width`` clusters. ``table`` has the points in some view."""

    def __init__(self, answers: Answers, table: Table, width: int) -> None:
        self.answers, self._table, self.width = answers, table, width
        # Each row's log-likelihood of its labels in each cluster, but for the rates.
        self._slips = answers.counts @ _log_slips(answers, table[answers.points], width).T

    @cached_property
    def most_pair_rate(self) -> float:
        """The share of must-links among the pairs that lie farther apart than most rows do.

        Near pairs, such as those that we ask about, contradict the experts without being wrong.
        """
        answers, some = self.answers, self._table[sample(200, len(self._table))]
        lengths = np.square(np.subtract(*self._table[answers.points[answers.pairs.T]])).sum(axis=1)
        far = (lengths > np.median(squared_distances(some, some))) & ~answers.hard
        joined = np.sum(answers.pulls[far] > 0)
        joined = max(joined - 2 * np.sqrt(joined), 0)  # less two standard errors
        return (joined + settings.MISFIT) / (far.sum() + 1 / settings.MISFIT)

    def of_labels(self, rates: Floats) -> Table:
        """Each row's log-likelihood of its labels in each cluster, less the log of their rates."""
        answers, log_odds = self.answers, self._slips.copy()
        if_right = _log_odds(rates)[answers.answerers].astype(np.float32)
        np.add.at(log_odds, (answers.labelled, answers.classes), if_right)
        return log_odds

    def trust(self, rates: Floats) -> Table:
        """How much each row's labels say, beside those of the best-labelled row; 1 without any."""
        answers, trust = self.answers, np.zeros(len(self.answers.rows), np.float32)
        beyond_chance = (1 - rates / (1 - 1 / max(answers.n_classes, 2))).clip(0.01)
        np.maximum.at(trust, answers.labelled, beyond_chance[answers.answerers] ** 2)
        return np.where(answers.has_label, divide(trust, trust.max()), 1)

    def pair_rates(self, rates: Floats) -> Floats:
        """The chance that each pair is wrong, before its rows are looked at."""
        answers = self.answers
        chances = expit(-np.abs(answers.pulls) * _log_odds(rates[-1]))
        return np.where(answers.hard, 0, chances).clip(CERTAIN)

    def infer(self, log_prior: Table, rates: Floats) -> Posterior:
        """Combine each row's prior with the answers, by belief propagation along the pairs."""
        answers, errors = self.answers, self.pair_rates(rates)
        prior, told = self._tempered(log_prior), self.of_labels(rates)
        senders, receivers = answers.pairs.T.ravel(), answers.pairs[:, ::-1].T.ravel()
        inbox = indicator(receivers, len(answers.rows)).T
        apart = np.tile(np.where(answers.pulls > 0, errors, 1 - errors), 2)[:, None]
        together = np.tile(np.where(answers.pulls > 0, 1 - errors, errors), 2)[:, None]
        messages = sent = np.zeros((len(senders), self.width), np.float32)
        for _ in range(_N_SWEEPS * bool(len(senders))):
            log_odds = prior + told + inbox @ messages
            sent = softmax(log_odds[senders] - np.roll(messages, len(errors), axis=0))
            news = np.log(together * sent + apart * (1 - sent), dtype=np.float32)
            messages = _INERTIA * messages + (1 - _INERTIA) * news
        memberships = softmax(prior + told + inbox @ messages)
        true = answers.agreement(*np.split(sent, 2))
        wrong_pairs = errors * (1 - true) / (errors * (1 - true) + (1 - errors) * true)
        wrong_labels = 1 - memberships[answers.labelled, answers.classes].astype(np.float64)
        return Posterior(memberships, wrong_labels, wrong_pairs)

    def settle(self, log_prior: Table, rates: Floats, labels: Indices) -> Indices:
        """Move rows, never both of a pair at once, while that makes the labels likelier.

        Two rows that are each in their likeliest cluster can still break the pair between them.
        """
        own = self._tempered(log_prior) + self.of_labels(rates)
        first, second = self.answers.pairs.T
        bonds = np.sign(self.answers.pulls) * _log_odds(self.pair_rates(rates))
        for _ in range(_N_SWEEPS):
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

    def _tempered(self, log_prior: Table) -> Table:
        """A class of few labels has no known extent, so its labels cannot be judged by it.

        Nor may the experts be too sure of a paired row, as the pairs that teach contradict them.
        """
        answers, factors = self.answers, np.ones(len(log_prior), np.float32)
        others = np.bincount(answers.classes, minlength=1)[answers.classes] - 1 + 1e-6
        np.minimum.at(factors, answers.labelled, others / (others + settings.FEW_LABELS))
        stray = np.log(softmax(log_prior) + np.float32(settings.PAIR_DOUBT / self.width))
        return np.where(answers.has_label[:, None], log_prior * factors[:, None], stray)


def _log_odds(rates: Floats) -> Floats:
    """That an answer is right."""
    return -logit(np.clip(rates, CERTAIN, 1 - CERTAIN))


def _log_slips(answers: Answers, table: Table, width: int) -> Table:
    """For each cluster, the log of the chance that a wrong label names each class; 0 for its own.

    The chance falls as 1 over the rank of the distance between the classes. A row of no named class
    gets a label only by mistake, and is hardly ever asked about.
    """
    n_classes, counts = answers.n_classes, answers.counts
    middles = divide(counts.T @ table, counts.sum(axis=0)[:, None])
    distances = squared_distances(middles, middles)
    np.fill_diagonal(distances, -1)
    ranks = distances.argsort(axis=1, kind="stable").argsort(axis=1)
    slips = np.full((width, n_classes), -np.log(width), np.float32)
    total = np.sum(1 / np.arange(1, max(n_classes, 2)))
    slips[:n_classes] = np.where(ranks > 0, -np.log(ranks.clip(1) * total), 0)
    return slips
