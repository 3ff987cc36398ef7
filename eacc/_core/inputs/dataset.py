"""The rows of one fit: their values, columns, index and weights, and the distinct points."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from eacc._core.inputs.chunks import Chunks, checksum, is_chunked, is_dask, open_chunks
from eacc._core.inputs.columns import Columns, read_columns
from eacc._core.inputs.features import read_features, read_sample_weight
from eacc._core.inputs.labels import first_rows
from eacc._core.inputs.near_repeats import equalize_near_repeats
from eacc._core.inputs.order import RowIndex, aligned, row_index
from eacc._core.inputs.repeats import number_rows
from eacc._core.types import DataLike, Features, Floats, Indices, Mask

_FEW_COLUMNS = 50  # in no more, the origin is a place like any other


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows as a matrix with one column for each of the input's; see `Columns` for its values.

    Equal rows form one point, and points are numbered in order of first row. `read` takes what
    users hold, and the constructor takes values that are already clean. Wherever it
    makes values its own, it makes rows that differ only by rounding equal.
    """

    X: Features  # None if there are no features, or if they stayed behind in Dask
    sample_weight: Floats | None = None
    columns: Columns = Columns(0)  # noqa: RUF009
    index: RowIndex = None
    chunked: bool = False  # X is the user's own, unchecked, and is never loaded whole
    checksum: int | None = None  # of a memory map, as the fit found it

    @classmethod
    def read(
        cls,
        X: DataLike,
        user: str,
        *,
        sample_weight: DataLike = None,
        like: Columns | None = None,
        grow: bool = False,
        tables: bool = False,
        chunks: bool = False,
        copy: bool = True,
        min_rows: int = 1,
        accept_sparse: bool = True,
        keep_float32: bool = True,
    ) -> Self:
        """Validate X and its weights. ``user`` names the estimator or function in errors.

        New rows are read ``like`` the fitted columns; see `read_columns` for ``grow`` and
        ``tables``. With ``chunks``, a Dask array or a large memory map stays where it is. Without
        ``copy``, the values may be the user's own array, and must not outlive the call. X may be a
        dataset, which is not read again.
        """
        if isinstance(X, cls):
            return replace(X, sample_weight=read_sample_weight(sample_weight, X.n_rows))
        index, chunked = row_index(X), chunks and is_chunked(X)
        read = partial(read_columns, user=user, known=like, tables=tables, min_rows=min_rows)
        if chunked:
            n_rows, width = open_chunks(X).shape
            columns = read(np.zeros((min(n_rows, 2), width)))[1]
        else:
            X, columns = read(
                X, grow=grow, copy=copy, accept_sparse=accept_sparse, keep_float32=keep_float32
            )
            if copy and like is None:
                equalize_near_repeats(X, columns.categories)
        weights = read_sample_weight(aligned(sample_weight, index, "sample_weight"), X.shape[0])
        return cls(X, weights, columns, index, chunked)

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    def chunks(self, n_jobs: int | None = None, verbose: bool = False) -> Chunks:
        """Access in blocks of rows, which are unchecked if the dataset is ``chunked``."""
        return open_chunks(self.X, n_jobs, verbose)

    def take(self, rows: Indices) -> Features:
        """A copy of some rows, in memory and checked, but for NaN."""
        if not self.chunked:
            return self.X[rows]
        read = partial(read_features, user="X", keep_float32=True, allow_nan=True)
        return self.chunks().take_checked(rows, read)

    def subset(self, rows: Indices, index: RowIndex = None) -> Self:
        """Some rows as a private dataset in memory, with their weights."""
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return type(self)(None, weights, self.columns, index).with_values(self.take(rows))

    def with_values(self, X: Features) -> Self:
        """The same rows under other values, such as their directions, which it takes as its own."""
        equalize_near_repeats(X, self.columns.categories)
        return replace(self, X=X)

    def sealed(self) -> Self:
        """The dataset for a model to keep: it can tell if its memory map is written to."""
        is_map = self.chunked and not is_dask(self.X)
        return replace(self, checksum=self._checksum()) if is_map else self

    def require_unchanged(self) -> None:
        if self.checksum is not None and self.checksum != self._checksum():
            raise ValueError(
                "The memory map of the fit has been written to since, and the model keeps no copy "
                "of it. Restore the file, or fit again."
            )

    def _checksum(self) -> int:
        return zlib.crc32(np.array(self.chunks().map("Checksum", checksum), dtype="<u4").tobytes())

    @cached_property
    def point_of_row(self) -> Indices:
        return number_rows(self.X)

    @cached_property
    def first_row(self) -> Indices:
        """Of each point."""
        numbers = self.point_of_row
        return numbers if numbers[-1] == len(numbers) - 1 else first_rows(numbers)

    @property
    def n_points(self) -> int:
        return len(self.first_row)

    @cached_property
    def points(self) -> Features:
        """The distinct rows, in the type of X. Without repeats this is X itself, not a copy."""
        return self.X if self.n_points == self.n_rows else self.X[self.first_row]

    @cached_property
    def counts(self) -> Indices:
        """The number of rows at each point."""
        return np.bincount(self.point_of_row)

    @cached_property
    def weights(self) -> Floats:
        """The total weight of the rows at each point, which may be 0."""
        return np.bincount(self.point_of_row, self.sample_weight).astype(np.float64, copy=False)

    @cached_property
    def empty(self) -> Mask:
        """The rows that say nothing: all gaps and unseen categories, or all zeros if wide."""
        if sparse.issparse(self.X):
            return np.diff(self.X.indptr) == 0
        empty = np.isnan(self.X[:, 0])
        empty[empty] = np.isnan(self.X[empty]).all(axis=1)
        if self.X.shape[1] > _FEW_COLUMNS and not self.columns.categories:
            empty |= ~self.X.any(axis=1)
        return empty

    @cached_property
    def counted_weights(self) -> Floats:
        """The weight of each row, but 0 for the empty ones, unless that would leave none."""
        weights = np.ones(self.n_rows) if self.sample_weight is None else self.sample_weight
        return weights * ~self.empty if weights[~self.empty].any() else weights

    @cached_property
    def has_unit_rows(self) -> bool:
        """Whether the rows are wide and of length 1, as TF-IDF and embeddings are, or empty.

        An empty row is then nearer to every row than most of its true neighbours are.
        """
        if self.X.shape[1] <= _FEW_COLUMNS:
            return False
        lengths = row_norms(self.X[:: 1 + self.n_rows // 1024])
        return bool(lengths.any() and np.allclose(lengths[lengths != 0], 1, rtol=0.01))

    def state(self) -> dict[str, Any]:
        """Arrays and plain values for a stored model. Categories take the bytes that they need."""
        self.require_unchanged()
        X, codes = None if is_dask(self.X) else self.X, None
        if categories := self.columns.categories:
            most = max(map(len, categories.values()))
            codes = np.nan_to_num(self.X[:, list(categories)] + 1).astype(np.min_scalar_type(most))
            X = np.delete(self.X, list(categories), axis=1)
        state = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return state | {"X": X, "codes": codes, "checksum": None, "columns": self.columns.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state = state | {"columns": Columns.from_state(state["columns"])}
        if (codes := state.pop("codes")) is not None:
            places = np.array(list(state["columns"].categories)) - np.arange(codes.shape[1])
            values = np.where(codes > 0, codes.astype(np.float64) - 1, np.nan)
            state["X"] = np.ascontiguousarray(np.insert(state["X"], places, values, axis=1))
        return cls(**state)
