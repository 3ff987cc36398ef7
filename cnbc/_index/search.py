"""Choosing an index, and running it over blocks of queries."""

from typing import Protocol

import numpy as np

from cnbc._index.balls import Balls, require_room
from cnbc._index.brute import BruteIndex
from cnbc._index.packed import GROUP_SIZE, PackedIndex
from cnbc._index.spatialindex import RtreeIndex
from cnbc._index.tree import Tree
from eacc._core.threads import map_blocks
from eacc._core.types import Array, Floats

_SAMPLED_GROUPS = 8
_BYTES_PER_MEMBER = 8  # four in its block, and four when the blocks are joined


class Index(Protocol):
    """What a search needs from an index of the sites."""

    @property
    def block_size(self) -> int:
        """How many queries take well under a second, even if nothing can be pruned."""

    def propose(self, queries: Floats, balls: Balls) -> None:
        """Give ``balls``, for each query in turn, some sites that include its whole ball."""


def find_balls(
    tree: Tree, weights: Array, queries: Floats, k: int, index: str, n_jobs: int | None
) -> tuple[Array, Array]:
    """The smallest ball of sites around each query that holds more than ``k`` rows.

    Returns ``offsets`` and ``members``, as in a CSR matrix. It is fastest when consecutive
    queries are near each other.
    """

    def search(using: Index, block: Floats) -> Balls:
        balls = Balls(weights, k, len(block))
        using.propose(block, balls)
        return balls

    # A sample shows how large the balls are, and how well the tree prunes.
    chosen: Index = PackedIndex(tree)
    sample = _sample(queries)
    probe = search(chosen, sample)
    ball_size = max(probe.n_members / max(len(sample), 1), 1)
    require_room(_BYTES_PER_MEMBER * ball_size * len(queries))
    if index == "rtree":
        chosen, n_jobs = RtreeIndex(tree.points), 1  # two threads would crash libspatialindex
    elif index == "brute":
        chosen = BruteIndex(tree.points)
    elif index == "auto" and probe.cost > BruteIndex.least_cost(len(sample), tree.points):
        brute = BruteIndex(tree.points)
        chosen = brute if search(brute, sample).cost < probe.cost else chosen

    found: list[int] = []

    def search_block(start: int, stop: int) -> tuple[Array, Array]:
        balls = search(chosen, queries[start:stop])
        found.append(balls.n_members)
        if balls.n_members > 2 * ball_size * (stop - start):  # the sample missed these
            require_room(_BYTES_PER_MEMBER / 2 * sum(found))
        return balls.arrays()

    # Exact distances are slower than an index's own, so large balls need small blocks too.
    block_size = min(chosen.block_size, 2**25 / (ball_size * (queries.shape[1] + 32)))
    block_size = GROUP_SIZE * int(np.clip(block_size // GROUP_SIZE, 1, 128))
    return join_blocks(map_blocks(search_block, len(queries), block_size, n_jobs))


def join_blocks(blocks: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Turn the sizes and members of consecutive balls into offsets and members."""
    sizes, members = zip(*blocks, strict=True)
    require_room(sum(block.nbytes for block in members))
    return np.concatenate([[0], *sizes], dtype=np.int64).cumsum(), np.concatenate(members)


def _sample(queries: Floats) -> Floats:
    """A few evenly spread groups of consecutive queries, and at most one in sixteen."""
    n_groups = len(queries) // GROUP_SIZE
    size = min(_SAMPLED_GROUPS, n_groups // 16)
    groups = (2 * np.arange(size) + 1) * n_groups // max(2 * size, 1)
    return queries[(GROUP_SIZE * groups[:, None] + np.arange(GROUP_SIZE)).ravel()]
