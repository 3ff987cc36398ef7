"""From the answers to each row's chance of being in each cluster."""

import math
from dataclasses import dataclass

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.types import Indices
from eacc._guided.model.answers import Answers
from eacc._guided.model.arithmetic import Table, indicator, off_centre, softmax
from eacc._guided.model.cells import count_cells
from eacc._guided.model.mixture import refine
from eacc._guided.model.neighbourhoods import Neighbourhoods
from eacc._guided.model.regression import MOST_KNOWN, Committee, regions
from eacc._guided.model.views import Views, first_alike, normalise, relevance
from eacc._guided.model.voting import Electorate

SHARPNESS = 5.0  # the log-odds that a difference of 1 in the scores stands for
SELF_DOUBT = 0.5  # our own log-odds are halved against an answer, as they err together
HALF_SAY = 7.0  # the grounds at which the regression counts as much as the vote
PAIR_WORTH = 0.7  # in labels: a pair touches two rows, but names the class of neither
MIXTURE_SAY = 0.25  # enough to settle close calls; more does harm where classes are not convex
N_MIXTURE_STEPS = 3  # more would drift away from the answers
ANCHOR_RATE = 0.5  # anchors are only guesses, so they lie half as densely as the answered rows
STRAY = 0.05  # the chance that a row is in a cluster for which it has no vote


@dataclass(frozen=True)
class Beliefs:
    shares: Table
    view: Table  # the one that explains the answers best
    answered: Indices
    answered_labels: Indices  # the likeliest clusters of those rows, taken together


def require_room(views: Views, width: int, answers: Answers) -> None:
    """Refuse so many clusters that the tables with a column for each would not fit."""
    n_rows, n_views, n_answered = len(views.ranged), len(views.for_ensembles), len(answers.rows)
    n_tables = 6 * n_views + 8  # the proposals, and the working copies
    for_answers = 100 * (n_answered + len(answers.pairs)) + 250 * min(n_answered, MOST_KNOWN)
    for_cells = 8 * (n_views + 6) * count_cells(n_rows, width) ** 2
    require_memory(
        width * (4 * n_tables * n_rows + for_answers) + for_cells,
        f"Weighing {width:,} clusters or classes for each of {n_rows:,} rows",
        "Use fewer, or use EAC, whose memory does not grow with their number.",
    )


def form_beliefs(
    views: Views, electorate: Electorate, answers: Answers, n_jobs: int | None
) -> Beliefs:
    if not answers:
        outcome = electorate.incumbent
        return Beliefs(outcome.shares, outcome.graph.view, answers.rows, answers.rows)

    votes, graph = electorate.vote(answers)
    scores, targets, view = _spread(views, graph, votes, answers, n_jobs)
    scores += (1 - _say_of_regression(votes, answers)) * (votes - scores)

    # The unanswered rows show the shape of the clusters, which the regression cannot see.
    start = softmax(SHARPNESS * scores)
    start[answers.rows] = targets
    scores += MIXTURE_SAY * (refine(views.ranged, start, N_MIXTURE_STEPS, answers.rows) - scores)

    shares = softmax(SHARPNESS * scores)
    log_prior = SELF_DOUBT * SHARPNESS * scores[answers.rows].clip(0, 1)
    shares[answers.rows] = inferred = answers.infer(log_prior)
    return Beliefs(shares, view, answers.rows, answers.settle(log_prior, inferred.argmax(axis=1)))


def _say_of_regression(votes: Table, answers: Answers) -> float:
    """From 0 to 1. Its grounds are the answers for each cluster, and those that the vote misses.

    With few of either, one stray answer would carry off a whole region.
    """
    worth = np.r_[np.ones(len(answers.labelled)), PAIR_WORTH * np.abs(answers.pulls).clip(max=1)]
    missed = 1 - np.concatenate(answers.agreement(votes[answers.rows]))
    grounds = float(worth @ (1 / votes.shape[1] + missed))
    return grounds**2 / (grounds**2 + HALF_SAY**2)


def _spread(
    views: Views, graph: Neighbourhoods, votes: Table, answers: Answers, n_jobs: int | None
) -> tuple[Table, Table, Table]:
    """The regression's scores for all rows, its targets for the answered, and its best view."""
    n_answered, width = len(answers.rows), votes.shape[1]
    # A pair needs the vote to say which clusters it is about. A label does not.
    log_votes = np.log(votes[answers.rows] + STRAY / width)
    log_votes[answers.labelled] = 0
    targets = answers.infer(log_votes)
    anchors = _anchors(votes, graph.view, answers.rows, targets)
    known = np.concatenate([answers.rows, anchors])
    targets = np.concatenate([targets, indicator(votes[anchors].argmax(axis=1), width).toarray()])

    relevant = normalise(views.standard * relevance(views.standard[known], targets))
    experts = [graph.smoothed, views.standard, views.white, relevant]
    experts = [experts[i] for i in sorted(set(first_alike(experts)))]
    parts = list(regions(graph.view, known))

    # First weigh each answer against what the others say of its row.
    held_out = np.empty_like(targets)
    for rows, near in parts:
        committee = Committee(experts, votes, known[near])
        inside = np.isin(known[near], rows)
        held_out[near[inside]] = committee.fit(targets[near])[inside]
    log_odds = SHARPNESS * held_out[:n_answered]
    targets[:n_answered] = answers.infer(SELF_DOUBT * (log_odds + log_votes))

    scores, support = np.empty_like(votes), np.zeros(len(experts))
    for rows, near in parts:
        if len(parts) > 1:  # keeping them all would take too much memory
            committee = Committee(experts, votes, known[near])
        committee.fit(targets[near])
        scores[rows] = committee.predict(rows, n_jobs)
        support += committee.weights.sum(axis=1)
    return scores, targets[:n_answered], experts[support.argmax()]


def _anchors(votes: Table, view: Table, answered: Indices, targets: Table) -> Indices:
    """Central rows of the clusters that no answer has touched, to keep them on the map."""
    labels = votes.argmax(axis=1)
    labels[answered] = -1
    anchors = [answered[:0]]
    for cluster in np.setdiff1d(labels[labels >= 0], targets.argmax(axis=1)):
        rows = np.flatnonzero(labels == cluster)
        count = math.ceil(ANCHOR_RATE * len(rows) * len(answered) / len(view))
        anchors.append(rows[np.argsort(off_centre(view[rows]), kind="stable")[:count]])
    return np.concatenate(anchors)
