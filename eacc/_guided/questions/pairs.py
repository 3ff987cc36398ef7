"""Which pairs to ask about: whether two pieces of the data are one, and where a row belongs.

A cluster's hub is its best-known row. One must-link to it, or a few cannot-links to other hubs,
then say as much as a label. But a question about two pieces settles many rows at once.
"""

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.memory import require_memory
from eacc._core.types import Array, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import best_of_each, centres, off_centre, squared_distances
from eacc._guided.model.inference import Beliefs
from eacc._guided.model.voting import Vote
from eacc._guided.points import ViewedPoints
from eacc._guided.questions.open_pairs import Questions
from eacc._guided.questions.points import choose_points

_BYTES_PER_PAIR = 200


def choose_pairs(
    vote: Vote,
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
    remoteness = _remoteness(beliefs, labels, points.weights)[point_of_row]
    hubs = best_of_each(labels[point_of_row], priority + certainty / 2 - remoteness / 10)
    clusters = labels[point_of_row[hubs]]

    def ask_about(rows: Indices) -> None:
        for row in rows:
            if len(questions) >= count:
                return
            likeliest_first = np.argsort(-memberships[point_of_row[row], clusters], kind="stable")
            questions.add_first(row, hubs[likeliest_first])

    # Among narrow rows, and once the answers could reach every cell, placing rows teaches more.
    if beliefs.view.by_direction and len(answered) < len(vote.cells[0].sizes):
        questions.add_each(
            _between_pieces(vote, beliefs, count, points, constraints, priority), count
        )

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


def _between_pieces(
    vote: Vote,
    beliefs: Beliefs,
    count: int,
    points: ViewedPoints,
    constraints: Constraints,
    priority: Array,
) -> Indices:
    """Cut into too many pieces, and set each against its nearest larger one.

    The large pieces for which the answer is most in doubt come first. The members take turns.
    """
    weights, point_of_row = points.weights, points.of_row
    cells = vote.cells[(len(beliefs.answers.pairs) // max(count, 1)) % len(vote.cells)]
    n_pieces = 2 * (vote.width + count)
    pieces = cells.merge(n_pieces, True, cells.pull(beliefs.answers))[cells.of_point]
    sizes, piece_of_row = np.bincount(pieces, weights), pieces[point_of_row]

    middles = centres(beliefs.points, pieces, weights)
    gaps = squared_distances(middles, middles) + 1e-9
    first, second = piece_of_row[constraints.cannot_link.T]
    gaps[first, second] = gaps[second, first] = np.inf
    ranks = np.argsort(np.argsort(sizes, kind="stable"))
    gaps[ranks[:, None] >= ranks] = np.inf
    askable = np.flatnonzero(np.isfinite(gaps).any(axis=1))
    if not len(askable):
        return np.empty((0, 2), np.intp)
    partners, gaps = gaps[askable].argmin(axis=1), gaps[askable].min(axis=1).astype(np.float64)

    # Two guesses at the chance of a must-link: from the beliefs, and from the gap.
    memberships = centres(beliefs.memberships, pieces, weights)
    believed = (memberships[askable] * memberships[partners]).sum(axis=1)
    last_to_merge = np.sort(gaps)[np.clip(len(sizes) - vote.width - 1, 0, len(gaps) - 1)]
    chances = (believed + 1 / (1 + (gaps / last_to_merge) ** 3)) / 2
    # A piece that has been told apart from its nearest is likely a class of its own.
    refusals = np.bincount(np.r_[first, second], minlength=len(sizes))
    stakes = (sizes / (1 + refusals))[askable]
    order = np.argsort(-stakes * chances * (1 - chances), kind="stable")

    # A piece speaks through a central row: one already asked about if possible, so answers chain.
    known = np.where(priority > 0, priority > 1, priority)
    merits = known - _remoteness(beliefs, pieces, weights)[point_of_row]
    return best_of_each(piece_of_row, merits)[np.column_stack([askable, partners])[order]]


def _remoteness(beliefs: Beliefs, labels: Indices, weights: Array) -> Array:
    """Each point's squared distance from the centre of its like, in units of the mean."""
    distances = off_centre(beliefs.points, labels, weights)
    return distances / (distances.mean() or 1)
