"""The rows as distinct points with weights."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from eacc._core.inputs.labels import first_rows
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.types import Array, Features, Floats, Indices

_GLANCE = 16  # columns that tell most wide rows apart


@dataclass(frozen=True)
class Dataset:
    """Equal rows form one point. Points are numbered in order of first row."""

    X: Features
    point_of_row: Indices
    first_row: Indices  # of each point
    sample_weight: Floats | None = None

    @classmethod
    def of(cls, X: Features, sample_weight: Floats | None = None) -> Self:
        """Gather the equal rows of an array, or of a sorted CSR matrix that stores no zeros."""
        numbers = _number_sparse(X) if sparse.issparse(X) else _number_dense(X)
        all_distinct = numbers[-1] == len(numbers) - 1
        return cls(X, numbers, numbers if all_distinct else first_rows(numbers), sample_weight)

    def __len__(self) -> int:
        """The number of points."""
        return len(self.first_row)

    @cached_property
    def points(self) -> Features:
        """The distinct rows, in the type of X. Without repeats this is X itself, not a copy."""
        return self.X if len(self) == self.X.shape[0] else self.X[self.first_row]

    @cached_property
    def counts(self) -> Indices:
        """The number of rows at each point."""
        return np.bincount(self.point_of_row)

    @cached_property
    def weights(self) -> Floats:
        """The total weight of the rows at each point, which may be 0."""
        return np.bincount(self.point_of_row, self.sample_weight).astype(np.float64, copy=False)


def _number_dense(X: Array) -> Indices:
    """Of wide rows, only those that a few middle columns leave in doubt are read in full."""
    n, width = X.shape
    if width >= 8 * _GLANCE:
        numbers = number_distinct(X[:, width // 2 :][:, :_GLANCE])
        doubtful = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
        if len(doubtful) <= n // 4:
            numbers[doubtful] = n + number_distinct(X[doubtful])
            X = numbers[:, None]
    return number_distinct(X)


def _number_sparse(X: sparse.csr_array) -> Indices:
    seen: dict[bytes, int] = {}
    rows = (X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in pairwise(X.indptr))
    return np.array([seen.setdefault(row, len(seen)) for row in rows], dtype=np.intp)
