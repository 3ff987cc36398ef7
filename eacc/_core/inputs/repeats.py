"""Finding equal rows, within one matrix and between two."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from eacc._core.inputs.labels import number_values
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.types import Array, Features, Indices

_GLANCE = 16  # columns that tell most wide rows apart
_BLOCK_VALUES = 2**16


def number_rows(X: Features) -> Indices:
    """Give equal rows one number, in order of first row. CSR must be sorted and store no zeros."""
    if sparse.issparse(X):
        rows = (X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in pairwise(X.indptr))
        return number_values(rows)[0]
    n, width = X.shape
    if width >= 8 * _GLANCE:  # only the rows that a few middle columns leave in doubt are read
        numbers = number_distinct(X[:, width // 2 :][:, :_GLANCE])
        doubtful = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
        if len(doubtful) <= n // 4:
            numbers[doubtful] = n + number_distinct(X[doubtful])
            X = numbers[:, None]
    return number_distinct(X)


class HashIndex(NamedTuple):
    """A value for each of some rows, of which it keeps only the hashes."""

    hashes: Array  # rising
    values: Array

    @classmethod
    def of(cls, hashes: Array, values: Array) -> "HashIndex":
        """Of equal rows, the first counts."""
        distinct, firsts = np.unique(hashes, return_index=True)
        return cls(distinct, values[firsts])

    def find(self, X: Features) -> Array:
        """The value of each row of X, or -1."""
        if not len(self.hashes):
            return np.full(X.shape[0], -1)
        wanted = hash_rows(X)
        places = np.searchsorted(self.hashes, wanted).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == wanted, self.values[places], -1)


def hash_rows(X: Features) -> Array:
    """An odd number for each row, which depends on its values, not on their type or sparsity."""
    if sparse.issparse(X):
        totals = np.zeros(X.nnz + 1, dtype=np.uint64)
        np.cumsum(_hash_entries(X.data, X.indices), out=totals[1:])
        return np.diff(totals[X.indptr]) | np.uint64(1)
    blocks, columns = gen_batches(len(X), 1 + _BLOCK_VALUES // X.shape[1]), np.arange(X.shape[1])
    sums = [_hash_entries(X[rows], columns).sum(axis=1) for rows in blocks]
    return np.concatenate(sums) | np.uint64(1)


def _hash_entries(values: Array, columns: Array) -> Array:
    """0 for a zero. The two zeros are equal, and so are all NaNs."""
    bits = np.where(np.isnan(values), np.nan, values.astype(np.float64) + 0).view(np.uint64)
    return _mix(_mix(bits) * (2 * columns.astype(np.uint64) + np.uint64(1)))


def _mix(bits: Array) -> Array:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))
