"""The method's steps in their order, with each kept for as long as it holds."""

from dataclasses import dataclass

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.labels import first_rows
from eacc._core.types import Indices
from eacc._decision import Sizes
from eacc._granularity import Choice, choose_level, pairs_between_levels, rows_of_unseen_classes
from eacc._guided import landmarks
from eacc._guided.knowledge import Knowledge
from eacc._guided.model.answers import Answers
from eacc._guided.model.inference import Beliefs, form_beliefs, require_room
from eacc._guided.model.members import Members
from eacc._guided.model.voting import Vote
from eacc._guided.points import ViewedPoints
from eacc._guided.questions.pairs import choose_pairs
from eacc._guided.questions.points import choose_points


@dataclass(frozen=True)
class Inference:
    """What follows from one set of answers, and so what to ask next."""

    constraints: Constraints
    n_clusters: int
    choice: Choice | None  # if the number of clusters was not given
    vote: Vote
    beliefs: Beliefs

    def choose_rows(self, count: int, skip: Indices) -> Indices:
        """Unlabelled rows. Up to half of them look for unseen classes."""
        members, labelled = self.vote.members, self.constraints.classes >= 0
        allowed, first = np.zeros_like(labelled), skip[:0]
        allowed[self._pool(count, skip)] = True
        allowed[skip] = allowed[labelled] = False
        if self.choice:
            filled = np.flatnonzero(allowed & ~members.points.empty)
            first = rows_of_unseen_classes(members.levels, self.choice, filled)
            first = first[: min((count + 1) // 2, len(first))]
            allowed[first], labelled[first] = False, True
        allowed_rows, known = np.flatnonzero(allowed), np.flatnonzero(labelled)
        rest = choose_points(members.points, self.beliefs, count - len(first), allowed_rows, known)
        return np.concatenate([first, rest])

    def choose_pairs(self, count: int, skip: Indices) -> Indices:
        """Open pairs. Up to half of them settle the number of clusters."""
        members, first = self.vote.members, skip[:0]
        if self.choice:
            first = pairs_between_levels(members.levels, self.choice, self.constraints)
        rows = self._pool(count, np.append(skip, first))
        among = members.points.among(rows), self.constraints.among(rows)
        places = np.searchsorted(rows, skip), np.searchsorted(rows, first)
        return rows[choose_pairs(self.vote, self.beliefs, count, *among, *places)]

    def _pool(self, count: int, named: Indices) -> Indices:
        """The rows to ask about: all, or of very many a row for each point and those in use."""
        points, used = self.vote.members.points, np.union1d(self.beliefs.answers.rows, named)
        n_rows = len(points.of_row)
        if n_rows <= landmarks.MOST_ROWS or 2 * (count + len(used)) > len(points):
            return np.arange(n_rows)
        return np.union1d(first_rows(points.of_row).clip(max=n_rows - 1), used)


class Learner:
    """Holds the members, which no answer changes, and the vote for the last number of clusters."""

    def __init__(self, points: ViewedPoints, n_partitions: int, seed: int) -> None:
        self.points, self._n_partitions, self._seed = points, n_partitions, seed
        self._members: Members | None = None
        self._vote: Vote | None = None

    def learn(
        self, knowledge: Knowledge, sizes: Sizes, n_jobs: int | None, verbose: bool
    ) -> Inference:
        points, constraints, allowed = self.points, knowledge.constraints, knowledge.counts(sizes)
        answers = Answers.of(constraints, knowledge.labels, knowledge.error_rates, points)
        count, fewest = allowed[0], knowledge.hard.fewest_clusters
        require_room(len(points), max(count, fewest, answers.n_classes), answers)
        if self._members is None:
            self._members = Members(points, self._n_partitions, self._seed, n_jobs, verbose)
        members = self._members
        members.n_jobs = n_jobs

        choice = level = None
        if len(allowed) > 1:
            choice = choose_level(members.levels, constraints, allowed, sizes)
            count = choice.n_clusters
            # Isolated clusters can have any shape and size, which the vote would even out.
            isolated = members.levels.is_isolated and count == members.levels.n_guessed
            if isolated and choice.labels.max() + 1 == count and not members.main_view.by_direction:
                rows = first_rows(points.of_row).clip(max=len(points.of_row) - 1)
                level = choice.labels[rows]

        width = max(count, fewest, answers.n_classes)
        require_room(len(points), width, answers)
        bounds = sizes.low / sizes.weights.sum(), sizes.high / sizes.weights.sum()
        if self._vote is None or self._vote.width != width:
            self._vote = Vote(members, width)
        beliefs = form_beliefs(self._vote, answers, bounds, level)
        return Inference(constraints, count, choice, self._vote, beliefs)
