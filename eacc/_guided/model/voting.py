"""Many clusterings vote, each weighted by how well it explains the answers and the size bounds.

This is Bayesian model averaging, with all priors written as log-odds. A choice among two dozen
clusterings needs far fewer answers than learning one does.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, indicator, sample, softmax
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.cells import Cells
from eacc._guided.model.members import Members
from eacc._guided.model.mixture import explained, kmeans, lloyd, refine

_NEGLIGIBLE = 4.0  # log-odds below the best, at which a proposal is not worth its time
_CERTAIN = 1000.0  # a labelled row's weight in matching one proposal's clusters to the others'


@dataclass(frozen=True)
class Proposal:
    """A soft clustering: the points overlap some parts, and each part is in one cluster."""

    overlap: sparse.csr_array | Table
    part_of_point: Indices
    clusters: Indices  # of the parts
    view: View
    prior: float = 0
    name: str = ""

    @classmethod
    def of_cells(cls, cells: Cells, clusters: Indices, prior: float, name="") -> Self:
        return cls(cells.overlap, cells.of_point, clusters, cells.view, prior, name)

    @classmethod
    def of_table(cls, table: Table, view: View, prior: float = 0, name="") -> Self:
        return cls(table, table.argmax(axis=1), np.arange(table.shape[1]), view, prior, name)


class Vote:
    """All that the vote for ``width`` clusters needs and that does not depend on the answers.

    ``bounds`` are shares of all the weight. A ``level`` is a clustering of the points that wins
    unless the answers are against it.
    """

    def __init__(self, members: Members, width: int, bounds: tuple[float, float]) -> None:
        self.members, self.width, self.bounds = members, width, bounds
        self.cells = members.cells(width)

        def merge(start: int, _: int) -> tuple[Cells, Indices, Indices]:
            cells = self.cells[start]
            return cells, cells.merge(width, True), cells.merge(width, False)

        merged = map_blocks(merge, len(self.cells), 1, members.n_jobs)
        # Even sizes are the better guess, unless they part far more neighbours than free ones do.
        excess = np.median(
            [cells.parted(even) / cells.parted(free) for cells, even, free in merged]
        )
        odds = settings.DECISIVENESS * np.log(settings.EVEN_ALLOWANCE / excess)
        odds = float(np.clip(odds, -_NEGLIGIBLE, _NEGLIGIBLE))
        self._priors = {True: min(odds, 0), False: min(-odds, 0)}  # of even sizes, and of free
        self._unguided = [
            Proposal.of_cells(cells, clusters, prior, f"even{even}")
            for cells, *both in merged
            for clusters, (even, prior) in zip(both, self._priors.items(), strict=True)
        ]
        votes, view = self._average(self._unguided)
        if settings.MIXTURE_ODDS and not view.by_direction:
            votes = self._add_mixture(votes, view)
        if settings.COMPACT and not view.by_direction and members.dimension > settings.FLAT:
            votes, view = self._add_kmeans(votes, view)
        self._incumbent = Proposal.of_table(votes, view, 0, "incumbent")

    def hold(self, answers: Answers, level, guide=None) -> tuple[Table, View]:
        """Each point's share of the vote for each cluster, and the view that won most of it."""
        incumbent = self._incumbent
        if level is not None:
            parts = indicator(level, self.width)
            leader = replace(incumbent, overlap=parts, part_of_point=level, prior=0.5)
            table, view = self._average([leader, incumbent])
            incumbent = Proposal.of_table(table, view, 2 * _NEGLIGIBLE)
        if not answers and not self._misfit(incumbent):
            return incumbent.overlap, incumbent.view
        incumbent = replace(incumbent, prior=incumbent.prior + (settings.INCA if answers else settings.INC))

        def propose(start: int, _: int) -> list[Proposal]:
            cells = self.cells[start]
            pull = cells.pull(answers)
            kinds = [(even, prior) for even, prior in self._priors.items() if prior > -_NEGLIGIBLE]
            found = [(cells.merge(self.width, even, pull, self.bounds[1]), prior + settings.GUIDED * bool(answers)) for even, prior in kinds if len(answers.pairs) or self.bounds[1] < 1 or settings.LABEL_PULL]
            if settings.PIECES and 0 < answers.n_classes < self.width:
                found += [(cells.around_labels(self.width, even, pull, answers, self.bounds[1]), prior + settings.AROUND) for even, prior in kinds]
            return [Proposal.of_cells(cells, clusters, prior, "guided") for clusters, prior in found if clusters is not None]

        proposals = [incumbent, *self._unguided]
        if guide is not None or not answers:
            guided = map_blocks(propose, len(self.cells), 1, self.members.n_jobs)
            proposals += [each for some in guided for each in some]
            if settings.SEEDED is not None and len(answers.labelled):
                members, (votes, targets) = self.members, guide
                labels, fixed = votes.argmax(axis=1), answers.points[answers.labelled]
                labels[fixed] = answers.classes
                weights = members.weights * np.where(labels < answers.n_classes, np.float32(settings.LOOSE), 1)
                weights[fixed] = members.weights[fixed]
                table = members.smoothed(members.main_view)
                labels = lloyd(table, weights, labels, self.width, fixed)
                proposals.append(Proposal(members.walk @ indicator(labels, self.width), labels, np.arange(self.width), members.main_view, settings.SEEDED, "seeded"))
        # Answers are not independent tests. Counted in full, they would leave a single voter.
        temper = min(1, settings.TEMPER / np.sqrt(len(answers.rows) or 1))
        weighed = [
            replace(each, prior=each.prior + temper * self._fit(each, answers) - self._misfit(each))
            for each in proposals
        ]
        self.last = weighed
        votes, view = self._average(weighed, answers.points[answers.labelled])
        return votes[:, answers.class_order(votes[answers.points])], view

    def _add_mixture(self, votes: Table, view: View) -> Table:
        """Blend in the Gaussian mixture that grows from the votes, unless it cuts across shapes."""
        members = self.members
        mixture = refine(members.table(members.main_view), members.weights, votes, 10)
        nearest = members.graphs[view].indices[:, :5]

        def parted(memberships: Table) -> float:
            labels = memberships.argmax(axis=1)
            return float(np.mean(labels[nearest] != labels[:, None])) + settings.LEAST_PARTED

        odds = settings.MIXTURE_ODDS * min(parted(votes) / parted(mixture), 1) ** 2
        self._unguided.append(Proposal.of_table(mixture, view, np.log(odds) + settings.SHIFT, "mixture"))
        return (votes + odds * mixture) / (1 + odds)

    def _add_kmeans(self, votes: Table, view: View) -> tuple[Table, View]:
        """Blend in k-means, as far as the votes leave the main differences between rows unused.

        Neighbourhoods that are tiny beside the data can trace shapes, which explain no variance.
        """
        members, main = self.members, self.members.main_view
        labels = kmeans(members.smoothed(main), members.weights, self.width)
        own = votes.argmax(axis=1)
        gains = [
            np.log(explained(table, members.weights, labels) / explained(table, members.weights, own))
            for table in (members.table(cells.view) for cells in self.cells)
        ]
        odds = settings.CSLOPE * (np.mean(gains) - np.log(settings.COMPACT))
        odds = float(np.clip(odds, -_NEGLIGIBLE, _NEGLIGIBLE))
        overlap = members.walk @ indicator(labels, self.width)
        compact = Proposal(overlap, labels, np.arange(self.width), main, odds, "kmeans")
        self._unguided.append(replace(compact, prior=odds + settings.SHIFTK * (odds > 0)))
        return self._average([Proposal.of_table(votes, view), compact])

    def _shares(self, proposal: Proposal) -> Floats:
        parts = np.bincount(proposal.part_of_point, self.members.weights, len(proposal.clusters))
        return np.bincount(proposal.clusters, parts, self.width) / parts.sum()

    def _misfit(self, proposal: Proposal) -> float:
        """The log-odds against a clustering, for the share of rows that the bounds would move."""
        shares = self._shares(proposal)
        return settings.GAMMA * float(abs(shares - shares.clip(*self.bounds)).sum())

    def _fit(self, proposal: Proposal, answers: Answers) -> float:
        """The log of how much better than chance a clustering explains the answers.

        Users may give only must-links, or label only some classes. One giant cluster agrees with
        all of those, but no more than it would by chance.
        """
        in_cluster = np.eye(self.width, dtype=np.float32)[proposal.clusters]
        memberships = proposal.overlap[answers.points] @ in_cluster
        order = answers.class_order(memberships)
        with_labels = memberships[answers.labelled, order[answers.classes]]
        with_pairs = answers.agreement(*memberships[answers.pairs.T])
        sizes = self._shares(proposal)[order]
        covered, together = sizes[: answers.n_classes].sum(), sizes @ sizes
        by_chance = np.where(answers.pulls > 0, together, 1 - together)
        of_labels = np.log(
            (with_labels + settings.MISFIT / self.width) / (covered + settings.MISFIT)
        )
        of_pairs = np.log((with_pairs + settings.MISFIT) / (by_chance + settings.MISFIT))
        return float(of_labels.sum() + np.abs(answers.pulls) @ of_pairs)

    def _average(
        self, proposals: list[Proposal], labelled: Indices | None = None
    ) -> tuple[Table, View]:
        """The mean of the proposals by their priors, each matched to the sum of the likelier."""
        best = max(each.prior for each in proposals)
        proposals = [each for each in proposals if each.prior > best - _NEGLIGIBLE]
        proposals.sort(key=lambda each: -each.prior)
        weights = softmax(np.array([each.prior for each in proposals], float)).tolist()

        n_points, width = len(self.members.weights), self.width
        judges = sample(settings.N_SAMPLED, n_points)
        says = self.members.weights[judges]
        if labelled is not None:
            labelled = labelled[sample(settings.N_SAMPLED, len(labelled))]
            judges, says = np.r_[judges, labelled], np.r_[says, np.full(len(labelled), _CERTAIN)]
        tally = np.zeros((len(judges), width), np.float32)
        support: Counter[View] = Counter()
        mixes: dict[int, tuple[sparse.csr_array | Table, Table]] = {}  # one for each overlap
        for each, weight in zip(proposals, weights, strict=True):
            labels = each.clusters[each.part_of_point[judges]]
            _, match = linear_sum_assignment(
                indicator(labels, width, says).T @ tally, maximize=True
            )
            tally[np.arange(len(judges)), match[labels]] += weight
            empty = np.zeros((len(each.clusters), width), np.float32)
            _, mix = mixes.setdefault(id(each.overlap), (each.overlap, empty))
            mix[np.arange(len(mix)), match[each.clusters]] += weight
            support[each.view] += weight
        votes = np.zeros((n_points, width), np.float32)
        for overlap, mix in mixes.values():
            votes += overlap @ mix
        return votes, support.most_common(1)[0][0]
