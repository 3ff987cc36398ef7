"""Reading features and sample weights as users hold them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from eacc._core.arrays import masked_as_nan, seconds
from eacc._core.memory import require_memory
from eacc._core.types import Array, DataLike, Features, Floats


def read_features(
    X: DataLike,
    user: str,
    *,
    name: str = "X",
    names: Sequence[str | int] | None = None,
    copy: bool = False,
    min_rows: int = 1,
    accept_sparse: bool = False,
    keep_float32: bool = False,
    allow_nan: bool = False,
    first_row: int = 0,
) -> Features:
    """X as a C array of finite float64. ``user`` names the estimator or function in errors.

    With ``keep_float32``, float32 and float16 give float32. With ``accept_sparse``, a sparse X
    gives a new CSR array with sorted columns and no stored zeros. If X is a block of the user's
    rows, errors count from ``first_row``. They call the columns by their ``names``.
    """
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        X = seconds(X)
    if sparse.issparse(X) and not accept_sparse:
        raise TypeError(
            f"{user} needs dense features, but {name} is sparse. Reduce it first with "
            f"sklearn.decomposition.TruncatedSVD, or call {name}.toarray() if that fits. "
            "EAC with ensemble='graph', GuidedEAC, NBC and CNBC take it as it is."
        )
    if hasattr(X, "columns") and not len(X.columns):
        raise ValueError(f"{name} has no columns. Check the separator with which it was read.")
    dtype = np.dtype(np.float32 if keep_float32 and _is_single(X) else np.float64)
    if sparse.issparse(X):
        size = (dtype.itemsize + 8) * X.nnz + 8 * X.shape[0]
    else:
        size = dtype.itemsize * math.prod(getattr(X, "shape", ()))
    if copy or sparse.issparse(X) or getattr(X, "dtype", None) != dtype:
        require_memory(size, f"A {dtype} copy of {name}", "Fit a sample of the rows.")
    with np.errstate(over="ignore"):
        features = check_array(
            masked_as_nan(X),
            accept_sparse="csr",
            dtype=dtype,
            order="C",
            copy=copy or sparse.issparse(X),
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            estimator=user,
            input_name=name,
        )
    if sparse.issparse(features):
        features = sparse.csr_array(features)
        features.check_format()
        features.sum_duplicates()
        features.eliminate_zeros()
    _check_finite(features, name, names, allow_nan, first_row)
    return features


def as_matrix(X: DataLike, *, accept_sparse: bool) -> DataLike:
    """Lists, a cursor, a series of vectors and a sparse frame as the matrices they stand for."""
    if hasattr(X, "to_numpy") and not hasattr(X, "columns"):  # a series
        X = np.asarray(X)
    if isinstance(X, np.ndarray) and X.dtype.names:  # records
        X = X.tolist()
    if isinstance(X, Iterator) or (isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype == object):
        X = list(X)
    if isinstance(X, list | tuple):
        return _stack(X)
    kinds = set(X.dtypes) if hasattr(X, "iloc") else set()
    if kinds and all(hasattr(kind, "fill_value") for kind in kinds):  # pandas' sparse columns
        zeros = all(kind.fill_value == 0 for kind in kinds)
        return X.sparse.to_coo() if accept_sparse and zeros else X.sparse.to_dense()
    return X


def _stack(rows: Sequence[Any]) -> Array:
    if rows and isinstance(rows[0], str):
        raise ValueError(
            f"Expected a 2D array, got texts such as {rows[0]!r:.60}. Turn them into features with "
            "an encoder, such as sklearn.feature_extraction.text.TfidfVectorizer."
        )
    try:
        matrix = np.asarray(rows)
    except ValueError as error:
        shapes = [np.asarray(row, dtype=object).shape for row in rows]
        for row in (row for row, shape in enumerate(shapes) if shape != shapes[0]):
            error.args = (
                f"The rows must be of one length, but row {row} has shape {shapes[row]} and row 0 "
                f"has {shapes[0]}. Drop the rows that are missing or incomplete.",
            )
            break
        raise
    return np.array(rows, dtype=object) if matrix.dtype.kind in "SU" else matrix


def read_vector(values: DataLike, name: str) -> Floats:
    """One finite number for each row."""
    if np.ndim(values) != 1:
        raise ValueError(f"{name} must hold one number for each row; got shape {np.shape(values)}.")
    return read_features(np.asanyarray(values)[:, None], name, name=name)[:, 0]


def read_sample_weight(sample_weight: DataLike, n_samples: int) -> Floats | None:
    """A private vector of weights that are finite, not negative and not all zero, or None."""
    if sample_weight is None:
        return None
    given = np.asanyarray(sample_weight)
    if given.shape not in [(), (n_samples,), (n_samples, 1)]:
        raise ValueError(
            f"sample_weight has shape {given.shape}, but there are {n_samples} rows. "
            "Give one weight for each."
        )
    try:
        column = read_features(given.reshape(-1, 1), "sample_weight", name="it", allow_nan=True)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold finite numbers: {error}") from error
    weights = np.broadcast_to(column[:, 0], n_samples).copy()
    for row in np.flatnonzero(~(weights >= 0))[:1]:
        found = f"negative ({weights[row]})" if weights[row] < 0 else "missing (NaN)"
        raise ValueError(f"The sample_weight of row {row} is {found}. Weights must be 0 or more.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. At least one must be positive.")
    with np.errstate(over="ignore"):
        if np.isinf(weights.sum()):
            raise ValueError("The sum of sample_weight is beyond floating point. Rescale it.")
    return weights


def _check_finite(
    features: Features, name: str, names: Sequence[str | int] | None, allow_nan: bool, first: int
) -> None:
    values = features.data if sparse.issparse(features) else features.ravel()
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()):  # the usual case, which needs no mask
            return
    for k in np.flatnonzero(np.isinf(values) if allow_nan else ~np.isfinite(values))[:1]:
        if sparse.issparse(features):
            row, column = np.searchsorted(features.indptr, k, side="right") - 1, features.indices[k]
        else:
            row, column = divmod(k, features.shape[1])
        where = f"row {first + row}, column {repr(names[column]) if names else column}"
        found = "NaN, a missing value," if np.isnan(values[k]) else "infinity"
        raise ValueError(f"{name} contains {found} in {where}.")


def _is_single(X: DataLike) -> bool:
    kinds = set(X.dtypes) if hasattr(X, "dtypes") else {getattr(X, "dtype", None)}
    # Polars and pandas' nullable types print as "Float32", and swapped bytes as ">f4".
    return all(str(kind).lower() in ("float32", "float16", ">f4", ">f2") for kind in kinds)
