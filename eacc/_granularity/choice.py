"""The level that suits the answers, and the number of clusters that follows from it."""

from dataclasses import dataclass

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.types import Floats, Indices, Mask
from eacc._decision import Sizes
from eacc._granularity.allowed import nearest_allowed
from eacc._granularity.levels import Levels

STEP = 1.15  # the ratio between the numbers of clusters that are tried
LEAST_SHARE = 0.25  # of a labelled class's rows; a smaller cluster is more likely a part of one


@dataclass(frozen=True)
class Choice:
    """A number of clusters, and the level that it was read from."""

    n_clusters: int
    labels: Indices  # of each row, from 0; with labelled rows there may be more or fewer clusters
    unseen: Mask  # the rows of the clusters that count as classes with no label yet


def choose_level(
    levels: Levels,
    constraints: Constraints,
    allowed: range | None = None,
    bounds: Sizes | None = None,
) -> Choice:
    """Count the best level's clusters; or, given labels, their classes and the unseen ones."""
    of_node = _best_level(levels, constraints) if constraints else levels.guess
    labels = of_node[levels.node_of_row]
    sizes = np.bincount(of_node, levels.tree.sizes[: len(of_node)])
    n_classes = len(constraints.class_names)
    unseen = np.ones(len(sizes), dtype=bool)
    if n_classes:
        unseen[labels[constraints.classes >= 0]] = False
        unseen &= sizes >= LEAST_SHARE * sizes[~unseen].sum() / n_classes
    count = n_classes + int(unseen.sum())
    return Choice(nearest_allowed(allowed, count) if allowed else count, labels, unseen[labels])


def _best_level(levels: Levels, constraints: Constraints) -> Indices:
    """The cluster of each node, in the clustering that the answers contradict least."""
    labelled = np.flatnonzero(constraints.classes >= 0)
    pairs, pulls = constraints.pulls()
    nodes = levels.node_of_row[np.append(labelled, pairs)]
    classes = constraints.classes[labelled]

    def mistakes(clusters: Indices) -> float:
        """The commoner kind counts. Their sum would favour the safe side, for a poor tree."""
        of_labelled, of_pairs = np.split(clusters, [len(labelled)])
        return np.max(_label_mistakes(of_labelled, classes) + _pair_mistakes(of_pairs, pulls))

    most = len(levels.splits) + 1
    counts = np.unique(np.rint(STEP ** np.arange(np.log(most) / np.log(STEP) + 1)).clip(1, most))
    # Each factor of e from the guess costs as much as a mistake.
    losses = np.abs(np.log(counts / (levels.guess.max() + 1)))
    losses += [mistakes(levels.cut(int(count), nodes)) for count in counts]
    if mistakes(levels.guess[nodes]) <= losses.min():
        return levels.guess
    return levels.cut(int(counts[losses.argmin()]), np.arange(len(levels.guess)))


def _label_mistakes(clusters: Indices, classes: Indices) -> Floats:
    """Labelled pairs wrongly parted and wrongly joined. A label is one answer, not many pairs."""
    n_classes = classes.max(initial=-1) + 1
    wanted, joined = _count_pairs(classes), _count_pairs(clusters)
    both = _count_pairs(clusters * n_classes + classes)
    return np.array([wanted - both, joined - both]) * (len(classes) - n_classes + 1) / (wanted + 1)


def _pair_mistakes(clusters: Indices, pulls: Floats) -> Floats:
    """The weights of the broken must-links and of the broken cannot-links."""
    joined = clusters[::2] == clusters[1::2]
    return np.array([pulls[~joined].clip(0).sum(), (-pulls[joined]).clip(0).sum()])


def _count_pairs(labels: Indices) -> int:
    counts = np.unique(labels, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2
