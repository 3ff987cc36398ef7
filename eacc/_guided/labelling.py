"""From beliefs about points to labels for rows."""

import numpy as np

from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.labels import first_rows, number_by_first_row
from eacc._core.types import Indices
from eacc._guided.arithmetic import Table, indicator
from eacc._guided.model.beliefs import Beliefs
from eacc._guided.model.merging import merge_cells


def decide(beliefs: Beliefs, rows: Dataset, n_clusters: int) -> tuple[Indices, Table]:
    """Exactly ``n_clusters`` clusters, numbered as the columns of the rows' memberships are."""
    memberships, answers = beliefs.memberships, beliefs.answers
    of_point = memberships.argmax(axis=1)
    of_point[answers.points] = beliefs.answered_labels
    labels = of_point[rows.point_of_row]
    labels[answers.rows] = beliefs.answered_labels
    if memberships.shape[1] > n_clusters:
        joined = _join_classes(memberships, n_clusters)
        memberships, labels = memberships @ indicator(joined, n_clusters), joined[labels]
    memberships = memberships[rows.point_of_row]
    for empty in np.setdiff1d(np.arange(n_clusters), labels):
        _fill(empty, labels, memberships, rows, answers.rows)
    return labels, memberships


def renumber(labels: Indices, memberships: Table, final: Indices) -> tuple[Indices, Table]:
    """Number the ``final`` clusters by first row, and make the memberships agree with them.

    Each takes the columns of the clusters in ``labels`` that its rows came from, as far as they
    stayed together. A row that is not in its likeliest cluster swaps the two chances.
    """
    final = number_by_first_row(final)
    order, width = labels[first_rows(final)], int(final.max()) + 1
    if width == memberships.shape[1] and np.array_equal(order[final], labels):
        memberships = memberships.take(order, axis=1)
    else:
        moves = (indicator(labels, memberships.shape[1]).T @ indicator(final, width)).toarray()
        memberships = memberships @ (moves / moves.sum(axis=1, keepdims=True))
    likeliest = memberships.argmax(axis=1)
    rows = np.flatnonzero(likeliest != final)
    own, highest = memberships[rows, final[rows]], memberships[rows, likeliest[rows]]
    memberships[rows, likeliest[rows]] = own
    memberships[rows, final[rows]] = np.nextafter(highest, np.float32(2))  # so that it wins a tie
    return final, memberships


def _fill(
    empty: int, labels: Indices, memberships: Table, rows: Dataset, answered: Indices
) -> None:
    """Move to an empty cluster the point that loses least: an unanswered one if possible.

    Identical rows part only when no cluster has two points left.
    """
    n_rows, points = len(labels), rows.point_of_row
    _, twins, n_twins = np.unique(labels * n_rows + points, return_inverse=True, return_counts=True)
    sizes = np.bincount(labels)[labels]
    loss = memberships[np.arange(n_rows), labels] - memberships[:, empty]
    loss[np.isin(twins, twins[answered])] += 2
    if (movable := n_twins[twins] < sizes).any():
        labels[twins == twins[np.where(movable, loss, np.inf).argmin()]] = empty
    else:
        labels[np.where(sizes > 1, loss, np.inf).argmin()] = empty


def _join_classes(memberships: Table, n_clusters: int) -> Indices:
    """With more classes than clusters, join those that are most often confused."""
    confusion = memberships.T @ memberships
    return merge_cells(confusion + confusion.T, memberships.sum(axis=0), n_clusters)
