"""All that is learned before any answer: views, their neighbour graphs, and votes on the edges.

The distinct rows are *points*, and those of positive weight are the *nodes* of the graphs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from eacc._core.inputs.dataset import Dataset
from eacc._core.parallel import map_blocks, progress_bar
from eacc._core.types import Array, Indices
from eacc._ensemble.draws import default_k_range, draw_partitions
from eacc._ensemble.graph.partitions import GraphPartitioner, across_gaps
from eacc._granularity import Levels, find_levels
from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide
from eacc._guided.features.views import View, Views, embed
from eacc._guided.model.cells import Cells
from eacc._guided.model.edge_votes import count_kept
from eacc._guided.model.mixture import sphere
from eacc._neighbors import NearestRows, Neighbors, neighbor_graph

_LIGHTEST = 1e-6  # of the heaviest row, so that products of weights stay in single precision
_NODES_PER_BLOCK = 2_000_000  # summed over partitions; Ctrl-C waits for a block
# With more points, members cost more memory than they are worth: there are fewer, all in the main
# view, and they make their cells one at a time.
_MANY_POINTS, _FEW_MEMBERS = 300_000, 4
_TRACE = 1e-3  # of the votes, for an edge that got none, so that no node is left without a link


@dataclass(frozen=True, eq=False)
class Member:
    """For each edge of one view's graph, how many of a batch of partitions keep it whole."""

    view: View
    votes: Array
    n_partitions: int


class Ensemble:
    """The members, and the points in every view that has been needed so far."""

    def __init__(
        self, rows: Dataset, n_partitions: int, seed: int, n_jobs: int | None, verbose: bool
    ) -> None:
        self.rows, self.n_jobs = rows, n_jobs
        self.row_weights = _around_one(rows.sample_weight, len(rows.point_of_row))
        self.weights = np.bincount(rows.point_of_row, self.row_weights).astype(np.float32)
        self.nodes = np.flatnonzero(self.weights)
        self.views = Views(rows.X if self.row_weights.all() else rows.X[self.row_weights > 0])
        self._points: dict[View, Table] = {}
        self._smoothed: dict[View, Table] = {}
        self._walks: dict[View, sparse.csr_array] = {}
        self._cells: dict[int, list[Cells]] = {}

        of_members = [self.views.named[name] for name in settings.MEMBERS[:n_partitions]]
        self.main_view = of_members[0]
        if len(self.nodes) > _MANY_POINTS:
            of_members = [self.main_view] * min(n_partitions, _FEW_MEMBERS)
        distinct = list(dict.fromkeys(of_members))
        self.graphs = {
            view: self._find_neighbors(self._of_nodes(points), verbose)
            for view, points in zip(distinct, self.points_in(distinct), strict=True)
        }
        self.node_of_point = self._nearest_nodes()
        self.members = self._count_votes(of_members, n_partitions, seed, verbose)

    def points_in(self, views: list[View]) -> list[Table]:
        """The points in each view. Those of the named views are kept."""
        new = [view for view in views if view not in self._points]
        rows, columns = self.rows, self.views.columns
        tables = embed(rows.X, rows.first_row, columns, new, self.n_jobs) if new else []
        found = self._points | dict(zip(new, tables, strict=True))
        self._points = {view: found[view] for view in self.views.named.values() if view in found}
        return [found[view] for view in views]

    def walk(self, view: View) -> sparse.csr_array:
        """The matrix that averages each point with its neighbours in a member's view.

        An edge counts at both ends, so a point that many look to is not drawn off by its own few.
        """
        if view not in self._walks:
            near = self.graphs[view].indices[:, : settings.N_NEAR]
            near = np.column_stack([np.arange(len(near), dtype=near.dtype), near])
            by_rank = 1 / np.arange(2, near.shape[1] + 2, dtype=np.float32)
            edges = _as_matrix(near, np.tile(by_rank, len(near)), len(near))
            nodes = _as_matrix(self.nodes[:, None], self.weights[self.nodes], len(self.weights))
            walk = normalize((edges + edges.T) @ nodes, "l1", copy=False)
            self._walks[view] = walk[self.node_of_point]
        return self._walks[view]

    def smoothed(self, view: View) -> Table:
        """The points of a member's view, each moved towards its nearest neighbours."""
        if view not in self._smoothed:
            walk = self.walk(view)
            points = walk @ (walk @ self._points[view])
            points /= np.linalg.norm(points) / len(points) ** 0.5 or 1
            self._smoothed = {view: view.even_out(points)}
        return self._smoothed[view]

    def sphered(self, labels: Indices) -> Table:
        """The rows, in units in which the clusters that ``labels`` make of them are round."""
        points = sphere(self._points[self.main_view], self.weights, labels[self.rows.first_row])
        return points[self.rows.point_of_row]

    def cells(self, width: int) -> list[Cells]:
        """Each member's cells, which are many enough to make ``width`` clusters."""
        count = count_cells(len(self.nodes), width)
        if count not in self._cells:

            def cut(start: int, _: int) -> Cells:
                return self._make_cells(self.members[start], count)

            n_jobs = 1 if len(self.nodes) > _MANY_POINTS else self.n_jobs
            self._cells = {count: map_blocks(cut, len(self.members), 1, n_jobs)}
        return self._cells[count]

    @cached_property
    def levels(self) -> Levels:
        """What the number of clusters is chosen from: all the votes in the main view."""
        own = [member.votes for member in self.members if member.view is self.main_view]
        votes: Table = np.add.reduce(own, dtype=np.float32)
        edges = _as_matrix(self.graphs[self.main_view].indices, votes, len(self.nodes))
        points, of_row = self._points[self.main_view], self.rows.point_of_row
        nodes, weights = self.node_of_point[of_row], self.rows.sample_weight
        return find_levels(edges.maximum(edges.T), nodes, weights, points, of_row)

    def _of_nodes(self, values: Array) -> Array:
        return values if len(self.nodes) == len(values) else values[self.nodes]

    def _find_neighbors(self, points: Table, verbose: bool) -> Neighbors:
        if len(points) == 1:
            return Neighbors(np.zeros((1, 1), np.int32), np.zeros((1, 1), np.float32))
        k = min(settings.N_NEIGHBORS, len(points) - 1)
        return neighbor_graph(points, k, n_jobs=self.n_jobs, verbose=verbose)

    def _nearest_nodes(self) -> Indices:
        points, weightless = self._points[self.main_view], self.weights == 0
        nodes = np.cumsum(~weightless) - 1
        if weightless.any():
            index = NearestRows(points[self.nodes])
            nodes[weightless] = index.find(points[weightless], self.n_jobs)
        return nodes

    def _count_votes(
        self, views: list[View], n_partitions: int, seed: int, verbose: bool
    ) -> list[Member]:
        """Share the partitions out among the members. None is kept once it has voted."""
        n_nodes, weights = len(self.nodes), self._of_nodes(self.weights).astype(np.float64)
        seeds, ks = draw_partitions(n_partitions, default_k_range(n_nodes, n_nodes), seed)
        partitioners = {
            view: GraphPartitioner(
                (indices[:, : settings.N_NEAR].copy(), lengths[:, : settings.N_NEAR].copy()),
                weights if np.ptp(weights) else None,
            )
            for view, (indices, lengths) in self.graphs.items()
        }
        members = []
        with progress_bar("Partitions", n_partitions, verbose) as bar:
            for number, view in enumerate(views):
                batch, ends = range(number, n_partitions, len(views)), self.graphs[view].indices
                votes = np.zeros(ends.shape, np.min_scalar_type(len(batch)))
                members.append(Member(view, votes, len(batch)))

                def vote(start: int, stop: int, view: View = view, batch: range = batch) -> Array:
                    grown = [partitioners[view].grow(seeds[p], ks[p])[0] for p in batch[start:stop]]
                    return count_kept(np.column_stack(grown), self.graphs[view].indices)

                step = int(np.clip(_NODES_PER_BLOCK // n_nodes, 1, 32))
                for part in map_blocks(vote, len(batch), step, self.n_jobs, bar=bar):
                    votes += part
        return members

    def _make_cells(self, member: Member, count: int) -> Cells:
        points, weights = self._of_nodes(self._points[member.view]), self._of_nodes(self.weights)
        coassociation = self._coassociation(member)
        return Cells(coassociation, member.view, points, weights, self.node_of_point, count)

    def _coassociation(self, member: Member) -> sparse.csr_array:
        ends, lengths = self.graphs[member.view]
        # An outlier joins the nearest cluster of each partition, but is no part of it.
        with np.errstate(over="ignore"):
            reach = np.where(lengths > 0, divide(lengths[:, -1][ends], lengths), 1).clip(_TRACE, 1)
        reach[across_gaps(lengths)] = _TRACE
        strengths = member.votes / np.float32(member.n_partitions) + _TRACE
        edges = _as_matrix(ends, strengths * reach**settings.LONG_EDGE_DECAY / 2, len(ends))
        counts = np.bincount(self.rows.point_of_row, self.row_weights > 0).astype(np.float32)
        twins = sparse.diags_array(1 - 1 / self._of_nodes(counts))
        return edges + edges.T + twins


def count_cells(n_nodes: int, width: int) -> int:
    """Few enough that answers reach most, and enough that most lie within one class."""
    count = min(int(np.clip(n_nodes // 10, *settings.N_CELLS)), n_nodes // 4)
    while count < settings.CELLS_PER_CLUSTER * width:
        count += count // 8 + 1  # in steps, so that a small change of width needs no new cells
    return min(count, n_nodes)


def _around_one(weights: Array | None, n_rows: int) -> Array:
    """Weights whose positive ones have a mean of 1, and are exactly 1 if they are equal."""
    if weights is None:
        return np.ones(n_rows)
    weights = np.where(weights > 0, np.maximum(weights / weights.max(), _LIGHTEST), 0)
    return weights / weights[weights > 0].mean()


def _as_matrix(indices: Array, values: Table, width: int) -> sparse.csr_array:
    kind = np.promote_types(np.int32, np.min_scalar_type(-indices.size - 1))
    starts = np.arange(0, indices.size + 1, indices.shape[1], dtype=kind)
    return sparse.csr_array((values.ravel(), indices.flatten(), starts), (len(indices), width))
