"""The R-tree of the ``rtree`` package, which wraps libspatialindex."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from rtree import index as rtree

from eacc._core.memory import require_memory
from eacc._core.types import Floats
from eacc._neighbors.balls import Balls, require_room
from eacc._neighbors.index import Index
from eacc._neighbors.points import DensePoints


class RtreeIndex(Index):
    """A bulk-loaded R-tree of the sites. It cannot be pickled, or shared between threads."""

    needs_tree, threaded = True, False

    def __init__(self, sites: DensePoints) -> None:
        self.sites, points = sites, sites.coordinates()
        self.block_size = min(128, 2**24 // points.size)
        require_memory(
            len(points) * (100 * points.shape[1] + 200), 'index="rtree"', 'Use index="auto".'
        )
        corners = _at_least_two_axes(points)
        properties = rtree.Property(
            dimension=corners.shape[1],
            leaf_capacity=32,
            index_capacity=32,
            near_minimum_overlap_factor=16,  # unused in bulk loading, but must be below those
            fill_factor=0.99,
        )
        # Loading is one long call, so this thread only waits for it, and can take a Ctrl-C.
        pool = ThreadPoolExecutor(1)
        boxes = (np.arange(len(points)), corners, corners)
        loading = pool.submit(rtree.Index, boxes, properties=properties)
        pool.shutdown(wait=False)
        self._index = loading.result()

    def propose(self, queries: DensePoints, start: int, stop: int, balls: Balls) -> None:
        """Ask for ever more of the nearest sites, until one of them is outside the ball."""
        block = queries.coordinates(start, stop)
        starts, stops = np.empty((2, len(block)), dtype=np.int64)
        candidates = np.empty(0, dtype=np.int32)
        pending, count = np.arange(len(block)), balls.k + 2
        while len(pending):
            count = min(count, len(self.sites))
            require_room(16 * count * len(pending))
            corners = _at_least_two_axes(block[pending])
            nearest, _ = self._index.nearest_v(corners, corners, num_results=count, strict=True)
            starts[pending] = len(candidates) + count * np.arange(len(pending))
            stops[pending] = starts[pending] + count
            candidates = np.concatenate([candidates, nearest], dtype=np.int32)

            trial = balls.blank(len(pending))
            trial.add_candidates(
                queries.take(start + pending),
                0,
                self.sites,
                starts[pending],
                stops[pending],
                candidates,
            )
            sizes, _ = trial.arrays()
            pending, count = pending[(sizes == count) & (count < len(self.sites))], 2 * count
        balls.add_candidates(queries, start, self.sites, starts, stops, candidates)


def _at_least_two_axes(points: Floats) -> Floats:
    return points if points.shape[1] > 1 else np.column_stack([points, np.zeros(len(points))])
