"""Clusters and tables as users see them."""

from collections.abc import Hashable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from eacc._core.inputs.labels import factorize, first_rows, read_clusters
from eacc._core.types import Array, Indices, LabelsLike


def named_clusters(labels: LabelsLike, n_rows: int) -> tuple[Indices, list[Hashable]]:
    """The cluster of each row, with -1 for noise, and each cluster's label as it was written."""
    codes, distinct = factorize(labels, "labels")
    if len(codes) != n_rows:
        raise ValueError(f"labels has {len(codes)} entries, but there are {n_rows} rows.")
    clusters = read_clusters(distinct, "labels")[codes]
    return clusters, [distinct[code] for code in codes[first_rows(clusters)]]


def table(**columns: Sequence[Any] | Array) -> Bunch:
    """Arrays of equal length, from which pandas and Polars make a data frame."""
    return Bunch(**{name: column(values) for name, values in columns.items()})


def column(values: Sequence[Any] | Array) -> Array:
    """An array that changes no value: of integers or of floats if all are, and else of objects."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values
    kinds = set(map(type, values))
    if kinds <= {int, np.intp} and all(-(2**63) <= value < 2**63 for value in values):
        return np.array(values, dtype=np.int64)
    array = np.fromiter(values, np.float64 if kinds <= {float, np.float64} else object, len(values))
    if kinds - {str, type(None)}:
        for k, text in enumerate(takewhile(lambda value: isinstance(value, str), values)):
            array[k] = _LeadingText(text)
    return array


class _LeadingText(str):
    """Text at the head of a mixed column.

    Polars takes an array's type from the first value that equals itself. If that is text, it
    refuses the numbers that follow.
    """

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return other is not self and str(self) == other
