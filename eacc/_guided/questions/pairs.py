"""Which pairs to ask about: those that say where a doubtful row belongs.

A cluster's hub is its best-known row. One must-link to it, or a few cannot-links to other hubs,
then say as much as a label.
"""

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.memory import require_memory
from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import best_of_each, divide, off_centre
from eacc._guided.model.inference import Beliefs
from eacc._guided.points import ViewedPoints
from eacc._guided.questions.open_pairs import Questions
from eacc._guided.questions.points import choose_points

_BYTES_PER_PAIR = 200


def choose_pairs(
    beliefs: Beliefs,
    count: int,
    points: ViewedPoints,
    constraints: Constraints,
    skip: Indices,
    first: Indices,
) -> Indices:
    """``count`` open pairs, or all that there are. Up to half are taken from ``first``."""
    n_rows = constraints.n_samples
    count = min(count, n_rows * (n_rows - 1) // 2)
    require_memory(_BYTES_PER_PAIR * count, f"Choosing {count:,} pairs", "Ask for fewer at a time.")
    questions = Questions(constraints, skip)
    questions.add_each(first, count // 2)

    group_sizes = np.bincount(questions.groups)[questions.groups]
    answered = np.concatenate([constraints.must_link, constraints.cannot_link]).ravel()
    n_answers = np.bincount(answered, minlength=n_rows) + (constraints.classes >= 0)
    n_skips = np.bincount(skip.ravel(), minlength=n_rows)
    # A row that the user mostly cannot judge should stand for no others, however well it is known.
    priority = np.where(n_skips > 1 + n_answers, -n_skips, group_sizes + n_answers / 10)

    point_of_row, memberships = points.of_row, beliefs.memberships
    labels = memberships.argmax(axis=1)
    certainty = memberships.max(axis=1)[point_of_row]
    distances = off_centre(beliefs.points, labels, points.weights)
    remoteness = divide(distances, distances.mean())[point_of_row]
    hubs = best_of_each(labels[point_of_row], priority + certainty / 2 - remoteness / 10)
    clusters = labels[point_of_row[hubs]]

    def ask_about(rows: Indices) -> None:
        for row in rows:
            if len(questions) >= count:
                return
            likeliest_first = np.argsort(-memberships[point_of_row[row], clusters], kind="stable")
            questions.add_first(row, hubs[likeliest_first])

    # Follow up the rows that have only cannot-links so far, and then turn to new rows.
    doubtful_first = np.argsort(certainty, kind="stable")
    unsettled = (n_answers > 0) & (group_sizes == 1) & (certainty < 1 - settings.MISFIT)
    unsettled[hubs] = False
    ask_about(doubtful_first[unsettled[doubtful_first]])

    is_seen = n_answers + n_skips > 0
    is_seen[hubs] = True
    unseen, seen = np.flatnonzero(~is_seen), np.flatnonzero(is_seen)
    ask_about(choose_points(points, beliefs, count - len(questions), unseen, seen))

    # Only small data or huge rounds leave anything for these two.
    ask_about(doubtful_first)
    questions.fill(count)
    return np.array(questions.chosen, dtype=np.intp).reshape(-1, 2)
