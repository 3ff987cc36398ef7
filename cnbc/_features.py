"""Sites from features."""

import numpy as np
from scipy import sparse

from cnbc._graph import SiteGraph
from cnbc._sites import Sites
from eacc._core.inputs.dataset import Dataset
from eacc._core.types import Features, Indices
from eacc._neighbors import embed
from eacc._neighbors.balls import TOLERANCE
from eacc._neighbors.points import Points, as_points
from eacc._neighbors.search import arrange, choose_index, find_balls
from eacc._neighbors.tree import Tree

_OUT_OF_REACH = 4  # from the origin; unit rows are at most 2 apart


def to_store(X: Features, metric: str) -> Features:
    """X embedded for the metric, unless that would round it or double its size."""
    return X if _is_raw(X, metric) else embed(X, metric)


def read_points(stored: Features, metric: str, like: Points | None = None) -> Points:
    """The points of what `to_store` returned."""
    return as_points(stored, like, unit=_is_raw(stored, metric))


def set_apart(data: Dataset) -> tuple[Features, Indices]:
    """The rows, with the empty ones among unit rows moved out of reach; and which those are."""
    empty = np.flatnonzero(data.empty if data.has_unit_rows else [])
    if not len(empty):
        return data.X, empty
    moves = np.full(len(empty), _OUT_OF_REACH, data.X.dtype), (empty, np.zeros_like(empty))
    return data.X + sparse.csr_array(moves, shape=data.X.shape), empty


def feature_sites(
    points: Points, apart: Indices, k: int, index: str, seed_order: str, n_jobs: int | None
) -> Sites:
    """Collapse identical points, and find their neighbourhoods. The rows set ``apart`` get none."""
    rank_of_row, first_rows = points.ranks()
    sites, ranks = arrange(points.take(first_rows), index)
    by_rank = np.empty_like(ranks)
    by_rank[ranks] = np.arange(len(ranks))
    of_row = by_rank[rank_of_row]
    weights = np.bincount(of_row).astype(np.int32)
    weights[of_row[apart]] = k + 1  # their site fills its own ball,
    balls = find_balls(choose_index(sites, weights, k, index), weights, sites, k, n_jobs)
    weights[of_row[apart]] = 1  # and then has no neighbour
    graph = SiteGraph(*balls, weights, ranks, sites)
    return Sites(graph, of_row, by_rank, first_rows[ranks], sites, seed_order)


def covering_rows(sites: Sites, new: Points, n_jobs: int | None) -> Indices:
    """The fitted row nearest to each new point, or -1 if the point is outside that row's radius."""
    rows = np.full(len(new), -1)
    # From far beyond every radius, all the sites would tie.
    near = np.flatnonzero(new.lengths_from(sites.index.sites, 0) <= sites.farthest_covered)
    if len(near):
        queries = new.take(near)
        if isinstance(sites.index.sites, Tree):
            queries, order = arrange(queries)
            near = near[order]
        balls = find_balls(sites.index, np.ones(len(sites), dtype=np.int32), queries, 0, n_jobs)
        nearest, lengths = sites.graph.nearest(queries, *balls)
        inside = lengths <= sites.graph.radii(nearest) * TOLERANCE
        rows[near[inside]] = sites.first_row[nearest[inside]]
    return rows


def _is_raw(X: Features, metric: str) -> bool:
    return metric == "cosine" and X.dtype == np.float32 and not sparse.issparse(X)
