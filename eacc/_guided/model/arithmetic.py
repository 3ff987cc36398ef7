"""Small array operations."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eacc._core.types import Indices

# Single precision where there is an entry for every row. In a table of "shares", each row holds
# its chances of being in each cluster.
Table: TypeAlias = NDArray[np.floating]

_LEAST_EXPONENT = -40  # keeps products of two shares out of the slow subnormal range


def softmax(scores: Table) -> Table:
    """Turn log-odds into shares, along the last axis."""
    shares = scores - scores.max(axis=-1, keepdims=True)
    np.exp(np.maximum(shares, _LEAST_EXPONENT, out=shares), out=shares)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def squared_distances(first: Table, second: Table) -> Table:
    result = first @ (-2 * second.T)
    result += np.einsum("ij,ij->i", first, first)[:, None]
    result += np.einsum("ij,ij->i", second, second)
    return np.maximum(result, 0, out=result)


def off_centre(points: Table) -> Table:
    """Each point's squared distance from the mean of all."""
    return np.square(points - points.mean(axis=0)).sum(axis=1)


def indicator(labels: Indices, width: int) -> sparse.csr_array:
    """A row for each label, with a 1 in that column."""
    ones, starts = np.ones(len(labels), np.float32), np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((ones, labels.astype(np.int32), starts), shape=(len(labels), width))


def margins(shares: Table, labels: Indices) -> Table:
    """Each row's share for its label, less its largest share for another."""
    rivals = shares.copy()
    rivals[np.arange(len(labels)), labels] = 0
    return shares[np.arange(len(labels)), labels] - rivals.max(axis=1)


def sample(count: int, n_items: int, seed: int = 0) -> Indices:
    """At most ``count`` positions, in order. They depend on nothing but the arguments."""
    if n_items <= count:
        return np.arange(n_items)
    return np.sort(np.random.default_rng(seed).choice(n_items, count, replace=False))
