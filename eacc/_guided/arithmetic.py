"""Small array operations."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Indices

# Single precision where there is an entry for every row. In a table of "memberships", each row
# holds its chances of being in each cluster.
Table: TypeAlias = NDArray[np.floating]

N_SAMPLED = 5000  # rows enough to estimate percentiles, axes and covariances

_LEAST_EXPONENT = -40  # keeps products of two memberships out of the slow subnormal range
_ENTRIES_PER_BLOCK = 200_000  # few enough to stay in the cache


def softmax(scores: Table, out: Table | None = None) -> Table:
    """Turn log-odds into memberships, along the last axis."""
    chances = np.subtract(scores, scores.max(axis=-1, keepdims=True), out=out)
    np.exp(np.maximum(chances, _LEAST_EXPONENT, out=chances), out=chances)
    chances /= chances.sum(axis=-1, keepdims=True)
    return chances


def divide(values: Array, scales: Array) -> Table:
    """Values whose scale is 0 are left as they are."""
    return values / np.where(scales > 0, scales, 1)


def squared_distances(first: Table, second: Table) -> Table:
    result = first @ (-2 * second.T)
    result += np.einsum("ij,ij->i", first, first)[:, None]
    result += np.einsum("ij,ij->i", second, second)
    return np.maximum(result, 0, out=result)


def indicator(labels: Indices, width: int, weights: Array | None = None) -> sparse.csr_array:
    """A row for each label, with its weight or else 1 in that column."""
    values = np.ones(len(labels), np.float32) if weights is None else weights.astype(np.float32)
    starts = np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((values, labels.astype(np.int32), starts), shape=(len(labels), width))


def centres(points: Table, labels: Indices, weights: Table) -> Table:
    """The weighted mean of the points with each label."""
    totals = np.bincount(labels, weights).astype(np.float32)
    return divide(indicator(labels, len(totals), weights).T @ points, totals[:, None])


def off_centre(points: Table, labels: Indices, weights: Table) -> Table:
    """Each point's squared distance from the centre of those with its label."""
    offsets = centres(points, labels, weights)[labels]
    offsets -= points
    return np.einsum("ij,ij->i", offsets, offsets)


def best_of_each(labels: Indices, merits: Array) -> Indices:
    """For each label that occurs, in order, the position of its highest merit."""
    order = np.lexsort([-merits, labels])
    return order[np.diff(labels[order], prepend=-1) > 0]


def margins(memberships: Table) -> Table:
    """Each row's largest membership less its next."""
    rows, likeliest = np.arange(len(memberships)), memberships.argmax(axis=1)
    rivals = memberships.copy()
    rivals[rows, likeliest] = 0
    return memberships[rows, likeliest] - rivals[rows, rivals.argmax(axis=1)]


def sample(count: int, n_items: int, seed: int = 0) -> Indices:
    """At most ``count`` positions, in order. They depend on nothing but the arguments."""
    if n_items <= count:
        return np.arange(n_items)
    return np.sort(np.random.default_rng(seed).choice(n_items, count, replace=False))


def block_size(width: int) -> int:
    """How many rows of this width to work on at once."""
    return max(64, _ENTRIES_PER_BLOCK // width)


def in_blocks(
    compute: Callable[[slice], Table], shape: tuple[int, ...], n_jobs: int | None, work: int = 0
) -> Table:
    """A table that is computed a block of rows at a time. A row may take ``work`` more values."""
    table = np.empty(shape, np.float32)

    def fill(start: int, stop: int) -> None:
        table[start:stop] = compute(slice(start, stop))

    map_blocks(fill, shape[0], block_size(max(shape[1], work)), n_jobs)
    return table
