"""Questions whose answers tell the number of clusters."""

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.labels import first_rows
from eacc._core.types import Indices
from eacc._granularity import settings
from eacc._granularity.choice import Choice
from eacc._granularity.levels import Levels

_N_PAIRS = 1000


def rows_of_unseen_classes(levels: Levels, choice: Choice, allowed: Indices) -> Indices:
    """A central allowed row of each cluster that has no label, the largest cluster first."""
    open_rows = np.zeros_like(choice.unseen)
    open_rows[allowed] = choice.unseen[allowed]
    rows = levels.central_rows(choice.labels, open_rows)
    return rows[np.argsort(-np.bincount(choice.labels)[choice.labels[rows]], kind="stable")]


def pairs_between_levels(levels: Levels, choice: Choice, given: Constraints) -> Indices:
    """Distinct pairs of random rows, each from the two sides of a split near the chosen level.

    An answer says whether the wanted level has that split. Any first few are a fair sample. The
    more must-links the level breaks, the coarser the splits, until cannot-links bound the number.
    """
    if not len(levels.tree.splits):
        return np.empty((0, 2), dtype=np.intp)
    tree, random = levels.tree, np.random.RandomState(0)
    counts = np.arange(len(levels.tree.splits)) + 1.5  # between those before and after each split
    broken, kept = (
        np.count_nonzero(np.not_equal(*choice.labels[pairs.T]))
        for pairs in (given.must_link, given.cannot_link)
    )
    aim = max(choice.n_clusters * (kept + 1) / (kept + broken + 1), 1)
    chances = np.exp(-0.5 * (np.log(counts / aim) / settings.REACH) ** 2) / counts
    sides = tree.children[random.choice(levels.tree.splits, _N_PAIRS, p=chances / chances.sum())]
    leaves = np.argsort(tree.starts[: tree.n_leaves])
    nodes = leaves[random.randint(tree.starts[sides], tree.stops[sides])]
    pairs = np.sort(first_rows(levels.node_of_row)[nodes], axis=1)
    return pairs[np.sort(np.unique(pairs, axis=0, return_index=True)[1])]
