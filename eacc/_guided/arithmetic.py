"""Small array operations. Tables with an entry for every row are single precision."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eacc._core.types import Array, Indices

Table: TypeAlias = NDArray[np.floating]


def softmax(scores: Table) -> Table:
    """Probabilities along the last axis. None is small enough to be subnormal, which is slow."""
    shares = scores - scores.max(axis=-1, keepdims=True)
    np.exp(np.maximum(shares, -40, out=shares), out=shares)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def squared_distances(first: Table, second: Table) -> Table:
    result = first @ (-2 * second.T)
    result += np.einsum("ij,ij->i", first, first)[:, None]
    result += np.einsum("ij,ij->i", second, second)
    return np.maximum(result, 0, out=result)


def indicator(labels: Indices, width: int) -> sparse.csr_array:
    """A row for each label, with a 1 in that column."""
    ones, starts = np.ones(len(labels), np.float32), np.arange(len(labels) + 1, dtype=np.int32)
    return sparse.csr_array((ones, labels.astype(np.int32), starts), shape=(len(labels), width))


def margins(shares: Table, labels: Indices) -> Table:
    """Each row's share for its label, less its largest share for another."""
    rivals = shares.copy()
    rivals[np.arange(len(labels)), labels] = 0
    return shares[np.arange(len(labels)), labels] - rivals.max(axis=1)


def at_most(count: int, items: Array | int, seed: int = 0) -> Indices:
    """A sorted sample of the items, or of ``range(items)``, that depends only on the arguments."""
    return np.sort(np.random.default_rng(seed).permutation(items)[:count])
