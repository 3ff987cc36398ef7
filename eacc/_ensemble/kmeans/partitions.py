"""The paper's ensemble: Lloyd's k-means from random rows, with a random number of clusters."""

import threading
from typing import Any

import numpy as np

from eacc._core.arrays import realigned
from eacc._core.memory import require_memory
from eacc._core.parallel import count_threads, map_blocks, progress_bar
from eacc._core.types import Array, Floats, Indices, Seed
from eacc._ensemble.draws import check_k_range, default_k_range, draw_partitions
from eacc._ensemble.ensemble import Ensemble, order_by_place, require_partitions
from eacc._ensemble.jobs import dask_client, run_on_workers
from eacc._ensemble.kmeans.boxes import BoxLloyd
from eacc._ensemble.kmeans.leaves import Leaves, distinct_rows, make_leaves
from eacc._ensemble.kmeans.lloyd import Lloyd
from eacc._ensemble.kmeans.slack import SlackLloyd
from eacc._ensemble.packing import pack

_MANY_ROWS = 16_000  # with fewer, boxes hardly ever pay beyond three features
_FEW_NEAR = 0.09  # where the two kernels were measured to break even


def kmeans_ensemble(
    X: Floats,
    n_partitions: int,
    k_range: Any,
    weights: Floats | None = None,
    *,
    n_jobs: int | None,
    random_state: Seed,
    verbose: bool,
) -> Ensemble:
    """Run k-means ``n_partitions`` times. Identical rows always share a cluster."""
    if k_range is not None:
        k_range = check_k_range(k_range, len(X))
    require_partitions(n_partitions, len(X) / 2, scratch=32 * X.size + 64 * len(X))
    rows, numbers = distinct_rows(X)
    seeds, ks = draw_partitions(
        n_partitions, k_range or default_k_range(len(X), len(rows)), random_state
    )
    ks = np.minimum(ks, len(rows))
    max_k = int(ks.max())
    kernel, leaves = _choose_kernel(rows, numbers, max_k, weights)
    del rows, numbers
    order, places = order_by_place(leaves.places)
    n_threads = min(count_threads(n_jobs), n_partitions)

    with progress_bar("Partitions", n_partitions, verbose) as bar:
        if dask_client():
            tasks = [(kernel, seed, k) for seed, k in zip(seeds, ks, strict=True)]
            packed = []
            for labels in run_on_workers(_run_alone, leaves, tasks, n_jobs):
                packed.append(pack(labels, places))
                bar.update()
            return Ensemble(packed, order)

        _require_workspaces(kernel, leaves, max_k, n_threads)
        cancelled, thread = threading.Event(), threading.local()

        def work(p: int, _: int) -> Array:
            if not hasattr(thread, "lloyd"):
                thread.lloyd = kernel(leaves, max_k, cancelled)
            return pack(thread.lloyd.run(seeds[p], ks[p]), places)

        packed = map_blocks(work, n_partitions, 1, n_jobs, bar=bar, cancelled=cancelled)
        return Ensemble(packed, order)


def one_kmeans_partition(X: Floats, weights: Floats | None, seed: int, k: int) -> Array:
    rows, numbers = distinct_rows(X)
    k = min(k, len(rows))
    kernel, leaves = _choose_kernel(rows, numbers, k, weights)
    return _run_alone(leaves, kernel, seed, k)[leaves.places]


def _choose_kernel(
    rows: Floats, numbers: Indices, max_k: int, weights: Floats | None = None
) -> tuple[type[Lloyd], Leaves]:
    """Boxes where they rule out nearly all the centres: in few dimensions, or with many rows."""
    varying = rows.any(axis=0)  # they are centred
    if varying.any() and not varying.all():
        rows = rows.compress(varying, axis=1)
    few_features = rows.shape[1] <= 3
    if few_features or len(rows) > _MANY_ROWS:
        leaves = make_leaves(rows, numbers, max_k, oblique=False, weights=weights)
        if few_features or _fraction_near_boxes(leaves.tiles) < _FEW_NEAR:
            return BoxLloyd, leaves
        del leaves
    return SlackLloyd, make_leaves(rows, numbers, max_k, oblique=True, weights=weights)


def _fraction_near_boxes(tiles: Array) -> float:
    """The fraction of the rows within half a diagonal of a leaf's box, from samples of both."""
    points = tiles[:: 1 + len(tiles) // 2048, :, 0]
    shares = []
    for tile in tiles[:: 1 + len(tiles) // 64]:
        low, high = tile.min(axis=1), tile.max(axis=1)
        outside = np.linalg.norm(points - points.clip(low, high), axis=1)
        shares.append(np.mean(outside <= np.linalg.norm(high - low) / 2))
    return float(np.mean(shares))


def _require_workspaces(kernel: type[Lloyd], leaves: Leaves, max_k: int, n_threads: int) -> None:
    require_memory(
        n_threads * kernel.workspace_bytes(leaves, max_k),
        f"k-means with {max_k:,} centres on {n_threads} thread(s)",
        "Use fewer threads, a lower k_range, fewer features or a sample of the rows.",
    )


def _run_alone(leaves: Leaves, kernel: type[Lloyd], seed: int, k: int) -> Array:
    """The labels of the distinct rows."""
    _require_workspaces(kernel, leaves, k, n_threads=1)
    return kernel(realigned(leaves), k, threading.Event()).run(seed, k)
