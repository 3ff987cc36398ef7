"""Clusterings that stand in the vote: how each fits what is known, and their average."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import xlogy

from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import N_SAMPLED, Table, in_blocks, indicator, sample, softmax
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.cells import Cells
from eacc._guided.model.members import Members

Bounds: TypeAlias = tuple[float, float]  # on a cluster's share of all the weight

NEGLIGIBLE = 4.0  # log-odds below the best, at which a proposal is not worth its time
_CERTAIN = 1000.0  # a labelled row's weight in matching one proposal's clusters to the others'


class Fit(NamedTuple):
    """Their sum is the log of how much better than chance a clustering explains the answers."""

    agreement: float
    tightness: float  # the higher, the less of that agreement its sizes alone would give


@dataclass(frozen=True)
class Proposal:
    """A soft clustering: the points overlap some parts, and each part is in one cluster."""

    overlap: sparse.csr_array | Table
    part_of_point: Indices
    clusters: Indices  # of the parts
    view: View
    prior: float = 0

    @classmethod
    def of_cells(cls, cells: Cells, clusters: Indices, prior: float) -> Self:
        return cls(cells.overlap, cells.of_point, clusters, cells.view, prior)

    @classmethod
    def of_table(cls, table: Table, view: View) -> Self:
        return cls(table, table.argmax(axis=1), np.arange(table.shape[1]), view)

    def labels(self) -> Indices:
        return self.clusters[self.part_of_point]

    def shares(self, weights: Table, width: int = 0) -> Floats:
        parts = np.bincount(self.part_of_point, weights, len(self.clusters))
        return np.bincount(self.clusters, parts, width) / parts.sum()

    def excess(self, weights: Table, bounds: Bounds) -> float:
        """The share of the rows by which the clusters are too large or too small."""
        shares = self.shares(weights)
        return float(abs(shares - shares.clip(*bounds)).sum())

    def fit(self, weights: Table, answers: Answers, attention: Floats) -> Fit:
        """Users may give only must-links, or label only some classes. One giant cluster agrees with
        all of those, but no more than it would by chance."""
        shares, misfit = self.shares(weights, answers.n_classes), settings.MISFIT
        in_cluster = np.eye(len(shares), dtype=np.float32)[self.clusters]
        memberships = self.overlap[answers.points] @ in_cluster
        order = answers.class_order(memberships, shares)
        with_labels = memberships[answers.labelled, order[answers.classes]]
        with_pairs = answers.agreement(*memberships[answers.pairs.T])
        # Where the answers lean one way, a breach must cost little, or a giant cluster would win.
        named, counted = attention.sum() / len(shares), np.abs(answers.pulls)
        joined = counted @ (answers.pulls > 0) / max(counted.sum(), 1)
        stray, broken = misfit + 1 - named, misfit + max(joined - 0.5, 0) * (answers.pulls > 0)
        agreement = np.log(with_labels + stray / len(shares)).sum()
        agreement += counted @ np.log(with_pairs + broken)

        covered, together = shares[order[: answers.n_classes]] @ attention, shares @ shares
        by_chance = xlogy(len(with_labels), covered + stray * named)
        by_chance += counted @ np.log(np.where(answers.pulls > 0, together, 1 - together) + broken)
        return Fit(float(agreement), -float(by_chance))


def average(
    proposals: list[Proposal], width: int, members: Members, labelled: Indices | None
) -> Proposal:
    """The mean by their priors, each matched to the sum of the likelier, in the leading view."""
    best = max(each.prior for each in proposals)
    proposals = [each for each in proposals if each.prior > best - NEGLIGIBLE]
    proposals.sort(key=lambda each: -each.prior)
    chances = softmax(np.array([each.prior for each in proposals], float)).tolist()

    weights = members.weights
    judges = sample(N_SAMPLED, len(weights))
    importance = weights[judges]
    if labelled is not None:
        labelled = labelled[sample(N_SAMPLED, len(labelled))]
        judges = np.r_[judges, labelled]
        importance = np.r_[importance, np.full(len(labelled), _CERTAIN)]
    tally = np.zeros((len(judges), width), np.float32)
    support: Counter[View] = Counter()
    mixes: dict[int, tuple[sparse.csr_array | Table, Table]] = {}  # one for each overlap
    for each, chance in zip(proposals, chances, strict=True):
        labels = each.clusters[each.part_of_point[judges]]
        shared = indicator(labels, width, importance).T @ tally
        _, match = linear_sum_assignment(shared, maximize=True)
        tally[np.arange(len(judges)), match[labels]] += chance
        empty = np.zeros((len(each.clusters), width), np.float32)
        _, mix = mixes.setdefault(id(each.overlap), (each.overlap, empty))
        mix[np.arange(len(mix)), match[each.clusters]] += chance
        support[each.view] += chance

    def add_up(rows: slice) -> Table:
        return reduce(np.add, (overlap[rows] @ mix for overlap, mix in mixes.values()))

    votes = in_blocks(add_up, (len(weights), width), members.n_jobs)
    return Proposal.of_table(votes, support.most_common(1)[0][0])
