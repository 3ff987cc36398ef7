"""All that is learned before any answer: each view's neighbour graph, and votes on its edges."""

from collections import Counter
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from eacc._core.parallel import map_blocks
from eacc._core.types import Array
from eacc._ensemble.graph.ensemble import count_edge_votes
from eacc._ensemble.graph.links import COVERAGE, N_NEIGHBORS
from eacc._ensemble.graph.partitions import across_gaps
from eacc._granularity import Levels, find_levels
from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide, in_blocks
from eacc._guided.features.views import View
from eacc._guided.model.cells import Cells
from eacc._guided.model.mixture import best_separated
from eacc._guided.points import ViewedPoints
from eacc._neighbors import Neighbors, neighbor_graph

_N_WIDE = 6, 4  # members for few and for many wide rows, which have one view and need no more
_N_EDGES = 30  # of each point, on which votes are counted; a partition's clusters are as large
_N_CELLS = 100, 600
_TRACE = 1e-3  # of the votes, for an edge that got none, so that no point is left without a link
# Among many wide points, the far edges with few votes take much of the time and change nothing.
_MANY, _N_KEPT, _FAINT = 10_000, 5, 1 / 8


class Members:
    """The members of the ensemble, each a batch of partitions of one view's graph."""

    def __init__(
        self, points: ViewedPoints, n_partitions: int, seed: int, n_jobs: int | None, verbose: bool
    ) -> None:
        self.points, self.weights, self.n_jobs = points, points.weights, n_jobs
        self.are_all_neighbors = len(points) <= N_NEIGHBORS  # so that only distances tell
        self.main_view, named = points.views.main, points.views.named
        wide = self.main_view.by_direction
        self._many_wide = wide and len(points) > _MANY
        names = ("ranged",) * _N_WIDE[self._many_wide] if wide else settings.MEMBERS
        shares = Counter(named[name] for name in names[:n_partitions])
        self._tables = dict(zip(shares, points.in_views(list(shares), n_jobs), strict=True))
        self.graphs = {view: self._find_neighbors(view, verbose) for view in shares}
        self._votes = [
            (view, votes, count)
            for number, (view, share) in enumerate(shares.items())
            for votes, count in count_edge_votes(
                self.graphs[view],
                self.weights,
                n_partitions * share // shares.total(),
                share,
                random_state=seed + number,
                n_jobs=n_jobs,
                verbose=verbose,
            )
        ]
        self._smoothed: dict[View, Table] = {}
        self._cells: dict[int, list[Cells]] = {}

    def table(self, view: View) -> Table:
        """The points in a view. Those in the views that no answer changes are kept."""
        if view not in self._tables and view is self.points.views.whitened:
            [self._tables[view]] = self.points.in_views([view], self.n_jobs)
        if view in self._tables:
            return self._tables[view]
        return self.points.in_views([view], self.n_jobs)[0]

    @cached_property
    def walk(self) -> sparse.csr_array:
        return self._walk(self.main_view)

    @cached_property
    def dimension(self) -> float:
        """The intrinsic dimension, from how the distance to a neighbour grows with its rank."""
        lengths = self.graphs[self.main_view].lengths[:, :N_NEIGHBORS] + np.float64(1e-30)
        near, far = (lengths.shape[1] + 2) // 3, lengths.shape[1]
        growth = np.log(lengths[:, far - 1] / lengths[:, near - 1]).mean() / 2
        return float(np.log(far / near) / (growth + 1e-9))

    def smoothed(self, view: View) -> Table:
        """The points of a member's view, each moved towards its nearest neighbours."""
        if view not in self._smoothed:
            walk = self.walk if view is self.main_view else self._walk(view)
            table = self._step(walk, self._step(walk, self._tables[view]))
            table /= np.linalg.norm(table) / len(table) ** 0.5 or 1
            self._smoothed[view] = view.even_out(table)
        return self._smoothed[view]

    def cells(self, width: int) -> list[Cells]:
        """Each member's cells, which are many enough to make ``width`` clusters."""
        count = count_cells(len(self.points), width)

        def cut(start: int, _: int) -> Cells:
            view, votes, n_partitions = self._votes[start]
            coassociation = self._coassociation(view, votes / np.float32(n_partitions))
            return Cells(coassociation, view, self._tables[view], self.weights, count)

        if count not in self._cells:
            self._cells = {count: map_blocks(cut, len(self._votes), 1, self.n_jobs)}
        return self._cells[count]

    @cached_property
    def levels(self) -> Levels:
        """What the number of clusters is chosen from: the votes in the main view.

        One strong factor, such as size, can hide all clusters there, and whitening shows them.
        """
        views, levels = self.points.views, self._levels_in(self.main_view)
        if levels.n_guessed == 1 and views.whitened in self.graphs.keys() - {self.main_view}:
            return self._levels_in(views.whitened)
        # Every combination of discrete values looks isolated, so there the plain criterion decides.
        if levels.n_guessed > 2 and not self.main_view.by_direction and views.has_layers:
            table = self._tables[self.main_view]
            levels.coarsen(best_separated(table, self.weights, levels.coarser_counts()))
        return levels

    def _levels_in(self, view: View) -> Levels:
        points, own = self.points, [votes for each, votes, _ in self._votes if each is view]
        edges = _as_matrix(self.graphs[view].indices, np.add.reduce(own, dtype=np.float32))
        affinity, of_row = edges.maximum(edges.T), points.of_row.astype(np.intp, copy=False)
        return find_levels(
            affinity, of_row, points.row_weights, self._tables[view], of_row, points.repeats
        )

    def _find_neighbors(self, view: View, verbose: bool) -> Neighbors:
        if len(self.points) == 1:
            return Neighbors(np.zeros((1, 1), np.int32), np.zeros((1, 1), np.float32))
        k = min(_N_EDGES, len(self.points) - 1)
        return neighbor_graph(
            self._tables[view], k, coverage=COVERAGE, n_jobs=self.n_jobs, verbose=verbose
        )

    def _walk(self, view: View) -> sparse.csr_array:
        """The matrix that averages each point with its neighbours.

        An edge counts at both ends, so a point that many look to is not drawn off by its own few.
        """
        near = self.graphs[view].indices[:, : 0 if self.are_all_neighbors else N_NEIGHBORS]
        near = np.column_stack([np.arange(len(near), dtype=near.dtype), near])
        by_rank = 1 / np.arange(2, near.shape[1] + 2, dtype=np.float32)
        edges = _as_matrix(near, np.tile(by_rank, len(near)))
        return normalize((edges + edges.T) @ sparse.diags_array(self.weights), "l1", copy=False)

    def _step(self, walk: sparse.csr_array, table: Table) -> Table:
        return in_blocks(lambda rows: walk[rows] @ table, table.shape, self.n_jobs)

    def _coassociation(self, view: View, shares: Table) -> sparse.csr_array:
        if self.are_all_neighbors:
            return self.walk
        ends, lengths = self.graphs[view]
        # An outlier joins the nearest cluster of each partition, but is no part of it.
        with np.errstate(over="ignore"):
            reach = np.where(lengths > 0, divide(lengths[:, -1][ends], lengths), 1).clip(_TRACE, 1)
        reach[across_gaps(lengths)] = _TRACE
        edges = _as_matrix(ends, (shares + _TRACE) * reach**2 / 2)
        if self._many_wide:
            edges.data[((shares < _FAINT) & (np.arange(ends.shape[1]) >= _N_KEPT)).ravel()] = 0
            edges.eliminate_zeros()
        twins = sparse.diags_array(1 - 1 / self.points.repeats.astype(np.float32))
        return edges + edges.T + twins


def count_cells(n_points: int, width: int) -> int:
    """Few enough that answers reach most, and enough that most lie within one class."""
    if n_points <= N_NEIGHBORS:
        return n_points
    count = min(int(np.clip(n_points // 10, *_N_CELLS)), n_points // 4)
    while count < 2 * width + min(2 * width, 400):  # merging takes their square
        count += count // 8 + 1  # in steps, so that a small change of width needs no new cells
    return min(count, n_points)


def _as_matrix(ends: Array, values: Table) -> sparse.csr_array:
    starts = np.arange(0, ends.size + 1, ends.shape[1], dtype=np.int32)
    return sparse.csr_array((values.ravel(), ends.flatten(), starts), (len(ends), len(ends)))
