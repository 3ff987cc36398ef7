"""Which pairs to ask about: a row worth labelling, against the hub of its likeliest cluster.

A cluster's hub is its best-known row. One must-link to it, or a few cannot-links to other hubs,
then say as much as a label.
"""

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.memory import require_memory
from eacc._core.types import Array, Indices
from eacc._guided.model.arithmetic import Table, off_centre
from eacc._guided.model.beliefs import Beliefs
from eacc._guided.questions.open_pairs import Questions
from eacc._guided.questions.points import choose_points

BETWEEN_HUBS = 0.3  # the most of a round that goes on whether two clusters are really one
SETTLED = 0.9  # the share at which an answered row needs no further question
_BYTES_PER_PAIR = 200


def choose_pairs(beliefs: Beliefs, count: int, constraints: Constraints, skip: Indices) -> Indices:
    """``count`` open pairs, or all that there are."""
    n_rows = constraints.n_samples
    count = min(count, n_rows * (n_rows - 1) // 2)
    require_memory(_BYTES_PER_PAIR * count, f"Choosing {count:,} pairs", "Ask for fewer at a time.")
    questions = Questions(constraints, skip)
    shares, certainty = beliefs.shares, beliefs.shares.max(axis=1)
    group_sizes = np.bincount(questions.groups)[questions.groups]
    answered = np.concatenate([constraints.must_link, constraints.cannot_link]).ravel()
    n_answers = np.bincount(answered, minlength=n_rows) + (constraints.classes >= 0)
    n_skips = np.bincount(skip.ravel(), minlength=n_rows)
    # A row that the user mostly cannot judge makes a poor hub, however much is known of it.
    standing = np.where(n_skips > 1 + n_answers, -n_skips, group_sizes + n_answers / 10)
    clusters, hubs = _find_hubs(beliefs, standing)

    def ask_about(rows: Indices) -> None:
        for row in rows:
            if len(questions) >= count:
                return
            questions.add_first(row, hubs[np.argsort(-shares[row, clusters], kind="stable")])

    for first, second in _most_confused(shares, clusters):
        if len(questions) < BETWEEN_HUBS * count:
            questions.add_first(hubs[first], [hubs[second]])

    # Follow up the rows that have only cannot-links so far, and then turn to new rows.
    doubtful_first = np.argsort(certainty, kind="stable")
    unsettled = (n_answers > 0) & (group_sizes == 1) & (certainty < SETTLED)
    unsettled[hubs] = False
    ask_about(doubtful_first[unsettled[doubtful_first]])

    is_seen = n_answers + n_skips > 0
    is_seen[hubs] = True
    unseen, seen = np.flatnonzero(~is_seen), np.flatnonzero(is_seen)
    ask_about(choose_points(beliefs, count - len(questions), unseen, seen))

    # Only small data or huge rounds leave anything for these two.
    ask_about(doubtful_first)
    questions.fill(count)
    return np.array(questions.chosen, dtype=np.intp).reshape(-1, 2)


def _find_hubs(beliefs: Beliefs, standing: Array) -> tuple[Indices, Indices]:
    """The clusters that have rows, and in each the row of highest standing, surest and central."""
    labels = beliefs.shares.argmax(axis=1)
    clusters, hubs = np.unique(labels), []
    for cluster in clusters:
        rows = np.flatnonzero(labels == cluster)
        distances = off_centre(beliefs.view[rows])
        # Worth less than one must-link, which adds 1 to the standing.
        merit = beliefs.shares[rows, cluster] / 2 - distances / (distances.mean() or 1) / 10
        hubs.append(rows[np.argmax(standing[rows] + merit)])
    return clusters, np.array(hubs)


def _most_confused(shares: Table, clusters: Indices) -> Indices:
    """Each cluster and the one that shares most rows with it, as positions in ``clusters``."""
    overlap = (shares.T @ shares)[np.ix_(clusters, clusters)]
    overlap /= np.sqrt(np.outer(overlap.diagonal(), overlap.diagonal()))
    np.fill_diagonal(overlap, 0)
    order = np.argsort(-overlap.max(axis=1), kind="stable")
    return np.column_stack([order, overlap[order].argmax(axis=1)])
