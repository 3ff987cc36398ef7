"""Reading labels as users hold them, and numbering clusters."""

from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from eacc._core.arrays import as_list
from eacc._core.inputs.spelling import folded
from eacc._core.types import Array, Indices, LabelsLike

# What -1 and the missing values of Python, NumPy, pandas and Polars become as text.
UNKNOWN_TEXT = frozenset(["", "-1", "-1.0", "nan", "NaN", "None", "<NA>", "NaT"])


def factorize(labels: LabelsLike, name: str) -> tuple[Indices, list[Hashable]]:
    """Number the distinct labels in order of first row; return the numbers and the labels.

    Spellings that differ in case or spaces are one label, the commonest, unless the type is
    categorical.
    """
    if isinstance(labels, str | bytes | Mapping | Set) or not np.iterable(labels):
        raise TypeError(f"{name} must hold one label for each row; got {type(labels).__name__}.")
    shape = getattr(labels, "shape", ())
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(f"{name} must hold one label for each row; got shape {shape}.")
        is_frame = hasattr(labels, "columns")  # whose column keeps its own type
        labels = _safe_indexing(labels, 0, axis=1) if is_frame else np.asanyarray(labels)[:, 0]
    if type(labels) is np.ndarray and labels.dtype.kind in "biuf":
        small = labels.dtype.kind == "i" and len(labels) and labels.min() >= -1
        if small and labels.max() < len(labels):  # the usual case, which needs no sort
            numbers = number_by_first_row(np.add(labels, 1, dtype=np.intp))
        else:
            numbers = number_by_first_row(np.unique(labels, return_inverse=True)[1])
        return numbers, labels[first_rows(numbers)].tolist()
    try:
        codes, distinct = number_values(_unwrap(as_list(labels)))
    except TypeError as error:
        raise TypeError(f"{name} must hold one hashable label for each row: {error}.") from error
    has_text = any(issubclass(kind, str | bytes) for kind in set(map(type, distinct)))
    if not has_text or _is_categorical(labels):
        return codes, distinct
    merged = number_values(map(_meaning, distinct))[0]
    by_count = np.argsort(-np.bincount(codes), kind="stable")
    return merged[codes], [distinct[k] for k in by_count[first_rows(merged[by_count])]]


def number_values(values: Iterable[Hashable]) -> tuple[Indices, list[Any]]:
    """Number the unequal values in order of first occurrence; return the numbers and the values."""
    seen: dict[Hashable, int] = {}
    numbers = [seen.setdefault(value, len(seen)) for value in values]
    return np.array(numbers, dtype=np.intp), list(seen)


def drop_unknown(codes: Indices, distinct: list[Hashable]) -> tuple[Indices, list[Hashable]]:
    """Renumber the result of `factorize`, with -1 for every way of writing "unknown"."""
    known = [label != -1 if type(label) is int else not _is_unknown(label) for label in distinct]
    return _keep(codes, known), list(compress(distinct, known))


def read_clusters(labels: LabelsLike, name: str) -> Indices:
    """Number a clustering from 0, with -1 for noise: any negative or missing label."""
    codes, distinct = drop_unknown(*factorize(labels, name))
    return _keep(codes, [not (isinstance(label, int | Real) and label < 0) for label in distinct])


def number_by_first_row(labels: Array) -> Indices:
    """Renumber small integers from 0 in order of first row. Negative ones become -1."""
    if labels.dtype != np.intp or labels.min(initial=0) < -1:
        labels = np.maximum(labels, -1, dtype=np.intp)
    rows = first_rows(labels)
    present = np.flatnonzero(rows < len(labels))
    numbers = np.full(len(rows) + 1, -1, dtype=np.intp)
    numbers[present[np.argsort(rows[present])]] = np.arange(len(present))
    return numbers[labels]


def first_rows(labels: Array) -> Indices:
    """The first row with each label from 0 up, or ``len(labels)`` if there is none. Skips -1."""
    rows = np.full(labels.max(initial=-1) + 2, len(labels), dtype=np.intp)
    np.minimum.at(rows, labels, np.arange(len(labels)))
    return rows[:-1]


def is_missing(label: Hashable) -> bool:
    same = label == label  # NaN and NaT answer False, and pandas.NA answers NA
    return label is None or not (isinstance(same, bool | np.bool_) and same)


def _is_unknown(label: Hashable) -> bool:
    text = label.decode("latin-1") if isinstance(label, bytes) else label
    if isinstance(text, str):
        return text.strip() in UNKNOWN_TEXT
    return is_missing(label) or label in {-1}


def _meaning(label: Hashable) -> Hashable:
    """Equal for the spellings of one label. A class "none" is no spelling of a missing value."""
    is_written = isinstance(label, str | bytes | Real) and not _is_unknown(label)
    return folded(label) if is_written else (label,)


def _is_categorical(labels: LabelsLike) -> bool:
    """The type's name in pandas, Polars or Arrow."""
    kind = str(getattr(labels, "dtype", getattr(labels, "type", "")))
    return kind.lower().startswith(("categor", "enum", "dictionary"))


def _unwrap(rows: list[Any]) -> list[Any]:
    """The values of a table of one column, as from a database or `csv.reader`; else the rows."""
    if all(isinstance(row, list | tuple | np.ndarray) and len(row) <= 1 for row in rows):
        return [row[0] if len(row) else None for row in rows]
    return rows


def _keep(codes: Indices, kept: list[bool]) -> Indices:
    """Renumber the kept codes in order, and turn the others into -1."""
    return np.append(np.where(kept, np.cumsum(kept, dtype=np.intp) - 1, -1), -1)[codes]
