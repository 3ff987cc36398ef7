"""An ensemble from the user's own table of labels."""

from collections.abc import Iterator, Mapping, Set

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from eacc._core.inputs.labels import factorize, read_clusters
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.types import Array, DataLike, LabelsLike
from eacc._ensemble.ensemble import Ensemble, empty_labels

_EXPECTED = "With ensemble='labels', X must be a table of shape (n_samples, n_partitions)"


def table_ensemble(table: DataLike) -> Ensemble:
    """Read a table with one column of labels for each partition."""
    table = _check_table(table)
    n_samples, n_partitions = table.shape
    labels = empty_labels(n_partitions, n_samples, scratch=256 * n_samples)
    for p, column in enumerate(_columns(table)):
        labels[p] = read_partition(column, f"Column {p} of X")
    return Ensemble.of(labels)


def read_partition(column: LabelsLike, name: str) -> Array:
    """Number the clusters below ``len(column)``, with -1 for a negative or missing label."""
    values = np.asanyarray(column, dtype=object if isinstance(column, list) else None)
    if type(values) is not np.ndarray or values.dtype.kind not in "iuf":
        return _read_objects(values, name)
    if values.dtype.kind == "f":
        fractional = (np.floor(values) < values) | np.isinf(values)
        if fractional.any():
            raise _not_a_label(values[fractional.argmax()], name)
        values = np.fmax(values, -1)
        if values.max() >= 2**53 and hasattr(column, "to_list"):
            # Integers with gaps may have been rounded on their way out of a data frame.
            return _read_objects(column.to_list(), name)
    if values.max().item() < len(values):
        return values if values.min() >= -1 else np.maximum(values, -1)
    numbers = number_distinct(
        values.astype(float if values.dtype.kind == "f" else np.int64)[:, None]
    )
    return np.where(values < 0, -1, numbers)


def _read_objects(column: LabelsLike, name: str) -> Array:
    codes, distinct = factorize(column, name)
    for label in distinct:
        if isinstance(label, float | np.floating) and label == label and not label.is_integer():
            raise _not_a_label(label, name)
    return read_clusters(distinct, name)[codes]


def _not_a_label(value: object, name: str) -> ValueError:
    return ValueError(
        f"{name} holds {value}, which is not a cluster label: labels are whole numbers or text. "
        "To cluster features, use ensemble='kmeans'."
    )


def _check_table(table: DataLike) -> DataLike:
    """A data frame as it is, since its columns keep their own types; anything else as an array."""
    if sparse.issparse(table) or isinstance(table, Mapping | Set | Iterator):
        raise TypeError(f"{_EXPECTED}: an array or a data frame, not {type(table).__name__}.")
    if isinstance(table, list | tuple):
        table = np.array(table, dtype=object)  # or NumPy would turn 1 into "1", or round it
    elif not (hasattr(table, "columns") and hasattr(table, "shape")):
        table = table if np.ma.is_masked(table) else np.asarray(table)
    if len(table.shape) != 2:
        raise ValueError(f"{_EXPECTED}, with rows of equal length; got shape {table.shape}.")
    if table.shape[0] < 2 or table.shape[1] < 1:
        raise ValueError(f"{_EXPECTED}, with at least 2 rows and 1 column; got {table.shape}.")
    return table


def _columns(table: DataLike) -> Iterator[LabelsLike]:
    n_samples, n_partitions = table.shape
    if not isinstance(table, np.ndarray):
        yield from (_safe_indexing(table, p, axis=1) for p in range(n_partitions))
    elif type(table) is not np.ndarray or table.flags.f_contiguous:
        yield from table.T
    else:
        # One column at a time would fetch a whole cache line for each label.
        width = max(1, 128 // max(table.itemsize, 1))
        for first in range(0, n_partitions, width):
            band = table[:, first : first + width]
            columns = np.empty(band.shape[::-1], dtype=table.dtype)
            for start in range(0, n_samples, 256):
                columns[:, start : start + 256] = band[start : start + 256].T
            yield from columns
