"""Partitions in which each point has the nearest of some random starts, along the graph."""

import numpy as np

from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Floats, Indices, Mask, Seed
from eacc._ensemble.draws import default_k_range, draw_partitions
from eacc._ensemble.graph.edges import Edges, local_lengths
from eacc._ensemble.graph.growth import grow
from eacc._ensemble.starts import draw_starts

# No cluster grows beyond this many times the mean size. A hub that is a neighbour of most points
# would otherwise put them all together, and make the co-association dense.
_LARGEST = 32
_LEAST_GROUP = 4  # points; fewer are outliers, which go with the nearest cluster
_GAP = 10  # in squared distance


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
        k = min(k, self.n_points)
        starts = draw_starts(seed, k, self.places, self.n_points, self._weights)
        return grow(self._edges, starts, _LARGEST * self.n_points // k)

    def labels(self, n_partitions: int, random_state: Seed, n_jobs: int | None) -> Array:
        """Partitions of the default fineness, as int32 (n_partitions, n_points)."""
        k_range = default_k_range(len(self.places), self.n_points)
        seeds, ks = draw_partitions(n_partitions, k_range, random_state)
        return np.stack(
            map_blocks(lambda p, _: self.grow(seeds[p], ks[p])[0], n_partitions, 1, n_jobs)
        )
