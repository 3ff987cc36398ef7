"""What predicts a row's cluster: the vote, and regressions on the answered rows."""

import numpy as np

from eacc._core.types import Floats
from eacc._guided import settings
from eacc._guided.arithmetic import N_SAMPLED, Table, sample
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.attention import measure_attention
from eacc._guided.model.members import Members
from eacc._guided.model.regression import Regression


class Experts:
    """The vote, and in each view a regression that starts from nothing and one from the vote.

    ``targets`` are the answered rows' memberships, and ``unseen`` their votes from clusterings that
    did not see the answers. Each answered row counts by its ``trust``. Each point's own vote is a
    further example, which counts as far as the point is ``anchored``.
    """

    def __init__(
        self,
        members: Members,
        view: View,
        votes: Table,
        answers: Answers,
        targets: Table,
        unseen: Table,
        anchored: Table,
        trust: Table,
    ) -> None:
        points, width, count = members.points, votes.shape[1], len(targets)
        some = sample(N_SAMPLED, count)
        rows = points.X[points.places[answers.points[some]]]
        others = [points.views.relevant(rows, targets[some]), points.views.whitened]
        self._views = [view, *dict.fromkeys(filter(None, others))]
        self._tables = [members.smoothed(view), *map(members.table, self._views[1:])]

        anchors = np.flatnonzero(anchored)
        known = np.r_[answers.points, anchors]
        weights = np.r_[answers.filled * trust, anchored[anchors]].astype(np.float32)
        self._regressions = [Regression(table, known, weights, width) for table in self._tables]
        targets = np.vstack([targets, votes[anchors]])
        self._plain, self._residual = targets - 1 / width, targets - votes[known]
        self._votes, self._n_jobs = votes, members.n_jobs

        scores, residuals = [unseen], targets - np.vstack([unseen, votes[anchors]])
        for each in self._regressions:
            scores += [each.left_out(self._plain, count), unseen + each.left_out(residuals, count)]
        self.scores = np.array(scores) * answers.filled[:, None]

    def log_odds(self, weights: Floats) -> Table:
        """Of the answered rows, each without its own answers."""
        return np.tensordot(weights.astype(np.float32), self.scores, 1)

    def predict(self, weights: Floats) -> Table:
        """The log-odds of all points."""
        by_view = weights[1:].reshape(-1, 2).tolist()
        log_odds = float(weights[::2].sum()) * self._votes
        for regression, (plain, residual) in zip(self._regressions, by_view, strict=True):
            if plain or residual:
                targets = plain * self._plain + residual * self._residual
                log_odds += regression.predict(targets, self._n_jobs)
        return log_odds

    def best(self, weights: Floats) -> tuple[View, Table]:
        """The view that has most weight, and the points in it."""
        best = weights[1:].reshape(-1, 2).sum(axis=1).argmax()
        return self._views[best], self._tables[best]


def choose_anchors(votes: Table, weights: Table, answers: Answers, targets: Table) -> Table:
    """For each point, the answers that its vote stands for: mostly none.

    Clusters that have no answer, or far too few, get them as densely as the others have real ones.
    Otherwise a regression would carry the well-known classes over those clusters.
    """
    sizes, answered = weights @ votes + 1e-6, targets.sum(axis=0)
    seen = answered >= 0.5
    density = answered.sum() / sizes[seen].sum() if seen.any() else 0
    # The votes blur the clusters of paired rows, so their counts look more even than they are.
    enough = settings.DENSE ** answers.has_label.mean()
    usual, attention = measure_attention(answers.points, answered, votes, weights, enough)
    due = np.where(seen, usual * (1 - attention), density)[votes.argmax(axis=1)] * weights
    # Where a few of very many equal rows have an answer, the others have not been overlooked.
    due[due < 2 * np.bincount(answers.points, minlength=len(due))] = 0
    return np.floor(due + np.random.default_rng(0).random(len(due))).astype(np.float32)
