"""From the answers to each point's chance of being in each cluster."""

import math
from dataclasses import dataclass

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, softmax
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.ensemble import Ensemble, count_cells
from eacc._guided.model.mixture import polish, refine
from eacc._guided.model.regression import MOST_KNOWN, Committee, regions
from eacc._guided.model.voting import Vote


@dataclass(frozen=True)
class Beliefs:
    """Class ``c`` is column ``c`` of the points' ``memberships``."""

    memberships: Table
    view: View  # the one that explains the answers best
    points: Table  # in that view, smoothed if that explains them better still
    answers: Answers
    answered_labels: Indices  # the likeliest clusters of the answered rows, taken together


def require_room(n_points: int, n_features: int, width: int, answers: Answers) -> None:
    """Refuse work that would not fit, before it starts."""
    n_answered, n_members = len(answers.rows), len(settings.MEMBERS)
    per_point = 16 * min(n_features, settings.MOST_AXES) + 50 * settings.N_NEIGHBORS + 24 * width
    for_answers = 100 * (n_answered + len(answers.pairs)) + 250 * min(n_answered, MOST_KNOWN)
    for_cells = 8 * (n_members + 4) * count_cells(n_points, width) ** 2
    require_memory(
        n_points * per_point + width * for_answers + for_cells,
        f"Weighing {width:,} clusters or classes for each of {n_points:,} distinct rows",
        "Use fewer, or use EAC, whose memory does not grow with their number.",
    )


def form_beliefs(vote: Vote, answers: Answers, favourite: Indices | None = None) -> Beliefs:
    ensemble = vote.ensemble
    votes, view = vote.hold(answers, favourite)
    # With many clusters, the one that leads must outweigh more rivals.
    sharpness = settings.SHARPNESS + math.log(max(vote.width, 2) / 2)
    if not answers:
        if view.by_direction:
            votes = _memberships(ensemble, sharpness * votes, answers.points, votes[:0])
        return Beliefs(votes, view, ensemble.smoothed(view), answers, answers.rows)

    # A pair needs the vote to say which clusters it is about. A label does not.
    log_votes = np.log(votes[answers.points] + settings.STRAY / vote.width)
    log_votes[answers.labelled] = 0
    targets = answers.infer(log_votes)
    scores, view, points = _spread(ensemble, view, votes, answers, targets)
    grounds = _grounds(votes, answers)
    scores -= votes
    scores *= grounds**2 / (grounds**2 + settings.HALF_SAY**2)
    scores += votes
    del votes

    if settings.MIXTURE_SAY and not view.by_direction:
        # The unanswered rows show the shape of the clusters, which the regression cannot see.
        start = softmax(sharpness * scores)
        start[answers.points] = targets
        [ranged] = ensemble.points_in([ensemble.main_view])
        mixture = refine(ranged, ensemble.weights, start, 3, answers.points)
        say = settings.MIXTURE_SAY / (1 + (grounds / settings.MIXTURE_FADES) ** 2)
        scores += say * (mixture - scores)

    log_prior = settings.SELF_TRUST * scores[answers.points].clip(0, 1)
    scores *= sharpness
    memberships = _memberships(ensemble, scores, answers.points, targets)
    memberships[answers.points] = inferred = answers.infer(log_prior)
    settled = answers.settle(log_prior, inferred.argmax(axis=1))
    return Beliefs(memberships, view, points, answers, settled)


def _memberships(ensemble: Ensemble, log_odds: Table, fixed: Indices, targets: Table) -> Table:
    view = ensemble.main_view
    if not view.by_direction:
        return softmax(log_odds)
    [points] = ensemble.points_in([view])
    return polish(points, ensemble.weights, ensemble.walk(view), log_odds, fixed, targets)


def _grounds(votes: Table, answers: Answers) -> float:
    """For trusting the regression: the answers for each cluster, and those that the vote misses.

    With few of either, one stray answer would carry off a whole region.
    """
    worth = np.r_[
        np.ones(len(answers.labelled)), np.abs(answers.pulls).clip(max=1) * settings.PAIR_WORTH
    ]
    missed = 1 - np.concatenate(answers.agreement(votes[answers.points]))
    return float(worth @ (1 / votes.shape[1] + missed))


def _spread(
    ensemble: Ensemble, view: View, votes: Table, answers: Answers, targets: Table
) -> tuple[Table, View, Table]:
    """The regression's scores for all points, its best view, and the points in that."""
    smoothed, views, known = ensemble.smoothed(view), ensemble.views, answers.points
    columns = views.columns.transform(ensemble.rows.X[answers.rows])
    named = dict(views.named)
    if relevant := views.relevant(columns, targets):
        named["relevant"] = relevant
    # Whitening a hundred axes teaches the regression nothing, and takes much memory.
    useful = [name for name in settings.EXPERTS if name != "white" or not views.is_wide]
    others = list(dict.fromkeys(named[name] for name in useful if name in named))
    experts = [smoothed, *ensemble.points_in(others)]

    scores, support = np.empty_like(votes), np.zeros(len(experts))
    for points, near in regions(smoothed, known):
        committee = Committee(experts, votes, known[near], targets[near])
        scores[points] = committee.predict(points, ensemble.n_jobs)
        support += committee.weights.sum(axis=1)
    return scores, [view, *others][support.argmax()], experts[support.argmax()]
