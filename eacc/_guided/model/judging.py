"""How far the answers and the size bounds raise a proposal's log-odds in the vote."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eacc._core.scores import consistency_index
from eacc._core.types import Floats
from eacc._guided import settings
from eacc._guided.arithmetic import N_SAMPLED, sample
from eacc._guided.model.answers import Answers
from eacc._guided.model.cells import LEAST_PARTED
from eacc._guided.model.members import Members
from eacc._guided.model.proposals import Bounds, Proposal


class Cleanness:
    """1 if a proposal parts no more neighbours than the incumbent; near 0 if it cuts a shape."""

    def __init__(self, incumbent: Proposal, members: Members) -> None:
        self._some = sample(N_SAMPLED, len(members.weights))
        self._nearest = members.graphs[incumbent.view].indices[self._some, :5]
        self._bar = self._parted(incumbent)

    def of(self, proposal: Proposal) -> float:
        return min(self._bar / self._parted(proposal), 1) ** 2

    def _parted(self, proposal: Proposal) -> float:
        own = proposal.clusters[proposal.part_of_point[self._some]]
        theirs = proposal.clusters[proposal.part_of_point[self._nearest]]
        shares = np.bincount(own) / len(own)
        by_chance = 1 - shares @ shares + LEAST_PARTED / 2
        return float((np.mean(theirs != own[:, None]) + LEAST_PARTED) / by_chance)


@dataclass(frozen=True)
class Judge:
    """Compares proposals with the ``incumbent``, which is the vote before anything is known."""

    members: Members
    incumbent: Proposal
    answers: Answers
    attention: Floats  # paid to each class
    bounds: Bounds

    @property
    def is_open(self) -> bool:
        """Whether a table has labels, but none or far too few for some cluster."""
        answers, is_table = self.answers, not self.members.main_view.by_direction
        lacks_some = self.attention.sum() < self.incumbent.overlap.shape[1]
        return is_table and len(answers.classes) > 0 and lacks_some

    def weighed(self, proposal: Proposal) -> Proposal:
        gain = self._support(proposal) + self._relief(proposal)
        return replace(proposal, prior=proposal.prior + gain)

    def _support(self, proposal: Proposal) -> float:
        """Answers are not independent tests. Counted in full, they would leave a single voter.

        Nor need they be about random rows. Labels from one corner of a class, or must-links between
        neighbours, suit any small clusters, so in a table little is gained by having those.
        """
        fit = proposal.fit(self.members.weights, self.answers, self.attention)
        overcount, cutting = np.sqrt(1 + len(self.answers.rows) / 4), 0
        if self.is_open:  # few clusterings have the known classes, and those must lead
            overcount = np.sqrt(overcount)
            cutting = np.log(self._cleanness.of(proposal))
        tightness = fit.tightness
        if not self.members.main_view.by_direction:  # among wide rows it keeps known classes small
            tightness = min(tightness, self._tightness + overcount)  # a log-odds of 1 at most
        return float((fit.agreement + tightness) / overcount + cutting)

    @cached_property
    def _cleanness(self) -> Cleanness:
        return Cleanness(self.incumbent, self.members)

    @cached_property
    def _tightness(self) -> float:
        return self.incumbent.fit(self.members.weights, self.answers, self.attention).tightness

    def _relief(self, proposal: Proposal) -> float:
        """The log-odds that it gains by meeting the bounds better than the incumbent does.

        Many unrelated clusterings do, so it counts only as far as it explains the rows that move.
        """
        incumbent, weights = self.incumbent, self.members.weights
        relief = incumbent.excess(weights, self.bounds) - proposal.excess(weights, self.bounds)
        if relief > 1e-6:
            moved = 1 - consistency_index(incumbent.labels(), proposal.labels())
            relief *= (relief / max(moved, relief)) ** 2
        return settings.OVERSIZE * relief
