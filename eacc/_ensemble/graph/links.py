"""The neighbour graph that partitions grow on: of rows in memory, in chunks, or of landmarks."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from eacc._core.inputs.chunks import Chunks, open_chunks
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.labels import first_rows
from eacc._core.structures.union_find import components
from eacc._core.types import Array, Features, Indices, Seed
from eacc._neighbors import Neighbors, chunked_graph, neighbor_graph, read_chunk, take_points
from eacc._neighbors.landmarks import draw_rows, find_landmarks

N_NEIGHBORS = 15
COVERAGE = 0.95  # of the true neighbours; more takes up to twice as long, for the same consensus
N_LANDMARKS = 50_000
_FEW_FEATURES = 50  # with no more there are no hubs, and plain lengths follow shapes better


class PointGraph(NamedTuple):
    """A graph of points, the point that stands for each row, and a reader of some rows' points."""

    neighbors: Neighbors
    point_of_row: Indices
    fetch: Callable[[Indices], Features]
    n_features: int

    @property
    def has_hubs(self) -> bool:
        return self.n_features > _FEW_FEATURES


def link_points(data: Dataset, n_jobs: int | None, verbose: bool = False) -> PointGraph:
    """The graph of the distinct rows."""
    if data.n_points == 1:
        graph = Neighbors(np.empty((1, 0), np.int32), np.empty((1, 0), np.float32))
    else:
        k = min(N_NEIGHBORS, data.n_points - 1)
        graph = neighbor_graph(
            data.X, k, coverage=COVERAGE, distinct=data.first_row, n_jobs=n_jobs, verbose=verbose
        )
    return PointGraph(graph, data.point_of_row, data.take, data.X.shape[1])


def link_chunks(data: Dataset, metric: str, n_jobs: int | None, verbose: bool) -> PointGraph:
    """The same for rows that stay in a Dask array or a memory map."""

    def link(rows: Chunks) -> Neighbors:
        return chunked_graph(rows, min(N_NEIGHBORS, len(rows) - 1), metric=metric, n_jobs=n_jobs)

    chunks = data.chunks(n_jobs, verbose)
    indices, lengths = link(chunks)
    rows, columns = np.nonzero(lengths == 0)
    points = components(len(chunks), np.column_stack([rows, indices[rows, columns]]))
    first = first_rows(points)
    if 1 < len(first) <= len(chunks) // 2:  # copies have crowded the other neighbours out
        graph = link(open_chunks(data.X[first], n_jobs, verbose))
    else:
        graph = Neighbors(points.astype(np.int32)[indices[first]], lengths[first])
    return PointGraph(graph, points, partial(take_points, chunks, metric), chunks.shape[1])


def link_landmarks(
    data: Dataset, metric: str, *, random_state: Seed, n_jobs: int | None, verbose: bool
) -> PointGraph:
    """The graph of landmarks, each of which stands for the rows that are nearest to it."""
    chunks, weights = data.chunks(n_jobs, verbose), data.sample_weight
    metric = metric if data.chunked else "euclidean"  # rows in memory are points already
    seed = check_random_state(random_state).randint(2**31 - 1)
    rows = draw_rows(len(chunks), N_LANDMARKS, seed, weights)
    embed, sample = partial(_embed, metric=metric), take_points(chunks, metric, rows)
    search, _, of_row, _ = find_landmarks(chunks, embed, rows, sample, weights, n_jobs)
    links = link_points(Dataset(search.points), n_jobs, verbose)

    def fetch(rows: Indices) -> Array:
        return search.points[of_row[rows]]

    return links._replace(point_of_row=of_row, fetch=fetch)


def _embed(block: Array, first_row: int, metric: str) -> tuple[Array, Array]:
    return read_chunk(block, first_row, metric), np.empty(0)
