"""The first guess, and the clusterings that answers choose among. No answer changes them.

docs/auto.md gives the method as a whole.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.labels import first_rows
from eacc._core.types import Array, Features, Floats, Indices, Mask
from eacc._evidence.graph import Graph
from eacc._granularity import settings
from eacc._granularity.allowed import nearest_allowed, spaced_counts
from eacc._granularity.compact import NullComparison
from eacc._granularity.far_groups import far_groups
from eacc._granularity.isolated import Isolated, isolated_branches, label_leaves
from eacc._granularity.tree import FlowTree, build_tree
from eacc._hierarchy import Positions


class Levels:
    """A tree of the nodes, and ``guess``: the cluster of each row that the data alone suggest.

    ``n_guessed`` is the number to go with it. It is higher if the tree has too few levels.
    """

    def __init__(
        self,
        tree: FlowTree,
        node_of_row: Indices,
        present: Mask,
        positions: Features | None,
        position_of_row: Indices,
        counts: Array,
    ) -> None:
        self._counts = counts  # of the rows at each position
        self.tree, self.node_of_row, self.present = tree, node_of_row, present
        self._positions, self._position_of_row = positions, position_of_row
        groups = self._far_groups()
        self.is_isolated = groups is not None  # whether the guess shows clear borders
        if groups is None:
            self.n_guessed, of_node = self._guess()
            self.guess = of_node[node_of_row]
        else:
            self.n_guessed, self.guess = int(groups.max()) + 1, groups

    def level(self, n_clusters: int, rows: Indices | slice = slice(None)) -> Indices:
        """The clusters of some rows: those guessed, if they are as many, or else the tree's."""
        if n_clusters == self.n_guessed:
            return self.guess[rows]
        return self.tree.cut(n_clusters, self.node_of_row[rows])

    def coarser_counts(self) -> list[int]:
        """Some numbers from 2 up to the one guessed."""
        return spaced_counts(range(2, self.n_guessed + 1), settings.STEP**2)

    def coarsen(self, n_clusters: int) -> None:
        """Guess this number instead."""
        if n_clusters < self.n_guessed:
            self.guess, self.n_guessed, self.is_isolated = self.level(n_clusters), n_clusters, False

    def central_rows(self, labels: Indices, allowed: Mask | None = None) -> Indices:
        """The allowed row of each cluster that has the most neighbours."""
        rows = self._by_degree if allowed is None else self._by_degree[allowed[self._by_degree]]
        return rows[np.unique(labels[rows], return_index=True)[1]]

    @cached_property
    def _by_degree(self) -> Indices:
        return np.argsort(-np.diff(self.tree.flows.indptr)[self.node_of_row], kind="stable")

    def best_count(self, allowed: range) -> int:
        """The number guessed, if it is allowed. Else the most compact level, or the nearest."""
        if self.n_guessed not in allowed and (null := self._null):
            count = null.best_count(allowed)
            if null.gap_evidence(count) > settings.BAR:
                return count
        return nearest_allowed(allowed, self.n_guessed)

    @cached_property
    def _null(self) -> NullComparison | None:
        if self._positions is None:
            return None
        places = np.flatnonzero(self._counts)
        return NullComparison.of(self._positions, places, self._counts[places])

    def _guess(self) -> tuple[int, Indices]:
        """The isolated branches or the most compact level, if together they beat the null."""
        tree, found = self.tree, None
        for finer in isolated_branches(self.tree):
            if not self._beats_chance(finer, with_gap=found is None):
                break
            found = finer
        leaves = tree.sizes[: tree.n_leaves]
        if found is None:
            # A few values are all neighbours, and show no contrast. Repeats make clusters of them.
            few = len(leaves) <= settings.TYPICAL_SIZES[0]
            few = few and float(np.median(leaves)) >= settings.LEAST_SIZE
            return (len(leaves), np.arange(len(leaves))) if few else (1, tree.cut(1))

        count = self._compact_count(found)
        if count is not None:
            return count, tree.cut(count)
        self.is_isolated = found.contrast > settings.CLEAR_CONTRAST / 2
        return len(found.branches), label_leaves(tree, found.branches)

    def _compact_count(self, found: Isolated) -> int | None:
        """The number of compact clusters, if they say more than the isolated branches."""
        sizes, n_found = self.tree.sizes, len(found.branches)
        outliers = sizes[found.branches].max(initial=0) > settings.NEARLY_ALL * sizes[-1]
        clear = found.contrast >= settings.CLEAR_CONTRAST
        is_shape = self._positions is None or self._positions.shape[1] <= 3
        if (clear and is_shape and not outliers) or not (null := self._null):
            return None
        count = null.best_count()
        evidence = null.gap_evidence(count)
        if outliers:  # which leave it open whether the rest has clusters
            return count if count > n_found and evidence > settings.BAR else None
        faint = found.contrast < settings.CONTRAST_PER_GAP * null.gap(count)
        faint |= not is_shape and null.contrast_evidence(found) < settings.BAR < evidence
        if not clear and (faint or null.is_line):
            return count
        # Classes that touch lie within the branches, and are coarser than the most compact level.
        finer = not is_shape and evidence > 2 * settings.BAR and count > 1.75 * n_found
        return round(np.sqrt(count * n_found)) if finer else None

    def _beats_chance(self, found: Isolated, with_gap: bool) -> bool:
        if found.contrast >= settings.CLEAR_CONTRAST:
            return True
        if (null := self._null) is None:
            return found.contrast > settings.USUAL_CONTRAST

        def evidence() -> float:
            gap = null.gap_evidence(null.best_count()) if with_gap else 0
            return gap + null.contrast_evidence(found)

        if settings.BAR < evidence() < 2 * settings.BAR:  # which one unlucky draw can give
            null.draw(settings.MOST_NULLS)
        return evidence() > settings.BAR

    def _far_groups(self) -> Indices | None:
        """The small far group of each row, unless these groups form clusters in their turn."""
        if self._positions is None:
            return None
        places = np.flatnonzero(self._counts)
        points = Dataset(self._positions[places])
        groups = far_groups(points.X[points.first_row])
        if groups is None:
            return None
        leaders = points.first_row[first_rows(groups)]
        null = NullComparison.of(points.X, leaders, np.ones(len(leaders)))
        if null and null.gap_evidence(null.best_count()) > 2 * settings.BAR:
            return None
        of_position = np.zeros(self._positions.shape[0], dtype=np.intp)
        of_position[places] = groups[points.point_of_row]
        return of_position[self._position_of_row]


def find_levels(
    affinity: Graph | sparse.csr_array,
    node_of_row: Indices,
    weights: Floats | None,
    positions: Features | None,
    position_of_row: Indices | None,
    repeats: Array | None = None,
) -> Levels:
    """Prepare from a symmetric co-association between nodes, in any unit, and the rows' weights.

    Row ``i`` lies at ``positions[position_of_row[i]]``, or with None at ``positions[i]``. The time
    is linear in the entries of ``affinity``, and the memory linear in the rows. If nodes are
    positions and a sample of the rows, ``repeats`` says how often each was drawn.
    """
    if not isinstance(affinity, Graph):
        affinity = Graph.of(affinity.astype(np.float64, copy=False))
    if position_of_row is None:
        position_of_row = np.arange(len(node_of_row))
    present = np.ones(len(node_of_row), dtype=bool) if weights is None else weights > 0
    sizes, places = (
        _node_sizes(np.bincount(node_of_row, present) if repeats is None else repeats),
        None,
    )
    if positions is not None:
        of_node = np.arange(len(sizes))
        of_node[node_of_row] = position_of_row
        places = Positions(positions, of_node)
    tree = build_tree(affinity, sizes, places)
    counts = np.bincount(position_of_row, present) if repeats is None else repeats
    return Levels(tree, node_of_row, present, positions, position_of_row, counts)


def _node_sizes(repeats: Array) -> Floats:
    """The rows of each node. Repeating all the data is no evidence, unless the nodes are few."""
    present = repeats[repeats > 0]
    return np.ceil(repeats / np.clip(len(present) / settings.ENOUGH_NODES, 1, np.median(present)))
