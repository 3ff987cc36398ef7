"""Choosing an index, and running it over blocks of queries."""

from typing import Any

import numpy as np

from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Indices
from eacc._neighbors.balls import Balls, require_room
from eacc._neighbors.brute import ApproximateIndex, BruteIndex
from eacc._neighbors.index import Index
from eacc._neighbors.packed import GROUP_SIZE, PackedIndex
from eacc._neighbors.points import DensePoints, Points
from eacc._neighbors.spatialindex import RtreeIndex
from eacc._neighbors.tree import Tree

INDEXES: dict[str, Any] = {
    "packed": PackedIndex,
    "rtree": RtreeIndex,
    "brute": BruteIndex,
    "approximate": ApproximateIndex,
}

_MOST_TREE_AXES = 64  # a tree takes 20 bytes a coordinate, which it rarely repays above this
_SAMPLED_GROUPS = 8
_LARGEST_BLOCK = 2048
_BYTES_PER_MEMBER = 8  # four in its block, and four more when the blocks are joined


def arrange(points: Points, index: str = "auto") -> tuple[Points, Indices]:
    """The points as the index reads them, in a `Tree` if one may help, and where each came from."""
    needs_tree = index != "auto" and INDEXES[index].needs_tree
    if isinstance(points, DensePoints) and (needs_tree or points.d <= _MOST_TREE_AXES):
        tree = Tree(points)
        return tree, tree.order
    return points, np.arange(len(points))


def choose_index(sites: Points, weights: Array, k: int, name: str = "auto") -> Index:
    """An index of arranged sites, for balls of more than ``k`` rows.

    ``"auto"`` and ``"approximate"`` take the tree if a sample shows that it does the least work.
    """
    require_room(_BYTES_PER_MEMBER * _ball_size(weights, k) * len(sites))
    if not isinstance(sites, Tree):
        return (ApproximateIndex if name == "approximate" else BruteIndex)(sites)

    # A sample shows what ties add to the balls, and how well the tree prunes.
    packed, sample = PackedIndex(sites), sites.take(_sample(len(sites)))
    probe = Balls(weights, k, len(sample))
    packed.propose(sample, 0, len(sample), probe)
    require_room(_BYTES_PER_MEMBER * probe.n_members / max(len(sample), 1) * len(sites))
    if name in ("auto", "approximate"):
        compared = len(sites) if name == "auto" else min(len(sites), 40 * len(sites) ** 0.5)
        brute_cost = compared * (sites.d + 24) / 12 + 5_000 * (k + 9)  # as `Balls.cost` counts
        if probe.cost <= brute_cost * len(sample):
            name = "packed"
    if name != "packed":
        return INDEXES.get(name, BruteIndex)(sites)
    if probe.cost:  # blocks of a few milliseconds keep all threads busy to the end
        packed.block_size = min(packed.block_size, int(2**25 * len(sample) / probe.cost))
    return packed


def find_balls(
    index: Index, weights: Array, queries: Points, k: int, n_jobs: int | None
) -> tuple[Array, Array]:
    """The smallest ball of sites around each query that holds more than ``k`` rows.

    Returns ``offsets`` and ``members``, as in a CSR matrix. It is fastest when consecutive
    queries are near each other.
    """
    if queries is index.sites:
        index = index.prepared(k, n_jobs)
    ball_size, blank = _ball_size(weights, k), Balls(weights, k, 0).blank
    found: list[int] = []

    def search_block(start: int, stop: int) -> tuple[Array, Array]:
        balls = blank(stop - start)
        index.propose(queries, start, stop, balls)
        found.append(balls.n_members)
        if balls.n_members > 2 * ball_size * (stop - start):  # ties
            require_room(_BYTES_PER_MEMBER / 2 * sum(found))
        return balls.arrays()

    n_jobs = n_jobs if index.threaded else 1
    return join_blocks(map_blocks(search_block, len(queries), block_size(index, ball_size), n_jobs))


def block_size(index: Index, ball_size: float) -> int:
    """Exact distances are slower than an index's own, so large balls need small blocks too."""
    values = index.sites.values
    most = min(index.block_size, 2**26 / (ball_size * (values.size / values.shape[0] + 32)))
    return GROUP_SIZE * max(1, int(min(most, _LARGEST_BLOCK) // GROUP_SIZE))


def join_blocks(blocks: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Turn the sizes and members of consecutive balls into offsets and members."""
    sizes, members = zip(*blocks, strict=True)
    require_room(sum(block.nbytes for block in members))
    return np.concatenate([[0], *sizes], dtype=np.int64).cumsum(), np.concatenate(members)


def _ball_size(weights: Array, k: int) -> float:
    return max(1.0, min((k + 1) / weights.mean(), len(weights)))


def _sample(n: int) -> Indices:
    """A few evenly spread groups of consecutive sites, and at most one in sixteen."""
    n_groups = n // GROUP_SIZE
    size = min(_SAMPLED_GROUPS, n_groups // 16)
    groups = (2 * np.arange(size) + 1) * n_groups // max(2 * size, 1)
    return (GROUP_SIZE * groups[:, None] + np.arange(GROUP_SIZE)).ravel()
