"""From beliefs about points to labels for rows."""

from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from eacc._core.constraints.groups import Groups
from eacc._core.inputs.labels import first_rows
from eacc._core.types import Array, Indices
from eacc._decision import Sizes, decide, squares_to_clusters, warn_if_missed
from eacc._guided import settings
from eacc._guided.arithmetic import Table, centres, indicator
from eacc._guided.model.inference import Beliefs
from eacc._guided.model.merging import merge_cells
from eacc._guided.points import ViewedPoints

SHARES = 0  # the entry that holds the clusters' shares, which are all that an empty row has

_FAINTEST = 1e-30


class Memberships(NamedTuple):
    """Row ``i`` has the chances ``table[entries[i]]``, and its label is the likeliest of those."""

    table: Table
    entries: Array

    def labels(self) -> Indices:
        return self.table.argmax(axis=1)[self.entries]


def label_rows(
    points: ViewedPoints, beliefs: Beliefs, n_clusters: int, hard: Groups, sizes: Sizes
) -> Memberships:
    """Clusters that keep all that is hard, numbered by first row."""
    answers, count = beliefs.answers, max(n_clusters, hard.fewest_clusters)
    shares = points.weights @ beliefs.memberships / points.weights.sum()
    table = np.vstack([shares, beliefs.memberships, beliefs.posterior.memberships])
    entries: Array = np.where(points.empty, SHARES, 1 + points.of_row).astype(np.int32)
    entries[answers.rows] = 1 + len(points) + np.arange(len(answers.rows))
    preferred = table.argmax(axis=1)
    preferred[entries[answers.rows]] = beliefs.answered_labels
    alone = answers.filled & (np.bincount(answers.points)[answers.points] == 1)
    alone &= preferred[1 + answers.points] == beliefs.posterior.memberships.argmax(axis=1)
    preferred[1 + answers.points[alone]] = beliefs.answered_labels[alone]  # repeats go with it
    if table.shape[1] > count:
        joined = _join_classes(beliefs.memberships, count)
        table, preferred = table @ indicator(joined, count), joined[preferred]

    totals = np.bincount(entries, sizes.weights * ~points.empty, len(table))
    preferred[SHARES] = np.bincount(preferred, totals).argmax()
    labels = preferred[entries]
    final = decide(
        labels, count, partial(_losses, table, preferred, points, beliefs), entries, hard, sizes
    )
    if count > n_clusters:
        warn_if_missed(n_clusters, final, hard)
    if final.max() + 1 != count:  # each cluster takes the columns that its rows came from
        moves = (indicator(labels, count).T @ indicator(final, final.max() + 1)).toarray()
        table = table @ normalize(moves + 1e-9, "l1")
    order = np.argsort(first_rows(final))
    del labels
    final = np.argsort(order)[final]
    table, totals = table.take(order, axis=1), np.bincount(final, sizes.weights * ~points.empty)
    table[SHARES] = totals / totals.sum() if totals.any() else 1 / len(totals)
    return _agreeing_with(final, table, entries)


def _losses(table: Table, preferred: Indices, points: ViewedPoints, beliefs: Beliefs) -> Table:
    """Memberships reach only the nearest clusters, so squared distances rank the others.

    Rows with a label or a soft pair move last.
    """
    own, answered = slice(1, 1 + len(points)), slice(1 + len(points), None)
    [places], labels = points.in_views([points.views.main], 1), preferred[own]
    within = (places - centres(places, labels, points.weights)[labels]).var(axis=0)
    places /= np.sqrt(within + settings.SHRINKAGE[beliefs.view.by_direction] * within.mean() + 1e-9)
    squares = squares_to_clusters(places, points.weights, labels)
    squares = np.pad(squares, [(0, 0), (0, table.shape[1] - squares.shape[1])], "maximum")

    answers, losses = beliefs.answers, -np.log(table + np.float32(1e-6))
    losses[own] = squares - np.log(table[own] + np.float32(1e-3))
    losses[answered] += squares[answers.points]
    firm = answered.start + np.union1d(answers.labelled, answers.pairs[~answers.hard])
    losses[firm, preferred[firm]] -= np.median(squares.max(axis=1))
    return losses


def _agreeing_with(labels: Array, table: Table, entries: Array) -> Memberships:
    """A row that is not in its likeliest cluster gets an entry with the two chances swapped."""
    likeliest, width = table.argmax(axis=1).astype(np.int32), table.shape[1]
    moved = np.flatnonzero(likeliest[entries] != labels)
    keys, which = np.unique(entries[moved] * np.int64(width) + labels[moved], return_inverse=True)
    (old, own), new = np.divmod(keys, width), np.arange(len(keys))
    swapped = table[old]
    swapped[new, likeliest[old]] = table[old, own]
    swapped[new, own] = np.nextafter(table[old, likeliest[old]], np.float32(2))  # to win a tie
    entries[moved] = len(table) + which
    return Memberships(np.vstack([table, swapped]), entries)


def _join_classes(memberships: Table, n_clusters: int) -> Indices:
    """With more classes than clusters, join those that are most often confused."""
    confusion = memberships.T @ memberships + _FAINTEST
    return merge_cells(confusion + confusion.T, memberships.sum(axis=0) + 1e-6, n_clusters)
