"""Clusters of any shape: branches that are far easier to cut off than to split."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eacc._core.types import Floats, Indices
from eacc._granularity import settings
from eacc._granularity.branches import best_branches, least_up
from eacc._granularity.tree import FlowTree


class Isolated(NamedTuple):
    """Disjoint branches, of which the new ones are parts of one that was split."""

    branches: Indices
    contrast: float  # of the new ones: the root mean square over the rows that were split
    mean_size: float  # likewise


def isolated_branches(tree: FlowTree) -> Iterator[Isolated]:
    """The best disjoint branches, and then finer ones for as long as one holds nearly all rows.

    Such a branch has only lost some outlying clumps, so it is split as the root was.
    """
    sizes, n_rows = tree.sizes, tree.sizes[-1]
    contrasts = _contrasts(tree)
    information = np.log(2 * n_rows / np.maximum(sizes, 1))
    worth = -np.expm1(-settings.SATURATION * contrasts) * information**settings.DETAIL
    many, power = settings.COST_GROWTH
    scores = sizes * worth - settings.COST * np.sqrt(n_rows) * max(n_rows / many, 1) ** power
    # A branch with no flow out of it is a cluster, however small beside the rest.
    scores = np.maximum(scores, settings.TRACE * worth * (tree.cuts < settings.TRACE))

    chosen = np.array([len(sizes) - 1])
    while (largest := sizes[chosen].max(initial=0)) > settings.NEARLY_ALL * n_rows:
        finer = best_branches(tree.children, np.where(sizes < largest, scores, 0))
        parts, chosen = np.setdiff1d(finer, chosen), finer
        contrast = np.sqrt(sizes[parts] @ contrasts[parts] ** 2 / largest)
        yield Isolated(chosen, contrast, largest / max(len(parts), 1))


def label_leaves(tree: FlowTree, branches: Indices) -> Indices:
    """The cluster of each leaf, if these disjoint branches are the clusters."""
    return _adopt_strays(tree, _number_leaves(tree, branches))


def _contrasts(tree: FlowTree) -> Floats:
    """How much more isolated than a typical small branch each one is, or 0 if it is no cluster."""
    branches = np.flatnonzero((tree.sizes >= settings.LEAST_SIZE) & (tree.sizes < tree.sizes[-1]))
    sizes, isolation = tree.sizes[branches], _isolation(tree, branches)
    # The isolation that chance gives depends on the dimension, so the data must set the bar.
    typical = isolation[sizes == sizes.clip(*settings.TYPICAL_SIZES)]
    bar = np.median(typical).clip(*settings.TYPICAL_RANGE) if len(typical) else 0
    contrasts = np.zeros(len(tree.sizes))
    contrasts[branches] = isolation - bar
    return contrasts


def _isolation(tree: FlowTree, branches: Indices) -> Floats:
    """The log of the conductance of the easiest split within a branch, over that of its cut."""
    first, second = tree.sizes[tree.children].T
    with np.errstate(divide="ignore"):  # a branch of no weight makes no split
        splits = (tree.bridges + settings.TRACE) * (1 / first + 1 / second)
    splits[first + second < settings.LEAST_SIZE] = 1
    inner = least_up(tree.children, np.append(np.ones(tree.n_leaves), splits))[branches]
    sizes = tree.sizes[branches]
    outer = (tree.cuts[branches] + settings.TRACE) * (1 / sizes + 1 / (tree.sizes[-1] - sizes))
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
