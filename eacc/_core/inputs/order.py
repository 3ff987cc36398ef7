"""Rows are matched by position, unless both sides carry the same pandas index."""

from typing import TypeAlias

import numpy as np

from eacc._core.types import Array, DataLike

RowIndex: TypeAlias = range | Array | None


def row_index(values: DataLike) -> RowIndex:
    """The index of a pandas frame or series, as plain values that a stored model can hold."""
    if not (hasattr(values, "reindex") and hasattr(values, "iloc")):
        return None
    index = values.index
    if hasattr(index, "step"):
        return range(index.start, index.stop, index.step)
    is_zoned = getattr(index, "tz", None) is not None
    keys = (index.tz_convert(None) if is_zoned else index).to_numpy(copy=True)
    if keys.dtype.kind != "O":
        return keys
    return np.array([key if type(key) in (str, int) else str(key) for key in keys], dtype=object)


def aligned(values: DataLike, index: RowIndex, name: str) -> DataLike:
    """``values`` in the order of ``index``, if they have the same in another. Else as they are."""
    own = None if index is None else row_index(values)
    if index is None or own is None or len(own) != len(index):
        return values
    mine, wanted = values.set_axis(own).index, values.set_axis(index).index
    if mine.equals(wanted) or not (wanted.isin(mine).all() and mine.isin(wanted).all()):
        return values
    if not mine.is_unique:
        raise ValueError(
            f"{name} has the index of the rows in another order, but it repeats "
            f"{mine[mine.duplicated()].tolist()[0]!r}, so the two cannot be aligned. Make the "
            f"index unique, or pass {name}.to_numpy() if its order is right."
        )
    return values.iloc[mine.get_indexer(wanted)]
