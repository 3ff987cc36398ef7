"""The features as centred, finite float32 columns of like size, whatever they came as."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd

from eacc._core.types import Array, Features, Floats, Indices, Mask
from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide, sample

_ROUNDING = 16  # values within this many units in the last place are one value
_FARTHEST = 1e30  # in ranges; it keeps everything finite in single precision
_NOISE = 0.2  # in mean variances: what of a feature the others cannot be expected to tell
_SPARSE_SAMPLED = 50_000  # a small sample would miss much of a vocabulary


@dataclass(frozen=True)
class DenseColumns:
    """Each feature in units of its range, with wild values drawn in and missing ones estimated."""

    low: Floats  # this and the range are quartered, so that differences cannot overflow
    ranges: Floats  # 0 for a constant feature
    centre: Table
    axes: Table  # scaled so that axes @ axes.T keeps what the features share, and drops noise

    @classmethod
    def fit(cls, X: Features) -> Self:
        some = _dense(X[sample(settings.N_SAMPLED, X.shape[0])]) / np.float64(4)
        low, high = _fences(some)
        everything = _dense(X)
        low = np.fmax(low, np.fmin.reduce(everything) / np.float64(4))
        high = np.fmin(high, np.fmax.reduce(everything) / np.float64(4))
        varies = high - low > _ROUNDING * np.finfo(X.dtype).eps * np.maximum(high, -low)
        low, ranges = np.where(varies, low, 0), np.where(varies, high - low, 0)

        some = divide(some.clip(low, low + ranges) - low, ranges).astype(np.float32)
        present = ~np.isnan(some)
        centre = divide(some.sum(axis=0, where=present), present.sum(axis=0)).astype(np.float32)
        variances, axes = principal_axes(np.where(present, some - centre, 0), settings.MOST_AXES)
        shared = divide(variances, variances + _NOISE * variances.mean())
        return cls(low, ranges, centre, axes * np.sqrt(shared))

    def transform(self, X: Features) -> Table:
        with np.errstate(over="ignore"):
            columns = _dense(X) / np.float64(4)
            columns -= self.low
            columns /= np.where(self.ranges > 0, self.ranges, np.inf)
        columns = columns.clip(-_FARTHEST, _FARTHEST, out=columns).astype(np.float32)
        # Clipping would make all far values equal. A logarithm keeps far groups apart.
        below, above = columns < 0, columns > 1
        columns[below], columns[above] = -np.log1p(-columns[below]), 1 + np.log(columns[above])
        columns -= self.centre
        rows = np.flatnonzero(np.isnan(columns.sum(axis=1)))
        if len(rows):
            columns[rows] = self._impute(columns[rows])
        return columns

    def typical(self, X: Features) -> Table:
        """A sample of the rows from which to take statistics, with no wild values."""
        columns = self.transform(X[sample(settings.N_SAMPLED, X.shape[0])])
        return columns.clip(-self.centre, 1 - self.centre)

    def _impute(self, columns: Table) -> Table:
        """Move the missing values towards their Gaussian expectation given the others."""
        missing = np.isnan(columns)
        columns[missing] = 0
        for _ in range(settings.IMPUTATION_STEPS):
            np.copyto(columns, columns @ self.axes @ self.axes.T, where=missing)
        return columns


@dataclass(frozen=True)
class SparseColumns:
    """The directions of wide sparse rows, on their leading singular vectors."""

    used: Indices  # the features that occur, which may be few of a hashed vocabulary
    axes: Table
    centre: Table

    @classmethod
    def fit(cls, X: sparse.csr_array) -> Self:
        some = X[sample(_SPARSE_SAMPLED, X.shape[0])]
        used = np.union1d(some.indices, [0])
        some = _unit_rows(some[:, used])
        n_axes = min(settings.MOST_SPARSE_AXES, *some.shape)
        axes = randomized_svd(some, n_axes, n_iter=4, random_state=0)[2].T.copy()
        uncentred = cls(used, axes, np.zeros(n_axes, np.float32))
        return cls(used, axes, uncentred.typical(X).mean(axis=0))

    @property
    def ranges(self) -> Floats:
        return np.ones(len(self.centre))

    def transform(self, X: Features) -> Table:
        columns = _unit_rows(sparse.csr_array(X)[:, self.used]) @ self.axes
        return divide(columns, np.linalg.norm(columns, axis=1, keepdims=True)) - self.centre

    def typical(self, X: Features) -> Table:
        return self.transform(X[sample(settings.N_SAMPLED, X.shape[0])])


Columns = DenseColumns | SparseColumns


def fit_columns(X: Features) -> Columns:
    is_wide = sparse.issparse(X) and X.shape[1] > settings.MOST_AXES
    return SparseColumns.fit(X) if is_wide else DenseColumns.fit(X)


def restore_columns(stored: dict[str, Array]) -> Columns:
    return SparseColumns(**stored) if "used" in stored else DenseColumns(**stored)


def find_present(X: Features, columns: Columns) -> Mask:
    """Which values of the typical columns were given, and not estimated."""
    if sparse.issparse(X):
        return np.ones((1, len(columns.centre)), dtype=bool)
    return ~np.isnan(X[sample(settings.N_SAMPLED, X.shape[0])])


def principal_axes(centred: Table, count: int) -> tuple[Table, Table]:
    """The variances along the ``count`` leading axes, and those axes as columns."""
    if centred.shape[1] > 8 * count:
        _, values, rows = randomized_svd(centred, count, n_iter=3, random_state=0)
        return values**2 / len(centred), rows.T
    variances, axes = linalg.eigh(centred.T @ centred / len(centred), driver="evd")
    return variances[-count:].clip(0), axes[:, -count:]


def _fences(some: Floats) -> tuple[Floats, Floats]:
    """The values past which a few rows would squash the rest of their feature to a point."""
    ordered, n_present = np.sort(some.T), (~np.isnan(some)).sum(axis=0)
    features, n_outer = np.arange(some.shape[1]), n_present // 100
    low, high = ordered[features, n_outer], ordered[features, n_present - 1 - n_outer]
    with np.errstate(over="ignore"):
        room = np.where(high > low, settings.FENCE * (high - low), np.nan)
        return low - room, high + room


def _dense(X: Features) -> Table:
    """Sparse features come here only if they are no wider than a view."""
    return X.toarray() if sparse.issparse(X) else X


def _unit_rows(X: sparse.csr_array) -> sparse.csr_array:
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    values = X.data / abs(X).max(axis=1).toarray().ravel()[rows]
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return sparse.csr_array((values.astype(np.float32), X.indices, X.indptr), shape=X.shape)
