"""The level that suits the answers, and the number of clusters that follows from it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from eacc._core.constraints.given import Constraints
from eacc._core.types import Array, Floats, Indices, Mask
from eacc._decision import Sizes
from eacc._granularity import settings
from eacc._granularity.allowed import nearest_allowed, spaced_counts
from eacc._granularity.levels import Levels


@dataclass(frozen=True)
class Choice:
    """A number of clusters, and the level that it was read from."""

    n_clusters: int
    labels: Indices  # of each row, from 0; labels and bounds can make the number differ from theirs
    unseen: Mask  # the rows of the clusters that count as classes with no label yet


def choose_level(
    levels: Levels,
    constraints: Constraints,
    allowed: range | None = None,
    bounds: Sizes | None = None,
) -> Choice:
    """Count the best level's clusters; or, given labels, their classes and the unseen ones."""
    allowed = allowed or range(1, constraints.n_samples + 1)
    count = _best_count(levels, constraints, allowed)
    labels = levels.level(count)
    unseen = np.ones(labels.max() + 1, dtype=bool)
    if n_classes := len(constraints.class_names):
        sizes = np.bincount(labels, levels.present)
        seen = _seen_clusters(levels, labels, sizes, constraints.classes)
        unseen = ~seen & (sizes >= settings.NEGLIGIBLE * sizes.mean())
        count = n_classes + int(unseen.sum())
        if levels.n_guessed > 1 and np.mean(constraints.classes >= 0) < settings.COVERED:
            count = max(count, 2)  # one class says where its rows are, not that there are no others
    elif bounds:
        weights = bounds.of_clusters(labels)  # a light one counts as none, a heavy one as several
        count = int(np.ceil(weights[weights >= bounds.low] / bounds.high).clip(1).sum())
    return Choice(nearest_allowed(allowed, count), labels, unseen[labels])


def _best_count(levels: Levels, constraints: Constraints, allowed: range) -> int:
    """The level nearest to the first guess that suits the answers."""
    guessed = levels.n_guessed if constraints.class_names else levels.best_count(allowed)
    if not constraints.has_links:
        return guessed
    labelled = np.flatnonzero(constraints.classes >= 0)
    classes, (pairs, pulls) = constraints.classes[labelled], constraints.pulls()
    pulls = pulls.clip(-settings.HEAVIEST, settings.HEAVIEST)
    must_link = pairs[pulls > 0]
    # Must-links can only argue for fewer clusters, and only if these suit them far better.
    to_beat = settings.FAR_BETTER * _must_link_gain(levels.level(guessed, must_link))

    def loss(count: int) -> float:
        gain = _must_link_gain(levels.level(count, must_link)) if count < guessed else 0
        return (
            settings.PRIOR * abs(np.log(count / guessed))
            + _label_loss(levels.level(count, labelled), classes)
            + _pair_loss(levels.level(count, pairs), pulls)
            - max(gain - to_beat, 0)
        )

    counts = spaced_counts(range(1, len(levels.tree.splits) + 2), settings.STEP)
    return min([guessed, max(len(constraints.class_names), 1), *counts], key=loss)


def _label_loss(clusters: Indices, classes: Indices) -> float:
    """How far a level is from joining about as many pairs of labelled rows as the classes do.

    It matters not which pairs, so wrong labels and a poor tree hardly move it.
    """
    ratio = (_count_pairs(clusters) + 1) / (_count_pairs(classes) + 1)
    return len(classes) * np.log(ratio / np.clip(ratio, *settings.TOGETHER)) ** 2


def _pair_loss(ends: Indices, pulls: Floats) -> float:
    """Less the information that a level has on the answers, whatever share of them is wrong.

    Cannot-links alone give no information, so broken ones also count, beyond a share.
    """
    joined = ends[:, 0] == ends[:, 1]
    table = np.bincount(2 * joined + (pulls > 0), np.abs(pulls), minlength=4).reshape(2, 2)
    excess = max(table[1, 0] - settings.MOST_WRONG * table.sum(), 0)
    if table[0, 0] * table[1, 1] <= table[0, 1] * table[1, 0]:
        return excess
    by_chance = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return excess - rel_entr(table, by_chance).sum()


def _must_link_gain(ends: Indices) -> float:
    """The evidence that a level keeps more must-links than it would if they were shuffled.

    One cluster keeps all and gains nothing, so must-links alone cannot collapse the number.
    """
    n_pairs, kept = len(ends), np.count_nonzero(ends[:, 0] == ends[:, 1])
    by_chance = _count_pairs(ends.ravel()) / max(ends.size - 1, 1)
    evidence = rel_entr([kept, n_pairs - kept], [by_chance, n_pairs - by_chance]).sum()
    return evidence if kept > by_chance else 0


def _seen_clusters(levels: Levels, labels: Indices, sizes: Array, classes: Indices) -> Mask:
    """The clusters that labelled classes account for. A few stray or wrong labels do not.

    A class is taken to be labelled everywhere as densely as in the cluster with most of its labels.
    """
    rows = np.flatnonzero(classes >= 0)
    shape = classes.max() + 1, len(sizes)
    counts = sparse.csr_array((np.ones(len(rows)), (classes[rows], labels[rows])), shape)
    homes = counts.argmax(axis=1).ravel()
    rows_per_label = sizes[homes] / counts[np.arange(shape[0]), homes].clip(1)
    seen = rows_per_label @ counts >= settings.COVERED * sizes
    # A label that was asked for, to see if a cluster is a new class, settles that.
    centres = levels.central_rows(labels)
    seen[labels[centres[classes[centres] >= 0]]] = True
    return seen


def _count_pairs(labels: Indices) -> int:
    counts = np.bincount(labels)
    return int(counts @ (counts - 1)) // 2
