"""The method's steps in their order, with each kept for as long as it holds."""

from dataclasses import dataclass

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.dataset import Dataset
from eacc._core.types import Indices
from eacc._granularity import Choice, choose_level, pairs_between_levels, rows_of_unseen_classes
from eacc._guided.model.answers import Answers
from eacc._guided.model.beliefs import Beliefs, form_beliefs, require_room
from eacc._guided.model.ensemble import Ensemble
from eacc._guided.model.voting import Vote
from eacc._guided.questions.pairs import choose_pairs
from eacc._guided.questions.points import choose_points


@dataclass(frozen=True)
class Lesson:
    """What one set of answers has taught, and so what to ask next."""

    constraints: Constraints
    n_clusters: int
    choice: Choice | None  # if the number of clusters was not given
    vote: Vote
    beliefs: Beliefs

    def choose_rows(self, count: int, skip: Indices) -> Indices:
        """Unlabelled rows. Up to half of them hunt for unseen classes."""
        ensemble, labelled = self.vote.ensemble, self.constraints.classes >= 0
        allowed, first = ~labelled, skip[:0]
        allowed[skip] = False
        if self.choice:
            first = rows_of_unseen_classes(ensemble.levels, self.choice, np.flatnonzero(allowed))
            first = first[: min((count + 1) // 2, len(first))]
            allowed[first], labelled[first] = False, True
        allowed_rows, known = np.flatnonzero(allowed), np.flatnonzero(labelled)
        rest = choose_points(ensemble, self.beliefs, count - len(first), allowed_rows, known)
        return np.concatenate([first, rest])

    def choose_pairs(self, count: int, skip: Indices) -> Indices:
        """Open pairs. Up to half of them settle the number of clusters."""
        first = (
            pairs_between_levels(self.vote.ensemble.levels, self.choice)
            if self.choice
            else skip[:0]
        )
        return choose_pairs(self.vote, self.beliefs, count, self.constraints, skip, first)


class Learner:
    """Holds the ensemble, which no answer changes, and the vote for the last number of clusters."""

    def __init__(self, rows: Dataset, n_partitions: int, seed: int) -> None:
        self._rows, self._n_partitions, self._seed = rows, n_partitions, seed
        self._ensemble: Ensemble | None = None
        self._vote: Vote | None = None

    def learn(
        self, constraints: Constraints, n_clusters: int | None, n_jobs: int | None, verbose: bool
    ) -> Lesson:
        rows, n_classes = self._rows, len(constraints.class_names)
        answers = Answers.of(constraints, rows.point_of_row)
        if self._ensemble is None:
            require_room(len(rows), rows.X.shape[1], max(n_clusters or 1, n_classes), answers)
            self._ensemble = Ensemble(rows, self._n_partitions, self._seed, n_jobs, verbose)
        ensemble = self._ensemble
        ensemble.n_jobs = n_jobs

        choice = favourite = None
        if n_clusters is None:
            choice = choose_level(ensemble.levels, constraints)
            n_clusters = choice.n_clusters
            # The level that gave the number follows any shape, but on wide data the vote wins.
            if choice.labels.max() + 1 == n_clusters and not ensemble.main_view.by_direction:
                favourite = choice.labels[rows.first_row]

        width = max(n_clusters, n_classes)
        require_room(len(rows), 0, width, answers)
        if self._vote is None or self._vote.width != width:
            self._vote = Vote(ensemble, width)
        beliefs = form_beliefs(self._vote, answers, favourite)
        return Lesson(constraints, n_clusters, choice, self._vote, beliefs)
