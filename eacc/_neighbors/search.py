"""Choosing an index, and running it over blocks of queries."""

from typing import Protocol

import numpy as np

from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Floats
from eacc._neighbors.balls import Balls, require_room
from eacc._neighbors.brute import BruteIndex
from eacc._neighbors.packed import GROUP_SIZE, PackedIndex
from eacc._neighbors.spatialindex import RtreeIndex
from eacc._neighbors.tree import Tree

_SAMPLED_GROUPS = 8
_LARGEST_BLOCK = 2048
_BYTES_PER_MEMBER = 8  # four in its block, and four more when the blocks are joined


class Index(Protocol):
    """What a search needs from an index of the sites."""

    @property
    def block_size(self) -> int:
        """How many queries take well under a second, since Ctrl-C waits for a running block."""

    def propose(self, queries: Floats, balls: Balls) -> None:
        """Give ``balls``, for each query in turn, some sites that include its whole ball."""


def find_balls(
    tree: Tree, weights: Array, queries: Floats, k: int, index: str, n_jobs: int | None
) -> tuple[Array, Array]:
    """The smallest ball of sites around each query that holds more than ``k`` rows.

    Returns ``offsets`` and ``members``, as in a CSR matrix. It is fastest when consecutive
    queries are near each other.
    """
    ball_size = max(1.0, min((k + 1) / weights.mean(), len(weights)))
    require_room(_BYTES_PER_MEMBER * ball_size * len(queries))

    # A sample shows what ties add to the balls, and how well the tree prunes.
    sample = _sample(queries)
    probe = Balls(weights, k, len(sample))
    PackedIndex(tree).propose(sample, probe)
    ball_size = max(ball_size, probe.n_members / max(len(sample), 1))
    require_room(_BYTES_PER_MEMBER * ball_size * len(queries))
    chosen = _choose(index, tree, sample, probe)
    found: list[int] = []

    def search_block(start: int, stop: int) -> tuple[Array, Array]:
        balls = probe.blank(stop - start)
        chosen.propose(queries[start:stop], balls)
        found.append(balls.n_members)
        if balls.n_members > 2 * ball_size * (stop - start):  # the sample missed these
            require_room(_BYTES_PER_MEMBER / 2 * sum(found))
        return balls.arrays()

    # Exact distances are slower than an index's own, so large balls need small blocks too.
    most = min(_LARGEST_BLOCK, chosen.block_size, 2**26 / (ball_size * (queries.shape[1] + 32)))
    block_size = GROUP_SIZE * max(1, int(most // GROUP_SIZE))
    n_jobs = 1 if index == "rtree" else n_jobs  # two threads would crash libspatialindex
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


def _choose(index: str, tree: Tree, sample: Floats, probe: Balls) -> Index:
    """The index by that name. ``"auto"`` takes whichever did less work on the sample."""
    if index == "rtree":
        return RtreeIndex(tree.points)
    if index == "brute":
        return BruteIndex(tree)
    if index == "auto" and probe.cost > BruteIndex.least_cost(tree, len(sample), probe.k):
        brute, trial = BruteIndex(tree), probe.blank(len(sample))
        brute.propose(sample, trial)
        if trial.cost < probe.cost:
            return brute
    packed = PackedIndex(tree)
    if probe.cost:  # blocks of a few milliseconds keep all threads busy to the end
        packed.block_size = min(packed.block_size, int(2**25 * len(sample) / probe.cost))
    return packed
