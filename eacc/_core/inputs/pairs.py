"""Reading pairs of rows as users hold them."""

from collections.abc import Mapping, Set, Sized
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from eacc._core.arrays import as_list
from eacc._core.inputs.entries import stored_entries
from eacc._core.inputs.labels import is_missing
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.types import Array, DataLike, Floats, Indices, PairsLike

_FEWER_PAIRS = "Where the pairs come from classes or files, pass partial_labels or sources instead."


def read_pairs(pairs: PairsLike, n_samples: int, name: str) -> tuple[Indices, Floats]:
    """Distinct pairs ``i <= j`` in sorted order, each with the largest weight that it was given."""
    if sparse.issparse(pairs):
        rows, weights = _from_matrix(pairs, n_samples, name)
    else:
        rows = _from_list(pairs, n_samples, name)
        weights = np.ones(len(rows))
    keys = np.minimum(*rows.T).astype(np.int64) * n_samples + np.maximum(*rows.T)
    distinct, which = np.unique(keys, return_inverse=True)
    largest = np.zeros(len(distinct))
    np.maximum.at(largest, which, weights)
    return np.column_stack(np.divmod(distinct, n_samples)).astype(np.intp), largest


def read_positions(rows: DataLike, n_samples: int, name: str) -> Indices:
    """The positions of single rows."""
    listed = [] if rows is None else list(rows) if np.iterable(rows) else [rows]
    for row in listed:
        is_number = isinstance(row, Real) and not isinstance(row, bool)
        if not (is_number and 0 <= row < n_samples and row == int(row)):
            raise ValueError(
                f"{name} has the entry {row!r}, but must hold row positions, whole numbers from 0 "
                f"to {n_samples - 1}. For a mask, pass np.flatnonzero(mask)."
            )
    return np.array(listed, dtype=np.intp)


def _from_matrix(matrix: sparse.sparray, n_samples: int, name: str) -> tuple[Indices, Floats]:
    if matrix.shape != (n_samples, n_samples):
        raise ValueError(
            f"{name} as a sparse matrix must have shape ({n_samples}, {n_samples}), one row and "
            f"column for each sample; got {matrix.shape}."
        )
    *ends, weights = stored_entries(matrix, name)
    rows = np.column_stack(ends).astype(np.intp)
    bad = np.flatnonzero(~(weights >= 0))
    if len(bad):
        raise ValueError(
            f"{name} has the entry {weights[bad[0]]} at {tuple(rows[bad[0]].tolist())}; "
            "a weight must be a number that is not negative, or inf for a hard pair."
        )
    return rows[weights > 0], weights[weights > 0]


def _from_list(pairs: PairsLike, n_samples: int, name: str) -> Indices:
    valid = f"pairs of row positions, whole numbers from 0 to {n_samples - 1}"
    if isinstance(pairs, Mapping) and not isinstance(pairs, Set) and pairs:
        raise TypeError(f"{name} must hold {valid}; give weights as a sparse matrix, not a dict.")
    count = len(pairs) if isinstance(pairs, Sized) and np.iterable(pairs) else 0
    require_memory(100 * count, f"Reading {count:,} pairs of {name}", _FEWER_PAIRS)
    table = _as_table(pairs)
    if table.size == 0:
        if len(table) == 0 and table.shape[-1] > 2:
            warn(
                f"{name} has {table.shape[-1]} columns and no rows, so it holds no pair. If it "
                "comes from a file, check the line endings with which that was read."
            )
        return np.empty((0, 2), dtype=np.intp)
    if table.ndim != 2 or table.shape[1] != 2:
        raise ValueError(
            f"{name} must hold {valid}, in shape (m, 2) as in [(0, 1)], or be a sparse matrix; "
            f"got shape {table.shape}, starting with {table.reshape(-1)[:3].tolist()}."
            + _advice_on_shape(table)
        )
    positions = _as_numbers(table)
    good = (positions >= 0) & (positions < n_samples) & (positions == np.floor(positions))
    if not good.all():
        culprit = tuple(table[np.argmin(good.all(axis=1))].tolist())
        raise ValueError(
            f"{name} has the pair {culprit}, but must hold {valid}." + _advice_on_values(culprit)
        )
    return positions.astype(np.intp)


def _as_table(pairs: PairsLike) -> Array:
    """An array of the values as written: NumPy would quietly turn a list's True into 1."""
    if pairs is None:
        return np.empty(0)
    if isinstance(pairs, str | bytes) or not np.iterable(pairs):
        return np.asarray(pairs)
    if len(getattr(pairs, "columns", ())) == 1:  # each cell may hold a pair
        pairs = _safe_indexing(pairs, 0, axis=1)
    if len(getattr(pairs, "shape", ())) < 2 or isinstance(pairs, np.ma.MaskedArray):
        return np.array([_as_sequence(pair) for pair in as_list(pairs)], dtype=object)
    if len(set(getattr(pairs, "dtypes", ()))) > 1:  # a data frame would pick one type for both
        return np.array([as_list(pairs[name]) for name in pairs.columns], dtype=object).T
    return np.asarray(pairs)


def _as_sequence(pair: object) -> object:
    if isinstance(pair, tuple | list):
        return pair
    if isinstance(pair, Mapping):  # a record
        return tuple(pair.values())
    return tuple(pair) if isinstance(pair, Set) else pair


def _as_numbers(table: Array) -> Floats:
    """The table as floats, with NaN for booleans, text and anything else that is no number."""
    if table.dtype.kind in "iuf":
        return table.astype(np.float64)
    values = table.ravel().tolist()
    numeric = {kind for kind in set(map(type, values)) if issubclass(kind, Real)} - {bool}
    numbers = [
        value if type(value) in numeric and 0 <= value < 2**63 else np.nan for value in values
    ]
    return np.array(numbers, dtype=np.float64).reshape(table.shape)


def _advice_on_shape(table: Array) -> str:
    if table.ndim == 1 and any(map(np.ndim, table)):
        k = next(k for k, pair in enumerate(table) if np.shape(pair) != (2,))
        return f" Item {k} is {table[k]!r}, not a pair."
    if table.ndim == 2 and table.shape[1] == 3:
        return " Drop any column that is an index. Weights go in a sparse matrix."
    if table.ndim == 2 and len(table) == 2:
        return " If these are the first rows and the second rows, use np.column_stack."
    return ""


def _advice_on_values(pair: tuple[Any, ...]) -> str:
    if any(isinstance(value, str | bytes) for value in pair):
        return (
            " These are strings of text: convert positions with int(), look identifiers up with "
            "pandas.Index.get_indexer, and skip any header."
        )
    if any(is_missing(value) for value in pair if not np.ndim(value)):
        return " A value is missing: drop the empty and incomplete rows."
    return ""
