"""The input as centred, finite float32 columns of like size, whatever it came as."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd

from eacc._core.inputs.dataset import Dataset
from eacc._core.types import Array, Features, Floats, Indices, Mask
from eacc._guided import settings
from eacc._guided.arithmetic import N_SAMPLED, Table, divide, sample
from eacc._guided.features import scales
from eacc._guided.features.weights import weigh_columns

N_FITTED = 50_000  # rows worth giving to `fit_encoding`: fewer would miss much of a vocabulary

_ROUNDING = 16  # values within this many units in the last place are one value
_FARTHEST = 1e30  # in ranges; it keeps everything finite in single precision
_NOISE = 0.2  # in mean variances: what of a column the others cannot be expected to tell
_MOST_INDICATORS = 2048  # of all columns together; a rarer category is just none of the others
_N_IMPUTING_STEPS = 15  # enough to settle
_NUMBER = -1  # in place of a category


@dataclass(frozen=True, eq=False)
class TableEncoding:
    """Numbers in units of their range, and an indicator for each category.

    Skewed numbers are on a logarithmic scale, wild ones are drawn in, and missing ones are
    estimated. Each array has an entry for each output column.
    """

    source: Indices  # the input column
    category: Indices  # the code that it indicates, or _NUMBER
    knees: Floats  # the size beyond which a value counts by its logarithm, or 0 for none
    low: Floats  # this and the range are quartered, so that differences cannot overflow
    ranges: Floats  # 0 for a constant column
    centre: Table
    axes: Table  # scaled so that axes @ axes.T keeps what the columns share, and drops noise
    weights: Table  # the factor that a column has earned; `transform` does not apply it
    unit_rows: bool  # whether each row is first divided by its length
    by_direction: bool  # whether the columns are so many that a centred row's length says little

    @classmethod
    def fit(cls, X: Array, categorical: Mask) -> Self:
        share_unit = not categorical.any() and scales.are_principal_axes(X)
        unit_rows = not (categorical.any() or share_unit) and scales.lengths_are_arbitrary(X)
        source, category = _lay_out(X, categorical)
        eps, X = np.finfo(X.dtype).eps, scales.unit_rows(X) if unit_rows else X
        knees = np.zeros(X.shape[1])
        if X.shape[1] <= settings.MOST_AXES and not (unit_rows or share_unit):
            knees[~categorical] = [scales.find_knee(column) for column in X.T[~categorical]]
        values = _expand(X, source, category, knees[source]) / np.float64(4)
        low, high = scales.fences(values)
        varies = high - low > _ROUNDING * eps * np.maximum(high, -low)
        low, ranges = np.where(varies, low, 0), np.where(varies, high - low, 0)
        if share_unit:
            low, ranges = low - (ranges.max() - ranges) / 2, varies * ranges.max()

        values = divide(values.clip(low, low + ranges) - low, ranges).astype(np.float32)
        present = ~np.isnan(values)
        centre = divide(values.sum(axis=0, where=present), present.sum(axis=0)).astype(np.float32)
        centred = np.where(present, values - centre, 0)
        variances, axes = principal_axes(centred, settings.MOST_AXES)
        axes = axes * np.sqrt(divide(variances, variances + _NOISE * variances.mean()))
        weights = weigh_columns(values, source, category != _NUMBER)
        spreads = np.bincount(source, weights**2 * np.square(centred).mean(axis=0)) ** 0.5
        n_counted = spreads.sum() ** 2 / (spreads @ spreads or 1)  # faint columns count in part
        wide = bool(n_counted > settings.MOST_AXES)
        wide |= share_unit and X.shape[1] > scales.FEWEST_AXES
        parts = source, category, knees[source], low, ranges, centre, axes, weights
        return cls(*parts, unit_rows, wide)

    @property
    def sizes(self) -> Table:
        """What a difference of 1 in each column is in the user's units, the largest being 1."""
        sizes = self.ranges.copy()
        bent = self.knees > 0
        ends = np.sinh(4 * np.array([self.low, self.low + self.ranges])[:, bent]) / 4
        sizes[bent] = self.knees[bent] * (ends[1] - ends[0])
        return divide(sizes, sizes.max())

    def transform(self, X: Features) -> Table:
        X = scales.unit_rows(_dense(X)) if self.unit_rows else _dense(X)
        columns = self._in_ranges(_expand(X, self.source, self.category, self.knees))
        # Clipping would make all far values equal. A logarithm keeps far groups apart.
        flat = columns.reshape(-1)
        outside = np.flatnonzero((flat < 0) | (flat > 1))
        far = flat[outside].clip(-_FARTHEST, _FARTHEST)
        flat[outside] = np.where(far < 0, -np.log1p(abs(far)), 1 + np.log(abs(far)))
        columns -= self.centre
        rows = np.flatnonzero(np.isnan(columns @ np.ones_like(self.centre)))
        if len(rows):
            columns[rows] = self._impute(columns[rows])
        return columns

    def typical(self, X: Features) -> Table:
        """A sample of the rows from which to take statistics: none empty, and no value wild."""
        columns = self.transform(_filled_rows(X, N_SAMPLED))
        return columns.clip(-self.centre, 1 - self.centre)

    def _in_ranges(self, values: Array) -> Table:
        ranges = np.where(self.ranges > 0, self.ranges, np.inf)
        # Single precision is twice as fast, and enough unless the scale or offset is extreme.
        is_plain = (abs(self.low) / 16 <= ranges) & (ranges > 1 / _FARTHEST)
        is_plain &= self.ranges < _FARTHEST
        kind = values.dtype if is_plain.all() else np.float64
        with np.errstate(over="ignore"):
            columns = np.multiply(values, 0.25, dtype=kind, order="C")
            columns -= self.low.astype(kind)
            columns /= ranges.astype(kind)
            return columns.astype(np.float32, copy=False)

    def _impute(self, columns: Table) -> Table:
        """Move the missing values towards their Gaussian expectation given the others."""
        missing = np.isnan(columns)
        columns[missing] = 0
        for _ in range(_N_IMPUTING_STEPS):
            np.copyto(columns, columns @ self.axes @ self.axes.T, where=missing)
        return columns


@dataclass(frozen=True, eq=False)
class SparseEncoding:
    """The directions of wide rows that are mostly zero, on their leading singular vectors."""

    used: Indices  # the input columns that occur, which may be few of a hashed vocabulary
    axes: Table  # a row for each of those, and a column for each output column
    centre: Table

    source = None  # every output column mixes all input columns
    by_direction = True

    @classmethod
    def fit(cls, X: sparse.csr_array) -> Self:
        used = np.union1d(X.indices, [0])
        some = _unit_sparse_rows(X[:, used])
        n_axes = min(2 * settings.MOST_AXES, *some.shape)  # words are nearly independent
        axes = randomized_svd(some, n_axes, n_iter=4, random_state=0)[2].T.copy()
        uncentred = cls(used, axes, np.zeros(n_axes, np.float32))
        return replace(uncentred, centre=uncentred.typical(X).mean(axis=0))

    @property
    def weights(self) -> Table:
        return np.ones_like(self.centre)

    sizes = weights

    def transform(self, X: Features) -> Table:
        columns = _unit_sparse_rows(sparse.csr_array(X[:, self.used])) @ self.axes
        return divide(columns, np.linalg.norm(columns, axis=1, keepdims=True)) - self.centre

    def typical(self, X: Features) -> Table:
        return self.transform(_filled_rows(X, N_SAMPLED))

    def input_variances(self, X: Features) -> Table:
        """Of the ``used`` columns, once the rows have a length of 1."""
        some = _unit_sparse_rows(sparse.csr_array(_filled_rows(X, N_FITTED)[:, self.used]))
        return (some.power(2).mean(axis=0) - some.mean(axis=0) ** 2).clip(0)


Encoding = TableEncoding | SparseEncoding


def fit_encoding(X: Features, categorical: Mask) -> Encoding:
    """Fit to a sample of the rows, in which ``categorical`` columns hold codes from 0, or NaN."""
    some = _filled_rows(X, N_SAMPLED // (2 if X.shape[1] > 2 * settings.MOST_AXES else 1))
    if X.shape[1] > settings.MOST_AXES and not categorical.any() and scales.are_like_counts(some):
        return SparseEncoding.fit(sparse.csr_array(_filled_rows(X, N_FITTED)))
    return TableEncoding.fit(_dense(some), categorical)


def restore_encoding(stored: dict[str, Any]) -> Encoding:
    """The inverse of ``vars``."""
    return SparseEncoding(**stored) if "used" in stored else TableEncoding(**stored)


def migrate_encoding(stored: dict[str, Array], n_categories: Indices) -> dict[str, Any]:
    """The state of format 2 as that of today. ``n_categories`` is 0 for a column of numbers."""
    if "used" in stored:
        return stored
    source = np.repeat(np.arange(len(n_categories)), np.maximum(n_categories, 1))
    places = np.arange(len(source)) - np.searchsorted(source, source)
    return stored | {
        "source": source,
        "category": np.where(n_categories[source] > 0, places, _NUMBER),
        "knees": np.zeros(len(source)),
        "weights": np.ones(len(source), np.float32),  # the stored view has them already
        "unit_rows": False,
        "by_direction": False,  # likewise
    }


def principal_axes(centred: Table, count: int) -> tuple[Table, Table]:
    """The variances along the ``count`` leading axes, and those axes as columns."""
    if centred.shape[1] > 8 * count:
        _, values, rows = randomized_svd(centred, count, n_iter=3, random_state=0)
        return values**2 / len(centred), rows.T
    variances, axes = linalg.eigh(centred.T @ centred / len(centred), driver="evd")
    return variances[-count:].clip(0), axes[:, -count:]


def _filled_rows(X: Features, count: int) -> Features:
    """A sample without the empty rows, unless all are empty."""
    X = X[sample(count, X.shape[0])]
    filled = np.flatnonzero(~Dataset(X).empty)
    return X[filled] if len(filled) else X


def _lay_out(X: Array, categorical: Mask) -> tuple[Indices, Indices]:
    """The input column and the category of each output column. No input column goes without."""
    counts = {
        column: np.bincount(X[X[:, column] >= 0, column].astype(np.intp), minlength=1)
        for column in np.flatnonzero(categorical)
    }
    too_rare = np.sort(np.concatenate([np.zeros(_MOST_INDICATORS + 1), *counts.values()]))
    too_rare = too_rare[-_MOST_INDICATORS - 1]
    categories = [np.array([_NUMBER])] * X.shape[1]
    for column, count in counts.items():
        categories[column] = np.union1d(np.flatnonzero(count > too_rare), count.argmax())
    return np.repeat(np.arange(X.shape[1]), list(map(len, categories))), np.concatenate(categories)


def _expand(X: Array, source: Indices, category: Indices, knees: Floats) -> Array:
    """The output columns before they are scaled. Plain numbers are not copied."""
    indicators, bent = category != _NUMBER, knees > 0
    if not (indicators.any() or bent.any()):
        return X
    values = X[:, source]
    np.copyto(values, values == category, where=indicators & ~np.isnan(values))
    with np.errstate(over="ignore"):
        values[:, bent] = np.arcsinh(values[:, bent] / knees[bent])
    return values


def _dense(X: Features) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def _unit_sparse_rows(X: sparse.csr_array) -> sparse.csr_array:
    """Missing values count as zeros."""
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    X = sparse.csr_array((np.nan_to_num(X.data), X.indices, X.indptr), shape=X.shape)
    values = divide(X.data, abs(X).max(axis=1).toarray().ravel()[rows])
    values = divide(values, np.sqrt(np.bincount(rows, values**2))[rows])
    return sparse.csr_array((values.astype(np.float32), X.indices, X.indptr), shape=X.shape)
