"""Sites from features. Every metric becomes the Euclidean one, on suitable points."""

import numpy as np

from cnbc._graph import Graph
from cnbc._magnitude import rescale
from cnbc._sites import Sites
from eacc._core.memory import require_memory
from eacc._core.structures.sort import distinct_rows
from eacc._core.types import Floats, Indices
from eacc._neighbors import find_balls
from eacc._neighbors.balls import TOLERANCE
from eacc._neighbors.tree import Tree, spatial_order


def embed(X: Floats, metric: str) -> Floats:
    """Points whose Euclidean distances are in the same order as the metric's."""
    if metric == "cosine":
        return _directions(X)
    if metric == "haversine":
        return _on_the_sphere(X)
    return X


def feature_sites(points: Floats, k: int, index: str, seed_order: str, n_jobs: int | None) -> Sites:
    """Collapse identical points, and find the neighbourhoods of the rest."""
    rank_of_row, first_rows = distinct_rows(points)
    require_memory(
        len(first_rows) * (20 * points.shape[1] + 100),
        "Indexing the rows",
        "Use fewer features, or cluster a sample.",
    )
    tree = Tree(rescale(points.take(first_rows, axis=0), _largest(points)))
    by_rank = np.empty_like(tree.order)
    by_rank[tree.order] = np.arange(len(by_rank))
    of_row = by_rank[rank_of_row]
    weights = np.bincount(of_row).astype(np.int32)
    offsets, members = find_balls(tree, weights, tree.points, k, index, n_jobs)
    graph = Graph(offsets, members, weights, tree.order, tree.points)
    return Sites(graph, of_row, by_rank, first_rows[tree.order], tree, seed_order)


def covering_rows(sites: Sites, fitted: Floats, new: Floats, n_jobs: int | None) -> Indices:
    """The fitted row nearest to each new point, or -1 if the point is outside that row's radius."""
    assert isinstance(sites.beyond, Tree)
    with np.errstate(over="ignore"):
        queries = rescale(new.copy(), _largest(fitted))
    rows = np.full(len(new), -1)
    # No radius exceeds the diagonal of the sites' box, and from much farther they would all tie.
    low, high = sites.beyond.box
    margin = 2 * np.linalg.norm(high - low)
    near = np.flatnonzero(((queries >= low - margin) & (queries <= high + margin)).all(axis=1))
    if len(near):
        near = near[spatial_order(queries[near])]
        queries, ones = queries[near], np.ones(len(sites), dtype=np.int32)
        balls = find_balls(sites.beyond, ones, queries, 0, "packed", n_jobs)
        nearest, lengths = sites.graph.nearest(queries, *balls)
        inside = lengths <= sites.graph.radii(nearest) * TOLERANCE
        rows[near[inside]] = sites.first_row[nearest[inside]]
    return rows


def _largest(points: Floats) -> float:
    return max(points.max(), -points.min())


def _directions(X: Floats) -> Floats:
    """Rows of length 1. Dividing by the largest entry first makes exact multiples identical."""
    largest = np.abs(X).max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError(
            f'Row {np.argmin(largest)} is all zeros, so it has no direction for metric="cosine". '
            "Drop such rows."
        )
    rows = X / largest
    return rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True))


def _on_the_sphere(X: Floats) -> Floats:
    expected = 'metric="haversine" needs two columns, latitude and longitude, in radians'
    if X.shape[1] != 2:
        raise ValueError(f"{expected}; got {X.shape[1]}.")
    outside = np.abs(X) > np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)  # float32 rounds π up
    if outside.any():
        row = np.argmax(outside.any(axis=1))
        raise ValueError(
            f"{expected}, but row {row} is {tuple(X[row].tolist())}. "
            "Convert degrees with np.radians."
        )
    latitude, longitude = X.T
    ring = np.cos(latitude)
    return np.column_stack([np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)])
