"""Many clusterings vote, each weighted by how well it explains the answers and the size bounds.

This is Bayesian model averaging, with all priors written as log-odds. A choice among two dozen
clusterings needs far fewer answers than learning one does.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from eacc._core.parallel import map_blocks
from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, indicator
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.attention import measure_attention, one_leads
from eacc._guided.model.cells import Cells
from eacc._guided.model.judging import Cleanness, Judge
from eacc._guided.model.members import Members
from eacc._guided.model.mixture import explained, kmeans, refine, seeded_kmeans
from eacc._guided.model.proposals import NEGLIGIBLE, Bounds, Proposal, average


class Vote:
    """All that the vote for ``width`` clusters needs and that does not depend on the answers."""

    def __init__(self, members: Members, width: int) -> None:
        self.members, self.width, self.cells = members, width, members.cells(width)
        self._lead = np.log(len(self.cells))  # of one clustering that stands against all members

        def merge(start: int, _: int) -> tuple[Cells, Indices, Indices]:
            cells = self.cells[start]
            return cells, cells.merge(width, True), cells.merge(width, False)

        merged = map_blocks(merge, len(self.cells), 1, members.n_jobs)
        # Even sizes are the better guess, unless they part far more neighbours than free ones do.
        excess = [cells.parted(even) / cells.parted(free) for cells, even, free in merged]
        odds = _log_odds(settings.EVEN_ALLOWANCE / np.median(excess))
        if members.are_all_neighbors:
            odds = -NEGLIGIBLE
        self.chance_of_even = float(expit(odds))
        self._priors = {True: min(odds, 0), False: min(-odds, 0)}  # of even sizes, and of free
        self._unguided = [
            Proposal.of_cells(cells, clusters, prior)
            for cells, *both in merged
            for clusters, prior in zip(both, self._priors.values(), strict=True)
        ]
        self._incumbent = self._average(self._unguided)
        if not members.main_view.by_direction:
            self._admit(*self._mixture())
            if members.dimension > settings.MOST_SHAPED or members.points.views.has_layers:
                self._admit(*self._kmeans())

    def hold(
        self, answers: Answers, bounds: Bounds, level: Indices | None, guided: bool
    ) -> tuple[Table, View]:
        """Each point's share of the vote for each cluster, and the view that won most of it.

        A ``level`` is a clustering of the points that wins unless the answers are against it. If
        ``guided``, the answers and bounds also steer the members' merges.
        """
        judge = Judge(self.members, self._incumbent, answers, self._attention(answers), bounds)
        incumbent = replace(self._incumbent, prior=self._lead * (judge.is_open or not answers))
        if level is not None:
            parts = indicator(level, self.width)
            leader = replace(
                incumbent, overlap=parts, part_of_point=level, prior=incumbent.prior + 0.5
            )
            incumbent = replace(self._average([leader, incumbent]), prior=2 * NEGLIGIBLE)
        if not answers and not incumbent.excess(self.members.weights, bounds):
            return incumbent.overlap, incumbent.view

        # Wide rows have one view, so without guidance labels have little to choose between.
        winner = incumbent
        if guided or len(answers.pairs) or not self.members.main_view.by_direction:
            proposals = [incumbent, *self._unguided]
            if guided:
                proposals += self._guided(answers, bounds[1])
            if guided and judge.is_open:
                proposals.append(self._seeded(answers))
            weighed = [judge.weighed(each) for each in proposals]
            winner = self._average(weighed, answers.points[answers.labelled])
        return self._by_class(winner, answers), winner.view

    def _attention(self, answers: Answers) -> Floats:
        """That which the labels paid to each class."""
        counts = np.bincount(answers.classes, minlength=answers.n_classes)
        if not one_leads(counts, settings.DENSE):  # which spares a copy of all the votes
            return np.ones(answers.n_classes)
        points, votes = answers.points[answers.labelled], self._by_class(self._incumbent, answers)
        return measure_attention(points, counts, votes, self.members.weights, settings.DENSE).shares

    def _by_class(self, proposal: Proposal, answers: Answers) -> Table:
        """Its votes, with class ``c`` in column ``c``."""
        votes, shares = proposal.overlap, proposal.shares(self.members.weights, self.width)
        return votes.take(answers.class_order(votes[answers.points], shares), axis=1)

    def _guided(self, answers: Answers, largest: float) -> list[Proposal]:
        """Cells of wide rows are impure, so the pull of many labels would chain them together."""
        wide, width = self.members.main_view.by_direction, self.width
        n_labels = len(answers.classes)
        dense = wide and n_labels > 2 * settings.FEW_LABELS * answers.n_classes
        pulling = answers.keeping(np.full(n_labels, not dense), answers.pulls != 0)
        pulls = len(pulling.labelled) or len(pulling.pairs) or largest < 1

        def propose(start: int, _: int) -> list[Proposal]:
            cells, found = self.cells[start], []
            for even, prior in self._priors.items():
                if prior > -NEGLIGIBLE and pulls:
                    found.append((cells.merge(width, even, cells.pull(pulling), largest), prior))
                if prior > -NEGLIGIBLE and dense and answers.n_classes < width:
                    found.append((cells.around_labels(width, even, answers, largest), prior))
            return [Proposal.of_cells(cells, *each) for each in found]

        by_member = map_blocks(propose, len(self.cells), 1, self.members.n_jobs)
        return [each for proposals in by_member for each in proposals]

    def _seeded(self, answers: Answers) -> Proposal:
        """Finds the extent of a known class that no gap sets apart from the unknown ones."""
        members, view = self.members, self.members.points.views.whitened
        start = self._by_class(self._incumbent, answers).argmax(axis=1)
        known = answers.points[answers.labelled], answers.classes
        labels = seeded_kmeans(members.table(view), members.weights, start, *known, self.width)
        return replace(self._plain(labels), prior=self._lead)

    def _admit(self, challenger: Proposal, odds: float) -> None:
        """Blend a clustering into the incumbent, at these log-odds."""
        self._incumbent = self._average([self._incumbent, replace(challenger, prior=odds)])
        self._unguided.append(replace(challenger, prior=odds + self._lead * (odds > 0)))

    def _mixture(self) -> tuple[Proposal, float]:
        """The Gaussian mixture that grows from the votes. It must not cut across shapes."""
        members, incumbent = self.members, self._incumbent
        mixture = refine(members.table(members.main_view), members.weights, incumbent.overlap)
        proposal = Proposal.of_table(mixture, incumbent.view)
        odds = settings.MIXTURE_ODDS * Cleanness(incumbent, members).of(proposal)
        return proposal, float(np.log(odds))

    def _kmeans(self) -> tuple[Proposal, float]:
        """It wins if the votes only set apart some rare values, and miss the main differences.

        Votes that follow the gaps of discrete columns have less of a claim.
        """
        members, main, own = self.members, self.members.main_view, self._incumbent.part_of_point
        labels = kmeans(members.smoothed(main), members.weights, self.width)
        gains = [
            explained(table, members.weights, labels) / explained(table, members.weights, own)
            for table in (members.table(cells.view) for cells in self.cells)
        ]
        bar = settings.COMPACT ** (0.5 if members.points.views.has_layers else 1)
        odds = _log_odds(np.exp(np.log(gains).mean()) / bar)
        return self._plain(labels), odds

    def _plain(self, labels: Indices) -> Proposal:
        overlap = self.members.walk @ indicator(labels, self.width)
        return Proposal(overlap, labels, np.arange(self.width), self.members.main_view)

    def _average(self, proposals: list[Proposal], labelled: Indices | None = None) -> Proposal:
        return average(proposals, self.width, self.members, labelled)


def _log_odds(ratio: float) -> float:
    return float(np.clip(settings.DECISIVENESS * np.log(ratio), -NEGLIGIBLE, NEGLIGIBLE))
