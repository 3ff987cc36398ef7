"""Partitions in which each point has the nearest of some random starts, along the graph."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Floats, Indices, Mask
from eacc._ensemble.graph.edges import Edges, local_lengths
from eacc._ensemble.graph.growth import grow, grow_the_rest
from eacc._ensemble.graph.sweeps import BATCH_SIZE, sweep
from eacc._ensemble.starts import draw_starts

T = TypeVar("T")

# No cluster grows beyond this many times the mean size. A hub that is a neighbour of most points
# would otherwise put them all together, and make the co-association dense.
_LARGEST = 32
_LEAST_GROUP = 4  # points; fewer are outliers, which go with the nearest cluster
_GAP = 10  # in squared distance

# Sweeps pay where paths have few edges. Ctrl-C waits for a batch, which bounds the points.
_LARGEST_SWEPT_CLUSTER, _MOST_SWEPT_POINTS, _MOST_SWEEPS = 64, 300_000, 100


def across_gaps(lengths: Array) -> Mask:
    """The edges that leave a far group which has fewer points than a neighbourhood.

    Such an edge is far longer than one before it in its list, and than a usual neighbourhood.
    """
    crosses = np.zeros(lengths.shape, dtype=bool)
    if lengths.shape[1] >= _LEAST_GROUP:
        usual = np.quantile(lengths[:, -1], 0.9)
        far = np.flatnonzero(lengths[:, -1] / _GAP > usual)
        tail = lengths[far, _LEAST_GROUP - 2 :]
        jumps = tail[:, 1:] / _GAP > np.maximum(tail[:, :-1], usual)
        crosses[far, _LEAST_GROUP - 1 :] = np.logical_or.accumulate(jumps, axis=1)
    return crosses


class GraphPartitioner:
    """Grows partitions of the points of one neighbour graph, whose lengths are squared distances.

    Starts are drawn from the rows, or in proportion to the points' ``weights``. Points are
    renumbered by ``rank``, which also orders the labels. If ``local``, paths add up the
    `local_lengths`.
    """

    def __init__(
        self,
        neighbors: tuple[Array, Array],
        weights: Floats | None = None,
        point_of_row: Indices | None = None,
        rank: Array | None = None,
        local: bool = False,
    ) -> None:
        self.n_points = len(neighbors[0])
        rank = np.arange(self.n_points) if rank is None else rank
        rank = rank.astype(np.int32)
        self.places = rank if point_of_row is None else rank[point_of_row]
        self._weights = None if weights is None else np.bincount(rank, weights).astype(np.float64)
        ends, lengths = neighbors
        steps = local_lengths(ends, lengths) if local else lengths
        # Otherwise a far group that draws no start would join the nearest cluster, however far.
        self._edges = Edges(ends, np.where(across_gaps(lengths), np.inf, steps), rank)

    def grow(self, seed: int, k: int) -> tuple[Array, Indices]:
        """Each point's cluster, and each cluster's start. There are at least ``k``."""
        starts = self._draw(seed, k)
        return grow(self._edges, starts, _LARGEST * self.n_points // len(starts))

    def map(
        self,
        use: Callable[[int, Array], T],
        seeds: Indices,
        ks: Indices,
        n_jobs: int | None,
        bar: tqdm | None = None,
    ) -> list[T]:
        """Grow partitions in batches on threads, and call ``use(first, labels)`` on each batch.

        ``labels`` has a column for each partition, from number ``first`` on.
        """
        sweeps = self.n_points <= min(_MOST_SWEPT_POINTS, _LARGEST_SWEPT_CLUSTER * ks.min())

        def run(start: int, stop: int) -> T:
            if sweeps:
                return use(start, self._sweep(seeds[start:stop], ks[start:stop]))
            return use(start, self.grow(seeds[start], ks[start])[0][:, None])

        return map_blocks(run, len(seeds), BATCH_SIZE if sweeps else 1, n_jobs, bar=bar)

    def _draw(self, seed: int, k: int) -> Indices:
        return draw_starts(seed, min(k, self.n_points), self.places, self.n_points, self._weights)

    def _sweep(self, seeds: Indices, ks: Indices) -> Array:
        """What `grow` gives, but for ties. It takes over where a cluster is too large."""
        starts = list(map(self._draw, seeds, ks))
        labels, unfinished = sweep(self._edges, starts, _MOST_SWEEPS)
        labels = np.ascontiguousarray(labels[:, : len(seeds)])
        for p, (column, k) in enumerate(zip(labels.T, map(len, starts), strict=True)):
            sizes = np.bincount(column + 1)
            if unfinished >> p & 1 or sizes[1:].max() > _LARGEST * self.n_points // k:
                column[:] = self.grow(seeds[p], ks[p])[0]
            elif sizes[0]:
                column[:] = grow_the_rest(self._edges, column, k, _LARGEST * self.n_points // k)
        return labels
