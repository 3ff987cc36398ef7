"""Rows are matched by position. pandas matches them by index, so its users may expect that."""

from typing import Any

from eacc._core.notices import warn
from eacc._core.types import DataLike


def row_index(values: DataLike) -> Any:
    """The index of a pandas frame or series, or None."""
    return values.index if hasattr(values, "reindex") and hasattr(values, "iloc") else None


def warn_if_reordered(index: Any, owner: str, **per_row: DataLike) -> None:
    """Warn of each argument whose `row_index` is ``index``, that of ``owner``, in another order."""
    for name, values in per_row.items():
        own = row_index(values)
        if index is None or own is None or len(own) != len(index) or own.equals(index):
            continue
        if set(own) == set(index):
            warn(
                f"{name} has the index of {owner} in another order, but is read by position. To "
                f"align it, pass {name}.reindex({owner}.index); if its order is right, pass "
                f"{name}.to_numpy()."
            )
