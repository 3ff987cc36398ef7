"""From the answers to each row's chance of being in each cluster."""

import math
from dataclasses import dataclass

import numpy as np

from eacc._core.labels import number_by_first_row
from eacc._core.types import Floats, Indices
from eacc._guided.answers import ERROR, Answers
from eacc._guided.arithmetic import Table, indicator, margins, softmax, squared_distances
from eacc._guided.merging import merge_cells
from eacc._guided.mixture import fit_mixture
from eacc._guided.proposals import Electorate
from eacc._guided.regression import Committee, by_relevance, distinct, regions
from eacc._guided.views import Views

MIXTURE_SAY = 0.3  # beside the regression's 1
NEIGHBOURS_SAY = 0.5
ANCHOR = 0.5
KV = ("ranged", "raw", "standard", "white")
FINAL = 0.5


@dataclass(frozen=True)
class Beliefs:
    shares: Table  # each row's chance of being in each cluster
    view: Table  # the one that explains the answers best
    doubted: Indices  # answered rows that their neighbours contradict


def form_beliefs(
    views: Views, electorate: Electorate, answers: Answers, n_jobs: int | None
) -> Beliefs:
    votes, graph = electorate.vote(answers)
    if not answers:
        return Beliefs(votes, graph.view, answers.rows)

    scores, targets, view, doubted = _spread(views, votes, graph.view, answers, n_jobs)
    shares = softmax(8 * scores)
    shares[answers.rows] = targets
    mixture = fit_mixture(views.compact, shares, n_steps=5, fixed=answers.rows)
    scores += MIXTURE_SAY * mixture.shares(views.compact)
    scores += NEIGHBOURS_SAY * graph.shares(shares.argmax(axis=1), electorate.width)
    shares = softmax(4 * scores)
    shares[answers.rows] = answers.infer(FINAL * np.log(shares[answers.rows] + 1e-3))
    return Beliefs(shares, view, doubted)


def decide(beliefs: Beliefs, answers: Answers, n_clusters: int) -> tuple[Indices, Floats]:
    """Exactly ``n_clusters`` clusters, and the margin by which each row is in its own."""
    shares = beliefs.shares
    if shares.shape[1] > n_clusters:
        shares = shares @ indicator(_join_classes(shares, n_clusters), n_clusters)
    labels = shares.argmax(axis=1)
    sizes = np.bincount(labels, minlength=n_clusters)
    for empty in np.flatnonzero(sizes == 0):
        loss = shares[np.arange(len(labels)), labels] - shares[:, empty]
        loss[answers.rows] += 2
        row = np.where(sizes[labels] > 1, loss, np.inf).argmin()
        sizes[labels[row]] -= 1
        labels[row], sizes[empty] = empty, 1
    return number_by_first_row(labels), margins(shares, labels).astype(np.float64).clip(-1, 1)


def _spread(
    views: Views, votes: Table, view: Table, answers: Answers, n_jobs: int | None
) -> tuple[Table, Floats, Table, Indices]:
    """Scores for all rows, the memberships of the answered ones, and the best view."""
    n_answered, width = len(answers.rows), votes.shape[1]
    log_votes = np.log(votes[answers.rows] + 0.05 / width)
    log_votes[answers.labelled] = 0
    targets = answers.infer(log_votes)
    anchors = _anchors(votes, view, answers.rows, targets)
    known = np.concatenate([answers.rows, anchors])
    targets = np.concatenate([targets, indicator(votes[anchors].argmax(axis=1), width).toarray()])
    relevant = by_relevance(views.standard, known, targets)
    experts = distinct([*(getattr(views, name) for name in KV), relevant])
    parts = list(regions(view, known))

    # First judge each answer by what the others say of its row.
    held_out = np.empty_like(targets)
    for rows, near in parts:
        committee = Committee(experts, votes, known[near])
        inside = np.isin(known[near], rows)
        held_out[near[inside]] = committee.fit(targets[near])[inside]
    evidence = _calibrate(held_out[:n_answered], answers)
    prior = (evidence + log_votes) / 2
    prior[answers.labelled] = evidence[answers.labelled]
    before = targets[:n_answered].argmax(axis=1)
    targets[:n_answered] = answers.infer(prior)
    doubted = answers.rows[targets[np.arange(n_answered), before] < 0.7]

    scores, support = np.empty_like(votes), np.zeros(len(experts))
    for rows, near in parts:
        if len(parts) > 1:
            committee = Committee(experts, votes, known[near])
        committee.fit(targets[near])
        scores[rows] = committee.predict(rows, n_jobs)
        support += committee.weights.sum(axis=1)
    return scores, targets[:n_answered], experts[support.argmax()], doubted


def _anchors(votes: Table, view: Table, answered: Indices, targets: Floats) -> Indices:
    """Central rows of the clusters that no answer has touched, to keep them on the map."""
    labels = votes.argmax(axis=1)
    labels[answered] = -1
    anchors = [answered[:0]]
    for cluster in np.setdiff1d(labels[labels >= 0], targets.argmax(axis=1)):
        rows = np.flatnonzero(labels == cluster)
        count = math.ceil(ANCHOR * len(rows) * len(answered) / len(view))
        distances = squared_distances(view[rows], view[rows].mean(axis=0, keepdims=True))
        anchors.append(rows[np.argsort(distances[:, 0], kind="stable")[:count]])
    return np.concatenate(anchors)


def _calibrate(scores: Floats, answers: Answers) -> Floats:
    """Log-odds, as sharp as the answers bear out."""
    sharpness = max(
        (2, 3, 4.5, 7, 10),
        key=lambda factor: answers.log_likelihood(softmax(factor * scores), ERROR),
    )
    return sharpness * scores


def _join_classes(shares: Table, n_clusters: int) -> Indices:
    """With more classes than clusters, join those that are most often confused."""
    confusion = (shares.T @ shares).astype(np.float64)
    confusion += confusion.T
    return merge_cells(confusion, np.zeros_like(confusion), shares.sum(axis=0), n_clusters, False)
