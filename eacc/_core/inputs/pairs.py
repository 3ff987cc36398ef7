"""Reading pairs of rows as users hold them."""

from collections.abc import Iterator, Mapping, Set
from numbers import Real

import numpy as np
from scipy import sparse

from eacc._core.inputs.entries import stored_entries
from eacc._core.types import Array, Floats, Indices, PairsLike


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


def _from_matrix(matrix: sparse.sparray, n_samples: int, name: str) -> tuple[Indices, Floats]:
    if matrix.shape != (n_samples, n_samples):
        raise ValueError(
            f"{name} as a sparse matrix must have shape ({n_samples}, {n_samples}), one row and "
            f"column for each sample; got {matrix.shape}."
        )
    *ends, weights = stored_entries(matrix, name)
    rows = np.column_stack(ends).astype(np.intp)
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise ValueError(
            f"{name} has the entry {weights[bad[0]]} at {tuple(rows[bad[0]].tolist())}; "
            "weights must be finite and not negative."
        )
    return rows[weights > 0], weights[weights > 0]


def _from_list(pairs: PairsLike, n_samples: int, name: str) -> Indices:
    valid = f"pairs of row positions, whole numbers from 0 to {n_samples - 1}"
    if isinstance(pairs, Mapping) and pairs:
        raise TypeError(f"{name} must hold {valid}; give weights as a sparse matrix, not a dict.")
    table = _as_table(pairs)
    if table.size == 0:
        return np.empty((0, 2), dtype=np.intp)
    if table.ndim != 2 or table.shape[1] != 2:
        raise ValueError(
            f"{name} must hold {valid}, in shape (m, 2) as in [(0, 1)], or be a sparse matrix; "
            f"got shape {table.shape}, starting with {table.reshape(-1)[:3].tolist()}."
        )
    positions = _as_numbers(table)
    good = (positions >= 0) & (positions < n_samples) & (positions == np.floor(positions))
    if not good.all():
        culprit = tuple(table[np.argmin(good.all(axis=1))].tolist())
        raise ValueError(f"{name} has the pair {culprit}, but must hold {valid}.")
    return positions.astype(np.intp)


def _as_table(pairs: PairsLike) -> Array:
    """An array of the values as written: NumPy would quietly turn a list's True into 1."""
    if pairs is None or isinstance(pairs, Mapping):
        return np.empty(0)
    if isinstance(pairs, list | tuple | Set | Iterator) or getattr(pairs, "ndim", 2) == 1:
        listed = [tuple(pair) if isinstance(pair, Set) else pair for pair in pairs]
        return np.array(listed, dtype=object)
    if isinstance(pairs, np.ma.MaskedArray):
        return np.array(pairs.tolist(), dtype=object)
    if len(set(getattr(pairs, "dtypes", ()))) > 1:  # a data frame would pick one type for both
        return np.array([list(pairs[name]) for name in pairs.columns], dtype=object).T
    return np.asarray(pairs)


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
