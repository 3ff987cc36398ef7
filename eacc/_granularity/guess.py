"""The clusters that the data alone suggest: branches that are far easier to cut off than to split.

docs/auto.md gives the method as a whole.
"""

import numpy as np
from scipy import sparse

from eacc._core.types import Floats, Indices
from eacc._granularity.branches import best_branches, least_up
from eacc._granularity.tree import FlowTree

LEAST_SIZE = 8  # rows in a cluster
TYPICAL_SIZES = 15, 60  # rows in the branches that set the bar: one to three neighbourhoods
BAR_RANGE = -0.6, 1.3  # from noise in many dimensions to noise along a line; beyond it is no noise
TRACE = 0.05  # added to every flow, so that a gap is a large ratio and not an infinite one
SATURATION = 1.5  # how fast a contrast nears its full worth, so that a gap hides no finer clusters
DETAIL = 0.25  # the power of a cluster's information: of clear clusters, finer ones say more
COST = 0.12  # of a cluster, in rows, for each root of the number of rows
NEARLY_ALL = 0.8  # of the rows; a cluster with more is split as the root would be
FEW_VALUES = 15  # all neighbours, so they show no contrast; if much repeated, each is a cluster
CHANCE = 0.63  # the root mean square contrast that uniform and Gaussian rows stay below


def guess_clusters(tree: FlowTree) -> Indices:
    """The cluster of each leaf."""
    sizes, n_rows = tree.sizes, tree.sizes[-1]
    contrasts = _contrasts(tree)
    information = np.log(2 * n_rows / np.maximum(sizes, 1))
    worth = -np.expm1(-SATURATION * contrasts) * information**DETAIL
    scores = sizes * worth - COST * np.sqrt(n_rows)

    # Split the root if its parts beat chance. Likewise a part that only lost some outlying clumps.
    chosen = np.array([len(sizes) - 1])
    while (largest := sizes[chosen].max()) > NEARLY_ALL * n_rows:
        finer = best_branches(tree.children, np.where(sizes < largest, scores, 0))
        parts = np.setdiff1d(finer, chosen)
        if sizes[parts] @ contrasts[parts] ** 2 < CHANCE**2 * largest:
            break
        chosen = finer
    if len(chosen) == 1 and tree.n_leaves <= FEW_VALUES and sizes.min() >= LEAST_SIZE:
        return np.arange(tree.n_leaves)
    return _adopt_strays(tree, _number_leaves(tree, chosen))


def _contrasts(tree: FlowTree) -> Floats:
    """How much more isolated than a typical small branch each one is, or 0 if it is no cluster."""
    branches = np.flatnonzero((tree.sizes >= LEAST_SIZE) & (tree.sizes < tree.sizes[-1]))
    sizes, isolation = tree.sizes[branches], _isolation(tree, branches)
    # The isolation that chance gives depends on the dimension, so the data must set the bar.
    typical = isolation[(sizes >= TYPICAL_SIZES[0]) & (sizes <= TYPICAL_SIZES[1])]
    contrasts = np.zeros(len(tree.sizes))
    contrasts[branches] = isolation - (np.median(typical).clip(*BAR_RANGE) if len(typical) else 0)
    return contrasts


def _isolation(tree: FlowTree, branches: Indices) -> Floats:
    """The log of the conductance of the easiest split within a branch, over that of its cut."""
    first, second = tree.sizes[tree.children].T
    with np.errstate(divide="ignore"):  # a branch of no weight makes no split
        splits = (tree.bridges + TRACE) * (1 / first + 1 / second)
    splits[first + second < LEAST_SIZE] = 1
    inner = least_up(tree.children, np.append(np.ones(tree.n_leaves), splits))[branches]
    sizes = tree.sizes[branches]
    outer = (tree.cuts[branches] + TRACE) * (1 / sizes + 1 / (tree.sizes[-1] - sizes))
    return np.log(inner / outer)


def _number_leaves(tree: FlowTree, branches: Indices) -> Indices:
    """For each leaf, which of some disjoint branches holds it, or -1."""
    steps = np.zeros(tree.n_leaves + 1, dtype=np.intp)
    numbers = np.arange(1, len(branches) + 1)
    steps[tree.starts[branches]] += numbers
    steps[tree.stops[branches]] -= numbers
    return np.cumsum(steps)[tree.starts[: tree.n_leaves]] - 1


def _adopt_strays(tree: FlowTree, labels: Indices) -> Indices:
    """Give each leaf at -1 the cluster that most of its flow goes to, or else the largest."""
    shape = tree.n_leaves, labels.max() + 1
    while True:
        strays, firm = np.flatnonzero(labels < 0), np.flatnonzero(labels >= 0)
        votes = tree.flows[strays] @ sparse.csr_array(
            (tree.sizes[firm], (firm, labels[firm])), shape
        )
        reached = np.diff(votes.indptr) > 0
        if not reached.any():
            return np.where(labels < 0, np.bincount(labels[firm]).argmax(), labels)
        labels[strays[reached]] = votes[reached].argmax(axis=1).ravel()
