"""The graph ensemble: find the neighbours once, then grow each partition along them."""

from threading import Lock
from typing import Any

import numpy as np

from eacc._core.inputs.dataset import Dataset
from eacc._core.parallel import progress_bar
from eacc._core.types import Array, Features, Floats, Seed
from eacc._ensemble.draws import check_k_range, default_k_range, draw_partitions
from eacc._ensemble.ensemble import Ensemble, invert, order_by_place, require_partitions
from eacc._ensemble.graph.links import N_NEIGHBORS, PointGraph, link_points
from eacc._ensemble.graph.partitions import GraphPartitioner
from eacc._ensemble.graph.sweeps import count_kept
from eacc._ensemble.overlap import order_by_overlap
from eacc._ensemble.packing import pack
from eacc._neighbors import Neighbors

_N_TRIALS = 8  # partitions that are grown only to find an order of the points


def ordered_partitioner(
    links: PointGraph, weights: Floats | None, n_jobs: int | None
) -> GraphPartitioner:
    """Renumber the points so that those of one cluster are close together in memory."""
    return _partitioner(links, weights, _ranks(links.neighbors, n_jobs))


def _ranks(neighbors: Neighbors, n_jobs: int | None) -> Array:
    n_points = len(neighbors.indices)
    draws = draw_partitions(_N_TRIALS, default_k_range(n_points, n_points), 0)
    trials = GraphPartitioner(neighbors).map(lambda _, labels: labels.T, *draws, n_jobs)
    return invert(order_by_overlap(np.vstack(trials)))


def count_edge_votes(
    graph: Neighbors,
    weights: Array,
    n_partitions: int,
    n_batches: int,
    *,
    random_state: Seed,
    n_jobs: int | None,
    verbose: bool = False,
) -> list[tuple[Array, int]]:
    """For each batch of partitions, how many keep each edge of the graph, and out of how many.

    The partitions are of the default fineness, grow along each point's first `N_NEIGHBORS` edges,
    and are not kept. They start at points drawn about in proportion to the ``weights``.
    """
    n_points = len(graph.indices)
    require_partitions(n_partitions, n_points)  # EAC's limit, though less is stored
    near = Neighbors(*(np.ascontiguousarray(array[:, :N_NEIGHBORS]) for array in graph))
    ranks = _ranks(near, n_jobs)
    tickets = np.rint(4 * weights / weights.mean()).astype(np.intp).clip(1)  # quicker to draw
    partitioner = GraphPartitioner(near, None, np.arange(n_points).repeat(tickets), ranks)
    bounds = np.arange(n_batches + 1) * n_partitions // n_batches
    sizes = np.diff(bounds)
    votes = np.zeros((n_batches, *graph.indices.shape), np.min_scalar_type(sizes.max()))
    lock = Lock()

    def count(first: int, labels: Array) -> None:
        labels, columns = labels[ranks], (bounds - first).clip(0, labels.shape[1])
        for batch in np.flatnonzero(np.diff(columns)):
            kept = count_kept(labels, columns[batch], columns[batch + 1], graph.indices)
            with lock:
                votes[batch] += kept

    draws = draw_partitions(n_partitions, default_k_range(n_points, n_points), random_state)
    with progress_bar("Partitions", n_partitions, verbose) as bar:
        partitioner.map(count, *draws, n_jobs, bar)
    return list(zip(votes, sizes.tolist(), strict=True))


def graph_ensemble(
    partitioner: GraphPartitioner,
    n_partitions: int,
    k_range: Any,
    *,
    n_jobs: int | None,
    random_state: Seed,
    verbose: bool,
) -> Ensemble:
    """Grow ``n_partitions`` partitions. Identical rows always share a cluster."""
    n_rows = len(partitioner.places)
    require_partitions(n_partitions, partitioner.n_points)
    default = default_k_range(n_rows, partitioner.n_points)
    k_range = default if k_range is None else check_k_range(k_range, n_rows)
    seeds, ks = draw_partitions(n_partitions, k_range, random_state)
    order, places = order_by_place(partitioner.places)

    def pack_each(_: int, labels: Array) -> list[Array]:
        return [pack(partition, places) for partition in np.ascontiguousarray(labels.T)]

    with progress_bar("Partitions", n_partitions, verbose) as bar:
        batches = partitioner.map(pack_each, seeds, ks, n_jobs, bar)
    return Ensemble([packed for batch in batches for packed in batch], order)


def one_graph_partition(X: Features, weights: Floats | None, seed: int, k: int) -> Array:
    links = link_points(Dataset(X), n_jobs=1)
    return _partitioner(links, weights).grow(seed, k)[0][links.point_of_row]


def _partitioner(
    links: PointGraph, weights: Floats | None, rank: Array | None = None
) -> GraphPartitioner:
    of_row = links.point_of_row
    of_points = None if weights is None else np.bincount(of_row, weights).astype(np.float64)
    return GraphPartitioner(links.neighbors, of_points, of_row, rank, links.has_hubs)
