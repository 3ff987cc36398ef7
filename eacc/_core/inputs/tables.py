"""A data frame of numbers, categories and gaps, as a matrix.

A numeric column stays one column. Any other becomes a block of 0 and 1, with a column for each
category. A missing value is NaN, across its block, and so is a category that the fit did not see.
"""

import re
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any, TypedDict

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import Series

from eacc._core.inputs.features import read_features
from eacc._core.inputs.labels import is_missing, number_values
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.types import Array, DataLike, Features, Floats, Indices, Mask

_FEW = 10  # so many distinct texts are categories, whatever they look like
_MOST_CATEGORIES = 256  # of a column; the rarer ones count as missing
_SENTENCE = 8  # words
_LIKE_A_NUMBER = re.compile(r"[-+−$€£\s]*\d[\d.,'\s]*([eE][-+]?\d+)?[%$€£\s]*")


class Columns(TypedDict):
    """How a table was read, in plain values that a stored model can hold."""

    count: int
    categories: dict[int, list[Hashable]]  # by position, of the columns that are not numeric


def read_table(
    X: DataLike, user: str, columns: Columns | None = None, **options: Any
) -> tuple[Features, Columns]:
    """Encode X, as ``columns`` says if it is given. ``options`` are those of `read_features`."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        if columns and columns["categories"]:
            raise TypeError(f"{user} was fitted on a data frame with categories, and needs one.")
    elif (columns and columns["categories"]) or not _is_uniform(frame):
        columns = columns or _find_columns(frame)
        options.update(allow_nan=True, copy=False)
        return read_features(_encode(frame, columns), user, **options), columns
    else:
        options["allow_nan"] = True
    features = read_features(X, user, **options)
    return features, Columns(count=features.shape[1], categories={})


def layout(columns: Columns) -> tuple[Indices, Mask]:
    """For each column of the matrix: the table's column that gave it, and if that is discrete."""
    widths = np.ones(columns["count"], dtype=np.intp)
    for position, categories in columns["categories"].items():
        widths[position] = max(len(categories), 1)
    source = np.repeat(np.arange(len(widths)), widths)
    return source, np.isin(source, list(columns["categories"]))


def _is_uniform(frame: nw.DataFrame) -> bool:
    """Whether NumPy can convert the frame whole."""
    kinds = frame.schema.dtypes()
    return all(kind.is_numeric() for kind in kinds) or all(kind == nw.Datetime for kind in kinds)


def _find_columns(frame: nw.DataFrame) -> Columns:
    found = enumerate(map(_find_categories, frame.iter_columns()))
    categories = {position: values for position, values in found if values is not None}
    return Columns(count=frame.shape[1], categories=categories)


def _find_categories(column: Series) -> list[Hashable] | None:
    """The categories in sorted order, or None for a column of numbers."""
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return None
    codes, values = _distinct(column)
    counts = np.bincount(codes)[[value is not None for value in values]]
    values = [value for value in values if value is not None]
    if column.dtype not in (nw.Categorical, nw.Enum) and _are_numbers(values, counts, column.name):
        return None
    mostly_unique = len(values) > max(_FEW, counts.sum() / 2) or 3 < len(values) == len(codes)
    if mostly_unique or (
        len(values) > _FEW and np.mean([len(str(value).split()) for value in values]) >= _SENTENCE
    ):
        raise ValueError(
            f"Column {column.name!r} has {len(values):,} distinct values in {len(codes):,} rows, "
            f"such as {values[0]!r:.60}, so it holds identifiers or free text, not categories. "
            "Drop it, or turn its text into features with an encoder. If it should hold numbers "
            "or dates, check the separator and the types with which the file was read."
        )
    by_count = sorted(zip(-counts, map(str, values), range(len(values)), strict=True))
    return sorted((values[k] for *_, k in by_count[:_MOST_CATEGORIES]), key=str)


def _are_numbers(values: list[Any], counts: Array, name: str) -> bool:
    """Whether a column of objects or text holds quantities. A mixture is refused."""
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return True
    texts = [str(value).strip() for value in values]
    alike = sum(bool(_LIKE_A_NUMBER.fullmatch(text)) for text in texts)
    if len(texts) <= _FEW or 2 * alike <= len(texts) or any(re.match(r"0\d", t) for t in texts):
        return False
    numbers = _parse(values, name)
    if (numbers % 1).any():
        return True
    if counts.max() > 1:
        warn(
            f"Column {name!r} holds whole numbers as text, and is read as numbers. Give it a "
            "numeric type if that is right, or a categorical one if they are codes."
        )
    return bool(counts.max() > 1)


def _encode(frame: nw.DataFrame, columns: Columns) -> Floats:
    if frame.shape[1] != columns["count"]:
        raise ValueError(f"X has {frame.shape[1]} columns, but the fit had {columns['count']}.")
    source = layout(columns)[0]
    what = f"X as {len(source):,} numeric columns"
    require_memory(9 * len(frame) * len(source), what, "Drop the columns with most categories.")
    matrix = np.zeros((len(frame), len(source)))
    for position, column in enumerate(frame.iter_columns()):
        start, stop = np.searchsorted(source, [position, position + 1])
        if position in columns["categories"]:
            place = {value: k for k, value in enumerate(columns["categories"][position])}
            codes, values = _distinct(column)
            places = np.array([place.get(value, -1) for value in values], dtype=np.intp)[codes]
            matrix[np.arange(len(frame)), start + np.maximum(places, 0)] = 1
            matrix[places < 0, start:stop] = np.nan
        else:
            matrix[:, start] = _numbers(column)
            if np.isinf(matrix[:, start]).any():
                raise ValueError(f"Column {column.name!r} contains infinity. Use NaN for a gap.")
    return matrix


def _numbers(column: Series) -> Array:
    """The column as floats, with times in seconds."""
    values: Any = column.to_numpy()
    if values.dtype.kind in "mM":
        return (values - np.zeros((), values.dtype)) / np.timedelta64(1, "s")
    if values.dtype.kind in "biuf":
        return values
    codes, distinct = _distinct(column)
    return _parse(distinct, column.name)[codes]


def _parse(values: list[Any], name: str) -> Floats:
    try:
        return np.array(values, dtype=object).astype(np.float64)
    except ValueError as error:
        raise ValueError(
            f"Column {name!r} is taken for numbers, but {error}. Name the file's marks for gaps "
            "and decimals when you read it, or give the column a categorical type."
        ) from error


def _distinct(column: Series) -> tuple[Indices, list[Any]]:
    """`factorize`, with plain values: None for a gap, numbers, and text without spare spaces."""

    def plain(value: Any) -> Any:
        if is_missing(value) or not str(value).strip():
            return None
        value = value.item() if isinstance(value, np.number | np.bool_) else value
        value = float(value) if isinstance(value, Decimal) else value
        return value if type(value) in (bool, int, float) else " ".join(str(value).split())

    try:
        codes, values = number_values(column.to_list())
    except TypeError as error:
        raise TypeError(
            f"Column {column.name!r} holds several values in each row. Spread them over columns, "
            "or pass embeddings as one array."
        ) from error
    merged, values = number_values([plain(value) for value in values])
    return merged[codes], values
