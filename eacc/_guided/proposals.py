"""Many clusterings vote, each weighted by how well it explains the answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from eacc._core.types import Floats, Indices
from eacc._guided.answers import Answers
from eacc._guided.arithmetic import Table, softmax
from eacc._guided.merging import merge_cells
from eacc._guided.mixture import Mixture, fit_mixture
from eacc._guided.neighbourhoods import Cells, Neighbourhoods

PULL = 30.0  # an answer counts as this many pairs of rows that are always together
HINDSIGHT = 2.5  # the log-odds against a clustering that has seen the answers that judge it
BALANCE = 0.5  # the weight of a prior against clusters that are all but empty
CUT = 2.0
MERGES = ((PULL, False), (1.0, True))


@dataclass(frozen=True)
class Proposal:
    """A clustering. Near its borders the neighbours, or a mixture if it has one, share out a row."""

    graph: Neighbourhoods
    labels: Indices
    width: int
    prior: float
    mixture: tuple[Mixture, Table] | None = None

    def shares(self, rows: Indices | None = None) -> Table:
        if self.mixture is None:
            return self.graph.shares(self.labels, self.width, rows)
        mixture, view = self.mixture
        return mixture.shares(view if rows is None else view[rows])

    def score(self, answers: Answers) -> float:
        sizes = np.bincount(self.labels, minlength=self.width) / len(self.labels)
        score = self.prior + BALANCE * np.log(self.width * sizes + 0.01).sum()
        if answers:
            shares = self.shares(answers.rows)
            score += answers.log_likelihood(shares[:, answers.class_order(shares)])
        return score


class Electorate:
    """All that the vote for ``width`` clusters needs and that does not depend on the answers."""

    def __init__(self, graphs: list[Neighbourhoods], compact: Table, width: int) -> None:
        self.width = width
        count = max(min(len(compact) // 4, 100), 3 * width)
        self.cells = [(graph, graph.cells(count)) for graph in graphs]
        self.unguided = [
            proposal
            for graph, cells in self.cells
            for proposal in self._propose_unguided(graph, cells, compact)
        ]

    def vote(self, answers: Answers) -> tuple[Table, Neighbourhoods]:
        """Each row's share of the vote for each cluster, and the graph with the most support."""
        proposals = [*self.unguided, *self._propose_guided(answers)]
        weights = softmax(np.array([proposal.score(answers) for proposal in proposals]))
        best, *others = np.argsort(-weights, kind="stable")
        reference = proposals[best].shares()
        votes = float(weights[best]) * reference
        for i in others:
            if weights[i] > 0.02 * weights[best]:
                shares = proposals[i].shares()
                _, order = linear_sum_assignment(reference.T @ shares, maximize=True)
                votes += float(weights[i]) * shares[:, order]
        votes /= votes.sum(axis=1, keepdims=True)
        if len(answers.labelled):
            votes = votes[:, answers.class_order(votes[answers.rows])]
        return votes, proposals[best].graph

    def _propose_unguided(
        self, graph: Neighbourhoods, cells: Cells, compact: Table
    ) -> Iterator[Proposal]:
        """The view's consensus, and the Gaussian mixture that grows from it."""
        labels = self._merge(cells, np.zeros_like(cells.affinity), as_odds=False)
        consensus = Proposal(graph, labels, self.width, graph.prior)
        yield consensus
        mixture = fit_mixture(compact, consensus.shares(), n_steps=10)
        refined = mixture.shares(compact).argmax(axis=1)
        # A mixture that cuts through many more neighbourhoods has the wrong shape for the data.
        excess = np.log(self._cut(graph, refined) / self._cut(graph, labels))
        prior = graph.prior - CUT * max(excess - 0.7, 0)
        yield Proposal(graph, refined, self.width, prior, (mixture, compact))

    def _propose_guided(self, answers: Answers) -> Iterator[Proposal]:
        """Each view's consensus under the spread answers, trusted a little and trusted a lot."""
        for graph, cells in self.cells if answers else []:
            pull = answers.pull_between(cells.reach[graph.node_of_row[answers.rows]])
            for strength, as_odds in MERGES:
                labels = self._merge(cells, strength * pull, as_odds)
                yield Proposal(graph, labels, self.width, graph.prior - HINDSIGHT)

    def _merge(self, cells: Cells, pull: Floats, as_odds: bool) -> Indices:
        return merge_cells(cells.affinity, pull, cells.sizes, self.width, as_odds)[cells.of_row]

    def _cut(self, graph: Neighbourhoods, labels: Indices) -> float:
        """The share of all neighbourhoods that lies in another cluster, plus a little."""
        own = graph.shares(labels, self.width)[np.arange(len(labels)), labels]
        return 1.002 - float(own.mean(dtype=np.float64))
