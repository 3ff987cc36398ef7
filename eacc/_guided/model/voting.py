"""Many clusterings vote, each weighted by how well it explains the answers.

This is Bayesian model averaging, with all priors written as log-odds. A choice among two dozen
clusterings needs far fewer answers than learning one does.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from eacc._guided.model.answers import Answers
from eacc._guided.model.arithmetic import Table, indicator, softmax
from eacc._guided.model.cells import Cells
from eacc._guided.model.mixture import refine
from eacc._guided.model.neighbourhoods import Neighbourhoods

INCUMBENT = 2.0  # for the outcome without answers, which a few answers should not overturn
HINDSIGHT = 2.5  # against a clustering that has seen the answers that judge it
BALANCE = 0.5  # times the log of each cluster's size, as a tiny cluster is mostly outliers
MISSHAPEN = 2.0  # against a mixture, for each factor of e by which it parts too many neighbours
TEMPER = 0.7  # answers are not independent tests of a clustering, so each counts as less than one
MISFIT = 0.1  # the chance that a good clustering disagrees with an answer
NEGLIGIBLE = 0.02  # of the winner's weight
N_MIXTURE_STEPS = 10  # it starts from a good clustering, so it has little way to go


@dataclass(frozen=True)
class Proposal:
    """A soft clustering, and the neighbourhoods that it came from."""

    shares: Table
    graph: Neighbourhoods
    prior: float


class Electorate:
    """All that the vote for ``width`` clusters needs and that does not depend on the answers."""

    def __init__(self, graphs: list[Neighbourhoods], ranged: Table, width: int) -> None:
        self.width = width
        self.cells = [Cells(graph, width) for graph in graphs]
        self.unguided = [proposal for cells in self.cells for proposal in _propose(cells, ranged)]
        priors = [proposal.prior for proposal in self.unguided]
        self.incumbent = Proposal(*_average(self.unguided, priors), max(priors) + INCUMBENT)

    def vote(self, answers: Answers) -> tuple[Table, Neighbourhoods]:
        """Each row's share of the vote for each cluster, and the winner's neighbourhoods."""
        proposals = [self.incumbent, *self.unguided]
        for cells in self.cells:
            for shares in cells.clusterings(answers):
                prior = cells.graph.prior + _balance(shares) - HINDSIGHT
                proposals.append(Proposal(shares, cells.graph, prior))

        scores = [each.prior + TEMPER * _fit(each.shares, answers) for each in proposals]
        votes, graph = _average(proposals, scores)
        return votes[:, answers.class_order(votes[answers.rows])], graph


def _propose(cells: Cells, ranged: Table) -> Iterator[Proposal]:
    """A view's clusterings, and the Gaussian mixtures that grow from them."""
    graph = cells.graph
    for merged in cells.clusterings():
        yield Proposal(merged, graph, graph.prior + _balance(merged))
        mixture = refine(ranged, merged, N_MIXTURE_STEPS)
        # Straight borders may well part twice as many neighbours. Across a ring they part far more.
        excess = np.log(max(_parted(graph, mixture) / (2 * _parted(graph, merged)), 1))
        yield Proposal(mixture, graph, graph.prior + _balance(mixture) - MISSHAPEN * excess)


def _fit(shares: Table, answers: Answers) -> float:
    """The log of how much better than chance a clustering explains the answers.

    Users may give only must-links, or label only some classes. One giant cluster agrees with all
    of those, but no more than it would by chance.
    """
    order = answers.class_order(shares[answers.rows])
    with_labels, with_pairs = answers.agreement(shares[answers.rows][:, order])
    sizes = shares.mean(axis=0, dtype=np.float64)[order]
    covered, together = sizes[np.unique(answers.classes)].sum(), sizes @ sizes
    by_chance = np.where(answers.pulls > 0, together, 1 - together)
    labels_slack, pairs_slack = MISFIT / (1 - MISFIT), MISFIT / (1 - 2 * MISFIT)
    of_labels = np.log((with_labels + labels_slack / len(sizes)) / (covered + labels_slack))
    of_pairs = np.log((with_pairs + pairs_slack) / (by_chance + pairs_slack))
    return float(of_labels.sum() + np.abs(answers.pulls) @ of_pairs)


def _average(proposals: list[Proposal], scores: list[float]) -> tuple[Table, Neighbourhoods]:
    """The weighted mean of the proposals, with the clusters of each matched to the winner's."""
    weights = softmax(np.array(scores)).tolist()
    winner = proposals[np.argmax(weights)]
    votes = np.zeros_like(winner.shares)
    for proposal, weight in zip(proposals, weights, strict=True):
        if weight > NEGLIGIBLE * max(weights):
            _, order = linear_sum_assignment(winner.shares.T @ proposal.shares, maximize=True)
            votes += weight * proposal.shares[:, order]
    votes /= votes.sum(axis=1, keepdims=True)
    return votes, winner.graph


def _balance(shares: Table) -> float:
    """0 for clusters of equal size, and less otherwise. An empty one counts as a hundredth."""
    n_rows, width = shares.shape
    sizes = np.bincount(shares.argmax(axis=1), minlength=width)
    return BALANCE * float(np.log(sizes * width / n_rows + 0.01).sum())


def _parted(graph: Neighbourhoods, shares: Table) -> float:
    """The share of all neighbours that are in different clusters, plus a trace to divide by."""
    members = indicator(shares.argmax(axis=1)[graph.row_of_node], shares.shape[1])
    together = (graph.steps @ members).multiply(members).sum(axis=1)[graph.node_of_row]
    return 1.002 - float(together.mean(dtype=np.float64))
