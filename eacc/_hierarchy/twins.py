"""Merging the rows that an ensemble cannot tell apart, or duplicates would take quadratic time."""

import numpy as np

from eacc._core.inputs.labels import first_rows
from eacc._core.types import Floats, Indices
from eacc._evidence.parts import find_parts
from eacc._hierarchy.consensus import Consensus
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules


def merge_twins(forest: Forest, consensus: Consensus, rules: Rules) -> None:
    """Merge identical rows, and then *twins*: the rows of one node and class.

    Nothing is closer to a row than its twins, unless a must-link draws it away or a cannot-link
    lies between them. Where twins share a source, the features decide which of them go together.
    """
    evidence, positions = consensus.evidence, consensus.positions
    point_of_row = consensus.point_of_row
    constraints, nodes = rules.constraints, evidence.node_of_row
    own_votes, votes = evidence.counts.diagonal()[nodes], evidence.n_partitions
    labelled = constraints.classes >= 0
    excepted = labelled & (not rules.soft)
    excepted[constraints.must_link] = True
    shifts = np.where(labelled, -rules.penalty, 0)

    if point_of_row is not None and point_of_row.max() + 1 < len(nodes):
        copies = _with_class(point_of_row, constraints.classes)
        copies[excepted] = copies[constraints.cannot_link] = -1
        _merge_allowed(forest, rules, copies, shifts)
        # An ensemble may have parted identical rows, and their cluster is then no row's twin.
        clusters = forest.cluster_of_row
        excepted[forest.leaders[clusters[nodes != nodes[forest.leaders][clusters]]]] = True

    first, second = nodes[constraints.cannot_link].T
    excepted[constraints.cannot_link[first == second]] = True
    twins = np.where(excepted | (own_votes == 0), -1, _with_class(nodes, constraints.classes))
    twins = twins[forest.leaders][forest.cluster_of_row]
    heights = (votes - own_votes) / votes + shifts
    if positions and constraints.has_sources:
        clashing = np.isin(twins, twins[_repeats(twins, constraints.sources) > 0])
        if len(rows := np.flatnonzero(clashing)):
            sets = rules.barriers.sets(forest.cluster_of_row)
            pairs = positions.join_closest(sets, forest.cluster_of_row, rows, twins[rows])
            forest.merge(pairs, heights[forest.leaders[pairs[:, 0]]])
            twins[rows] = -1
    _merge_allowed(forest, rules, twins, heights)


def _with_class(keys: Indices, classes: Indices) -> Indices:
    return find_parts(keys, classes + 1).of_row


def _merge_allowed(forest: Forest, rules: Rules, keys: Indices, heights: Floats) -> None:
    """Merge the clusters whose leaders have one key: the first of each source, the second, ..."""
    keys, sets = keys[forest.leaders], None
    if rules.constraints.has_sources:
        turns = _repeats(keys, rules.constraints.sources[forest.leaders])
        keys = np.where(keys >= 0, find_parts(keys + 1, turns).of_row, -1)
        sets = rules.barriers.sets(forest.cluster_of_row)
    forest.merge_alike(keys, heights[forest.leaders], sets)


def _repeats(keys: Indices, sources: Indices) -> Indices:
    """How many earlier items have each item's key and source. 0 if either is -1."""
    both = find_parts(keys + 1, sources + 1).of_row
    order = np.argsort(both, kind="stable")
    repeats = np.empty_like(order)
    repeats[order] = np.arange(len(order)) - first_rows(both[order])[both[order]]
    return repeats * ((keys >= 0) & (sources >= 0))
