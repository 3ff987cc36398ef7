"""From the answers to each point's chance of being in each cluster, in two passes.

Each pass takes a vote, lets it and some regressions predict the answered rows, and weighs them by
one likelihood. The first pass learns the error rates, and so which answers to believe. In the
second, those answers also guide the clusterings that vote.
"""

from dataclasses import dataclass

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.types import Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, centres, sample, softmax
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.errors import ErrorModel, Posterior
from eacc._guided.model.members import Members, count_cells
from eacc._guided.model.mixture import polish
from eacc._guided.model.regression import Regression, basis_size
from eacc._guided.model.stacking import first_rates, stack, usual_sharpness
from eacc._guided.model.voting import Vote


@dataclass(frozen=True)
class Beliefs:
    """Class ``c`` is column ``c`` of the points' ``memberships``."""

    memberships: Table
    view: View  # the one that explains the answers best
    points: Table  # in that view, smoothed if that explains them better still
    answers: Answers
    error_rates: Floats
    posterior: Posterior
    answered_labels: Indices  # the likeliest clusters of the answered rows, taken together


def require_room(n_points: int, width: int, answers: Answers) -> None:
    """Refuse work that would not fit, before it starts."""
    n_answered = len(answers.rows)
    for_answers = 150 * width * (n_answered + len(answers.pairs))
    for_regression = 50 * min(n_answered, n_points) * min(n_answered, basis_size(width))
    require_memory(
        24 * n_points * width + 24 * count_cells(n_points, width) ** 2 + for_answers + for_regression,
        f"Weighing {width:,} clusters or classes for each of {n_points:,} distinct rows",
        "Use fewer, or use EAC, whose memory does not grow with their number.",
    )


def form_beliefs(vote: Vote, answers: Answers, level: Indices | None) -> Beliefs:
    members, width, at = vote.members, vote.width, answers.points
    votes, view = vote.hold(answers, level)
    table, rates = members.smoothed(view), first_rates(answers.error_rates)
    model = ErrorModel(answers, table[at], width)
    if not answers:
        nothing = Posterior(votes[:0], rates[:0], rates[:0])
        if view.by_direction:
            votes = polish(members, usual_sharpness(width) * votes, at, votes[:0])
        return Beliefs(votes, view, table, answers, rates, nothing, at)

    # A pair needs the vote to say which clusters it is about. A label does not.
    log_votes = np.log(votes[at] + settings.STRAY / width) * ~answers.has_label[:, None]
    if len(answers.pairs) and settings.PRE:
        rates[-1] = stack(votes[None, at], model, answers.error_rates)[1][-1]
    targets = model.infer(log_votes, rates).memberships
    experts = Experts(members, view, votes, answers, targets, votes[at], False)
    weights, rates = stack(experts.scores, model, answers.error_rates)
    posterior = model.infer(experts.log_odds(weights), rates)

    believed = answers.keeping(posterior.wrong_labels < 0.5, posterior.wrong_pairs < 0.5)
    unguided, (votes, view) = votes, vote.hold(believed, level, (votes, posterior.memberships))
    unguided = (unguided @ (unguided.T @ votes / (unguided.sum(axis=0)[:, None] + 1e-6)))[at] if not answers.n_classes else unguided[at]
    honest = settings.HONEST * unguided + (1 - settings.HONEST) * votes[at]
    targets = posterior.memberships
    if not answers.n_classes:
        log_votes = np.log(votes[at] + settings.STRAY / width)
        targets = model.infer(log_votes, rates).memberships
    experts = Experts(members, view, votes, answers, targets, honest, True)
    weights, _ = stack(experts.scores, model, rates)
    log_prior = experts.log_odds(weights)
    posterior = model.infer(log_prior, rates)
    settled = model.settle(log_prior, rates, posterior.memberships.argmax(axis=1))

    log_odds = experts.predict(weights)
    fixed, which = np.unique(at[answers.filled], return_inverse=True)
    targets = centres(posterior.memberships[answers.filled], which, np.ones(len(which)))
    memberships = polish(members, log_odds, fixed, targets)
    some = np.setdiff1d(sample(1000, len(log_odds)), fixed)
    if len(some) and settings.MATCH:
        goal, powers = softmax(log_odds[some]).max(axis=1).mean(), np.linspace(0.3, 1, 8)
        logs = np.log(memberships[some] + 1e-30)
        power = np.interp(goal, [softmax(np.float32(p) * logs).max(axis=1).mean() for p in powers], powers)
        memberships **= np.float32(power)
        memberships /= memberships.sum(axis=1, keepdims=True)
        memberships[fixed] = targets
    return Beliefs(memberships, *experts.best(weights), answers, rates, posterior, settled)


class Experts:
    """The vote, and in each view regressions that start from nothing and from the vote."""

    def __init__(self, members: Members, view: View, votes: Table, answers: Answers, targets: Table, own: Table, anchor) -> None:
        self._members, self._votes = members, votes
        points, width, n = members.points, votes.shape[1], len(targets)
        self._tables = {view: members.smoothed(view)}
        some = sample(settings.N_SAMPLED, n)
        others = [points.views.relevant(points.X[points.places[answers.points[some]]], targets[some])]
        if not view.by_direction:
            others.append(points.views.named["white"])
        self._views = [view, *dict.fromkeys(filter(None, others))]
        self._tables = [members.smoothed(view), *map(members.table, self._views[1:])]

        anchors = _anchors(votes, members.weights, answers, targets) if anchor else answers.rows[:0]
        known = np.r_[answers.points, anchors]
        weights = np.r_[answers.filled, np.full(len(anchors), settings.ANCHOR)].astype(np.float32)
        targets = np.vstack([targets, votes[anchors]])
        self._targets = [targets - 1 / width, targets - votes[known]]
        self._regressions = [Regression(table, known, weights, width) for table in self._tables]
        residuals = targets - np.vstack([own, votes[anchors]])
        scores = [own[None]]
        for each in self._regressions:
            scores += [each.left_out(self._targets[0], n), own + each.left_out(residuals, n)]
        self.scores = np.concatenate(scores) * answers.filled[:, None]

    def log_odds(self, weights: Floats) -> Table:
        """Of the answered rows, each without its own answers."""
        return np.tensordot(weights.astype(np.float32), self.scores, 1)

    def predict(self, weights: Floats) -> Table:
        """The log-odds of all points."""
        parts = self._by_view(weights).astype(np.float32)
        log_odds = float(weights[0] + parts[:, 1].sum()) * self._votes
        for regression, part in zip(self._regressions, parts, strict=True):
            if part.any():
                targets = [a * self._targets[0] + b * self._targets[1] for a, b in part.T]
                log_odds += regression.predict(targets, self._members.n_jobs)
        return log_odds

    def best(self, weights: Floats) -> tuple[View, Table]:
        best = self._by_view(weights).sum(axis=(1, 2)).argmax()
        return self._views[best], self._tables[best]

    def _by_view(self, weights: Floats) -> Floats:
        return weights[1:].reshape(len(self._views), 2, -1)


def _anchors(votes: Table, weights: Table, answers: Answers, targets: Table) -> Indices:
    """Points that stand in for the answers that some clusters lack, or regression would fill them."""
    sizes, answered = weights @ votes + 1e-6, targets.sum(axis=0)
    seen = answered >= 0.5
    density = answered.sum() / sizes[seen].sum() if seen.any() else 0
    lacking = np.where(seen, (settings.FILL * density - answered / sizes).clip(0), density)
    chances = lacking[votes.argmax(axis=1)] * weights
    chances[answers.points] = 0
    return np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
