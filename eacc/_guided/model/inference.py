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
from eacc._guided.arithmetic import Table, divide
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.errors import ErrorModel, Posterior
from eacc._guided.model.experts import Experts, choose_anchors
from eacc._guided.model.members import count_cells
from eacc._guided.model.polishing import polish
from eacc._guided.model.proposals import Bounds
from eacc._guided.model.regression import basis_size
from eacc._guided.model.stacking import first_rates, stack, sureness, usual_sharpness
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
    for_votes = 24 * n_points * width + 24 * count_cells(n_points, width) ** 2
    require_memory(
        for_votes + for_answers + for_regression,
        f"Weighing {width:,} clusters or classes for each of {n_points:,} distinct rows",
        "Use fewer, or use EAC, whose memory does not grow with their number.",
    )


def form_beliefs(vote: Vote, answers: Answers, bounds: Bounds, level: Indices | None) -> Beliefs:
    """See `Vote.hold` for the ``level``."""
    members, width, at = vote.members, vote.width, answers.points
    votes, view = vote.hold(answers, bounds, level, guided=not answers)
    table, rates = members.smoothed(view), first_rates(answers.error_rates)
    if not answers:
        nothing = Posterior(votes[:0], rates[:0], rates[:0])
        if view.by_direction:
            votes = polish(vote, usual_sharpness(width) * votes, answers, nothing)
        return Beliefs(votes, view, table, answers, rates, nothing, at)

    def targets(of_labelled: Table | float) -> Table:
        """A pair needs the vote to say which clusters it is about. A label does not."""
        log_votes = np.log(votes[at] + 1e-6)
        log_prior = np.where(answers.has_label[:, None], of_labelled, log_votes)
        return model.infer(log_prior, rates).memberships

    model, unseen = ErrorModel(answers, table, width), votes
    if len(answers.pairs) or len(rates) > 2:  # else the rate would not change the targets
        rates = stack(votes[None, at], model, answers.error_rates)[1]
    experts = Experts(
        members, view, votes, answers, targets(0.0), votes[at], np.zeros(0), model.trust(rates)
    )
    weights, rates = stack(experts.scores, model, answers.error_rates)
    log_prior = experts.log_odds(weights)
    posterior = model.infer(log_prior, rates)
    if np.isnan(answers.error_rates[-1]) and not answers.hard.all():
        # Pairs that contradict each other show their rate, however poor the experts are.
        rates[-1] = np.clip(posterior.wrong_pairs[~answers.hard].mean(), rates[-1], 0.45)
    del experts

    believed = answers.keeping(posterior.wrong_labels < 0.5, posterior.wrong_pairs < 0.5)
    votes, view = vote.hold(believed, bounds, level, guided=True)
    honest, known = unseen[at], targets(log_prior)
    if not answers.has_label.all():  # only the classes keep their columns from vote to vote
        moves = divide(unseen.T @ votes, unseen.sum(axis=0)[:, None])
        honest = np.where(answers.has_label[:, None], honest, honest @ moves)
    anchored = choose_anchors(votes, members.weights, answers, known)
    experts = Experts(members, view, votes, answers, known, honest, anchored, model.trust(rates))
    weights, _ = stack(experts.scores, model, rates)
    if answers.n_classes == 1 and not len(answers.pairs):  # nothing has tested the regressions
        weights = weights.sum() * np.eye(len(weights))[0]
    log_prior = experts.log_odds(weights)
    posterior = model.infer(log_prior, rates)
    # A few labelled rows may have been picked for being odd, which all of them cannot be.
    unlabelled = 1 - answers.has_label.sum() / len(members.points.of_row)
    cautious = np.append(rates[:-1] / settings.OVERRULING**unlabelled, rates[-1])
    settled = model.settle(log_prior, cautious, posterior.memberships.argmax(axis=1))
    memberships = polish(
        vote, experts.predict(weights), answers, posterior, sureness(answers, rates)
    )
    outnumbered = at[anchored[at] > 0]
    memberships[outnumbered] = votes[outnumbered]
    return Beliefs(memberships, *experts.best(weights), answers, rates, posterior, settled)
