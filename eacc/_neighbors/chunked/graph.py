"""Planning the search from a sample, and gathering the graph."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from eacc._core.inputs.chunks import Chunks, LocalChunks
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.types import Array, Features, Indices
from eacc._neighbors.chunked import local
from eacc._neighbors.chunked.steps import Found, Plan, Reader, search_chunk, take_points
from eacc._neighbors.lists import EMPTY, Lists
from eacc._neighbors.nearest import NearestRows, Neighbors
from eacc._neighbors.points import DensePoints, as_points
from eacc._neighbors.quantized.cells import SAMPLE_PER_CELL, IndexCells, nearest_cells
from eacc._neighbors.quantized.codes import Codes, Frame, spread
from eacc._neighbors.quantized.search import (
    CHECKED_POINTS,
    COVERAGE,
    count_cells,
    find_exactly,
    true_pairs,
)

_GROUP_BYTES = 2**25  # of a group's own rows; those that visit it add a few times as much
_QUERY_VALUES = 2**20  # of the rows that are searched for exactly in one pass
_STRETCH_VALUES = 2**24
_RANKING = 0.96  # of the true neighbours, which codes must rank among the first k to travel alone


def chunked_graph(chunks: Chunks, k: int, *, metric: str, n_jobs: int | None = None) -> Neighbors:
    """An approximate `neighbor_graph` of unchecked rows, which are never all in one process.

    It is the same for a memory map and a Dask array, whatever the chunks and the workers. It
    may miss up to 6% of the neighbours, and the lengths may be estimates.
    """
    n_rows, n_columns = chunks.shape
    if not 0 < k < n_rows:
        raise ValueError(f"Each of {n_rows} rows cannot have {k} neighbours.")
    search = _Passes(chunks, k, metric, n_jobs)
    plan, lists = search.plan(), Lists(n_rows, k, own=True)
    if plan:
        for found in _scan(chunks, plan):
            lists.add(*found)

    short, step = np.flatnonzero(lists.points[:, -1] == EMPTY), _QUERY_VALUES // n_columns + 1
    for start in range(0, len(short), step):
        rows = short[start : start + step]
        nearest = search.nearest(search.take(rows), k + 1)[0]
        lists.points[rows], lists.lengths[rows] = EMPTY, np.inf  # drop any estimates
        lists.add(rows, nearest.points, nearest.lengths)
    return Neighbors.of(lists.points, lists.lengths, search.reader.exponent)


def nearest_in_chunks(chunks: Chunks, metric: str, points: Features, n_jobs: int | None) -> Indices:
    """The position of the nearest row to each point, from one stretch of rows at a time."""
    points = points.toarray() if sparse.issparse(points) else points
    nearest, least = np.zeros(len(points), dtype=np.intp), np.full(len(points), np.inf)
    step, scale = 1 + _STRETCH_VALUES // chunks.shape[1], None
    for start in range(0, len(chunks), step):
        rows = take_points(chunks, metric, np.arange(start, min(start + step, len(chunks))))
        scale = scale or np.ldexp(1.0, min(unit_exponent(rows), 1000))
        found = NearestRows(rows).find(points, n_jobs)
        lengths = np.square(scale * rows[found] - scale * points).sum(axis=1)
        nearest[lengths < least] = start + found[lengths < least]
        least = np.minimum(least, lengths)
    return nearest


def _scan(chunks: Any, plan: Plan) -> Iterable[Found]:
    if isinstance(chunks, LocalChunks):
        return local.scan(chunks, plan)
    from eacc._neighbors.chunked import cluster  # Dask is optional

    return cluster.scan(chunks, plan)


class _Passes:
    """The passes over the chunks that come before and after the scan."""

    def __init__(self, chunks: Chunks, k: int, metric: str, n_jobs: int | None) -> None:
        n = len(chunks)
        self._chunks, self._n, self._k, self._metric, self._n_jobs = chunks, n, k, metric, n_jobs
        sample = self.take(spread(n, min(SAMPLE_PER_CELL * count_cells(n, k), n // 8 + 1)))
        points = as_points(sample)
        assert isinstance(points, DensePoints)
        self.reader = Reader(metric, points.exponent, Frame.around(points))
        self._sample = self.reader.codes(sample)
        self._queries = sample[spread(len(sample), CHECKED_POINTS, seed=1)]

    def take(self, rows: Indices) -> Array:
        return take_points(self._chunks, self._metric, rows)

    def nearest(self, queries: Array, k: int) -> tuple[Lists, Codes]:
        """Exactly the ``k`` nearest rows to some embedded ones, and their codes in order of row."""
        lists = Lists(len(queries), k)
        in_sample = find_exactly(self.reader.codes(queries), self._sample, k, self._n_jobs)
        arguments = self.reader, queries, k, in_sample.lengths[:, -1]
        blocks = self._chunks.map("Exact search", search_chunk, *arguments)
        for found, _ in blocks:
            lists.add(*found)
        wanted = np.unique(lists.points)
        tables = [
            table[np.isin(np.unique(found.points)[: len(table)], wanted)] for found, table in blocks
        ]
        return lists, Codes(np.concatenate(tables))

    def plan(self) -> Plan | None:
        """Train the cells and check them on some rows. None if only an exact search will do."""
        if len(self._queries) < CHECKED_POINTS:
            return None
        k, n_jobs = self._k, self._n_jobs
        cells = IndexCells(self._sample, count_cells(self._n, k), n_jobs)
        truth, codes = self.nearest(self._queries, 2 * k + 1)
        # A query's nearest row is itself or a copy, and so stands for it.
        ends = true_pairs(truth.points[:, 0], truth.points)[1]
        ends = ends.reshape(2, CHECKED_POINTS, -1)
        n_probes = cells.probes_needed(codes, ends[:, :, :k].reshape(2, -1), COVERAGE, n_jobs)
        if not n_probes:
            return None
        ranked = nearest_cells(codes.take(ends[0, :, 0]), codes, k + 1, n_jobs).points
        measured = (ends[1, :, :k, None] == ranked[:, None]).any(axis=2).mean() < _RANKING
        row_bytes = self._queries[0].nbytes if measured else codes.table.shape[1]
        n_groups = max(8, self._n * (row_bytes + 12 * k) // _GROUP_BYTES)
        return Plan(self.reader, k, cells.codes, n_probes, self._group(cells, n_groups), measured)

    def _group(self, cells: IndexCells, n_groups: int) -> Array:
        """Cut the cells into groups of equal size, keeping near ones together."""
        regions = IndexCells(cells.codes, n_groups, 1)
        regions_of_cells = nearest_cells(cells.codes, regions.codes, 1, 1).points[:, 0]
        order = np.argsort(regions_of_cells, kind="stable")
        homes = nearest_cells(self._sample, cells.codes, 1, self._n_jobs).points[:, 0]
        sizes = np.bincount(homes, minlength=len(cells))[order]
        groups = np.empty(len(cells), dtype=np.int32)
        groups[order] = (sizes.cumsum() - sizes) * n_groups // (len(homes) + 1)
        return groups
