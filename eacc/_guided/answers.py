"""Labels and pairs as evidence that can be wrong."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from eacc._core.constraints import Constraints
from eacc._core.groups import components
from eacc._core.types import Floats, Indices
from eacc._guided.arithmetic import Table, indicator, softmax

ERROR = 0.03  # the chance that an answer of weight 1 is wrong
MISFIT = 0.1  # the chance that a good clustering disagrees with one
HEAVIEST = 100.0  # an answer of this weight is as good as certain
N_SWEEPS = 10
ANNEAL = 0.1
TEMPER = 0.5


@dataclass(frozen=True)
class Answers:
    """What is known about the answered ``rows``. All other indices are positions in ``rows``.

    In tables with a column for each cluster, class ``c`` is cluster ``c``.
    """

    rows: Indices
    labelled: Indices
    classes: Indices  # of the labelled
    pairs: Indices
    pulls: Floats  # a pair's weight as a must-link, less its weight as a cannot-link
    group_sizes: Indices  # the number of rows that must-links tie each row to, itself included

    @classmethod
    def of(cls, constraints: Constraints) -> "Answers":
        pairs, pulls = constraints.pulls()
        keys = pairs[:, 0] * constraints.n_samples + pairs[:, 1]
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        pulls = np.bincount(which, pulls).astype(np.float64).clip(-HEAVIEST, HEAVIEST)
        pairs, pulls = pairs[firsts][pulls != 0], pulls[pulls != 0]

        rows = np.union1d(np.flatnonzero(constraints.classes >= 0), pairs)
        classes, pairs = constraints.classes[rows], np.searchsorted(rows, pairs)
        labelled = np.flatnonzero(classes >= 0)
        groups = components(len(rows), pairs[pulls > 0])
        return cls(rows, labelled, classes[labelled], pairs, pulls, np.bincount(groups)[groups])

    def __bool__(self) -> bool:
        return len(self.rows) > 0

    def class_order(self, shares: Table) -> Indices:
        """The order of columns that best lines the clusters up with the classes."""
        overlap = indicator(self.classes, shares.shape[1]).T @ shares[self.labelled]
        return linear_sum_assignment(overlap, maximize=True)[1]

    def log_likelihood(self, shares: Table, error: float = MISFIT) -> float:
        """How well the rows' chances of being in each cluster predict the answers."""
        first, second = self.pairs.T
        together = np.einsum("ij,ij->i", shares[first], shares[second])
        agreement = np.where(self.pulls > 0, together, 1 - together)
        of_pairs = np.abs(self.pulls) @ np.log(error + (1 - 2 * error) * agreement)
        own = shares[self.labelled, self.classes]
        return float(of_pairs + np.log(error / shares.shape[1] + (1 - error) * own).sum())

    def pull_between(self, reach: sparse.csr_array) -> Floats:
        """Spread the answers from both ends over the cells that their rows ``reach``."""
        first, second = self.pairs.T
        of_pairs = (reach[first].T.multiply(self.pulls) @ reach[second]).toarray()
        # Each label counts as one must-link to its class, and one cannot-link to each other class.
        counts = np.bincount(self.classes)
        classes = (reach[self.labelled].T @ indicator(self.classes, len(counts))).toarray()
        classes = classes / np.sqrt(counts)
        total = classes.sum(axis=1)
        return of_pairs + of_pairs.T + 2 * classes @ classes.T - np.outer(total, total)

    def infer(self, log_prior: Table) -> Floats:
        """Each row's chance of being in each cluster, by belief propagation along the pairs."""
        width = log_prior.shape[1]
        # The rows of a group tend to be misjudged together, so their priors do not simply add up.
        prior = log_prior / self.group_sizes[:, None] ** TEMPER
        told = np.zeros_like(prior)
        told[self.labelled, self.classes] = np.log(width / ERROR)
        if len(self.pairs) == 0:
            return softmax(prior + told)

        senders, receivers = self.pairs.T.ravel(), self.pairs[:, ::-1].T.ravel()
        inbox = indicator(receivers, len(self.rows)).T
        errors = ERROR ** np.abs(np.tile(self.pulls, 2))[:, None]
        linked = np.tile(self.pulls > 0, 2)[:, None]
        messages = np.zeros((len(senders), width))
        # The prior fades in, so that where it disagrees with many answers it only breaks ties.
        for strength in ANNEAL + (1 - ANNEAL) * np.linspace(0, 1, N_SWEEPS) ** 2:
            beliefs = strength * prior + told + inbox @ messages
            shares = softmax(beliefs[senders] - np.roll(messages, len(self.pairs), axis=0))
            agreement = np.where(linked, shares, 1 - shares)
            messages = 0.3 * messages + 0.7 * np.log(errors + (1 - errors) * agreement)
        return softmax(prior + told + inbox @ messages)
