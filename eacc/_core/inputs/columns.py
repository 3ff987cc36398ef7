"""A table as a matrix with one column for each of its own, and the record of how it was read."""

import datetime as dt
from dataclasses import dataclass, field, replace
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from eacc._core.inputs.cells import Category, ColumnValues, Kind
from eacc._core.inputs.features import as_matrix, read_features
from eacc._core.inputs.suspects import find_missing_codes, is_identifier
from eacc._core.memory import require_memory
from eacc._core.types import Array, DataLike, Features, Floats

_MAPPINGS = "categories", "times", "missing_codes"


@dataclass(frozen=True)
class Columns:
    """How the columns were read. The mappings are by position, and leave out plain numbers.

    A category is held as its position in ``categories``, a date as seconds since 1970 in UTC, a
    duration as seconds, and a gap as NaN.
    """

    count: int
    names: list[str | int] | None = None
    categories: dict[int, list[Category]] = field(default_factory=dict)
    times: dict[int, Kind] = field(default_factory=dict)
    missing_codes: dict[int, list[float]] = field(default_factory=dict)  # such as 999
    # Formats 1 and 2 did not record which numbers were times. Any may be, with so many a second.
    ticks: float | None = None

    def name(self, column: int) -> str | int:
        return int(column) if self.names is None else self.names[column]

    def kind(self, column: int) -> Kind:
        return "category" if column in self.categories else self.times.get(column, "number")

    def decode(self, column: int, value: float) -> Any:
        """A value of the matrix as the user would write it, or None for a gap."""
        kind = self.kind(column)
        if np.isnan(value):
            return None
        if kind == "category":
            return self.categories[column][int(value)]
        if kind == "number":
            return float(value)
        span = dt.timedelta(seconds=float(value))
        return dt.datetime(1970, 1, 1) + span if kind == "date" else span

    def arrange(self, X: DataLike) -> DataLike:
        """A frame that has these columns in another order, in this one. Else X itself."""
        frame = _as_frame(X)
        if frame is None or self.names is None or (names := _names(frame)) == self.names:
            return X
        place = {name: position for position, name in enumerate(names)}
        if place.keys() != set(self.names):
            return X
        return frame[:, [place[name] for name in self.names]].to_native()

    def state(self) -> dict[str, Any]:
        """Plain values that JSON keeps as they are."""
        state = vars(self)
        return state | {name: [list(item) for item in state[name].items()] for name in _MAPPINGS}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        mappings: dict[str, Any] = {name: dict(state[name]) for name in _MAPPINGS}
        return cls(**state | mappings)


def read_columns(
    X: DataLike,
    user: str,
    known: Columns | None = None,
    *,
    tables: bool,
    grow: bool = False,
    **options: Any,
) -> tuple[Features, Columns]:
    """X as a matrix, read like the ``known`` columns if they are given.

    Only ``tables`` may hold categories and gaps. With ``grow``, unseen categories are added after
    the known ones, and not read as gaps. ``options`` are those of `read_features`.
    """
    gaps = options.setdefault("allow_nan", tables)
    X = X if known is None else known.arrange(X)
    frame = _as_frame(X)
    names = None if frame is None else _names(frame)
    if known is not None:
        _require_same_names(names, known.names)
    X = as_matrix(X, accept_sparse=options.get("accept_sparse", False))
    if cells := _split(X, known, tables):
        columns = known or _find_columns(cells, names, tables)
        _require_count(len(cells), columns, user)
        if grow:
            grown = {j: [*old, *cells[j].categories(old)] for j, old in columns.categories.items()}
            columns = replace(columns, categories=grown)
        matrix, options["copy"] = _encode(cells, columns, tables), False
        features = read_features(matrix, user, names=names, **options)
    elif known is not None and (known.categories or known.times):
        what = "categories" if known.categories else "dates or durations"
        raise TypeError(f"{user} was fitted on a table with {what}, and needs one.")
    else:
        features = read_features(X, user, names=names, **options)
        columns = known or Columns(features.shape[1], names)
        _require_count(features.shape[1], columns, user)
    if known is None and isinstance(features, np.ndarray):
        _refuse_identifiers(features, columns, frame, cells)
        codes = find_missing_codes(features, skip={*columns.categories, *columns.times})
        columns = replace(columns, missing_codes=codes)
    return _without_missing_codes(features, columns, gaps), columns


def _as_frame(X: DataLike) -> nw.DataFrame | None:
    frame = None if isinstance(X, np.ndarray) else nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy data frame. Bring it into memory with collect() or compute().")
    return frame if isinstance(frame, nw.DataFrame) else None


def _names(frame: nw.DataFrame) -> list[str | int]:
    return [name if type(name) in (str, int) else str(name) for name in frame.columns]


def _split(X: DataLike, known: Columns | None, tables: bool) -> list[ColumnValues] | None:
    """The columns one by one, or None if X is only numbers, which convert whole."""
    has_categories = known is not None and bool(known.categories)
    if (frame := _as_frame(X)) is not None:
        kinds = set(frame.schema.dtypes()) - (set() if tables else {nw.Boolean()})
        plain = all(kind.is_numeric() for kind in kinds)
        if not len(frame) or (plain and not (known and (has_categories or known.times))):
            return None
        return list(map(ColumnValues.of_series, frame.iter_columns(), _names(frame)))
    if not isinstance(X, np.ndarray) or X.ndim != 2 or not X.size:
        return None
    if X.dtype.kind in "biufc" and not (has_categories and known and known.names is None):
        return None
    if X.dtype.kind in "OSU" and not has_categories and _converts_whole(X):
        return None
    return [ColumnValues.of_array(column, position) for position, column in enumerate(X.T)]


def _converts_whole(X: Array) -> bool:
    """Whether objects are for NumPy to read as numbers, or to refuse as neither text nor times."""
    types = set(map(type, X.flat))
    if any(issubclass(kind, np.datetime64 | np.timedelta64) for kind in types):
        return False
    try:
        X.astype(np.float64)
    except (TypeError, ValueError):
        return dict in types
    return True


def _find_columns(
    cells: list[ColumnValues], names: list[str | int] | None, tables: bool
) -> Columns:
    kinds = dict(enumerate(column.kind(categories=tables) for column in cells))
    times: dict[int, Kind] = {j: kind for j, kind in kinds.items() if kind in ("date", "duration")}
    if not tables and 0 < len(times) < len(cells):
        raise ValueError(
            f"Column {cells[min(times)].name!r} holds {times[min(times)]}s, which have no unit in "
            "common with the other columns. Convert it to numbers on their scale, or use GuidedEAC."
        )
    categories = {
        j: cells[j].checked_categories() for j, kind in kinds.items() if kind == "category"
    }
    return Columns(len(cells), names, categories, times)


def _encode(cells: list[ColumnValues], columns: Columns, tables: bool) -> Floats:
    shape = len(cells[0].values), len(cells)
    require_memory(8 * shape[0] * shape[1], "A float64 copy of X", "Fit a sample of the rows.")
    matrix = np.empty(shape)
    unrecorded = ["date", "duration"] if tables else ["date"]  # whose unit `ticks` can tell
    for position, column in enumerate(cells):
        kind = columns.kind(position)
        if kind == "category":
            matrix[:, position] = column.codes(columns.categories[position])
        elif columns.ticks and (own := column.kind(categories=False)) in unrecorded:
            matrix[:, position] = column.numbers(own) * columns.ticks
        else:
            matrix[:, position] = column.numbers(kind)
    return matrix


def _refuse_identifiers(
    X: Array, columns: Columns, frame: nw.DataFrame | None, cells: list[ColumnValues] | None
) -> None:
    if frame is None:
        integers = [set(map(type, column.values)) == {int} for column in cells or []]
    else:
        integers = [kind.is_integer() for kind in frame.schema.dtypes()]
    for column in np.flatnonzero(integers).tolist():
        if columns.count > 1 and is_identifier(X[:, column], str(columns.name(column))):
            raise ValueError(
                f"Column {columns.name(column)!r} numbers the rows, so it holds identifiers. Drop "
                "it, or make it the index. If it is a feature, give it a float type."
            )


def _without_missing_codes(X: Features, columns: Columns, gaps: bool) -> Features:
    """With NaN for each code, in a copy if there are any."""
    if not columns.missing_codes or not isinstance(X, np.ndarray):
        return X
    X = X.copy()
    for column, codes in columns.missing_codes.items():
        rows = np.isin(X[:, column], np.array(codes, dtype=X.dtype))
        if not gaps:
            raise ValueError(
                f"Column {columns.name(column)!r} holds {codes[0]:.10g} in {rows.sum():,} rows, "
                "far from its other values, like a code for a missing value. Fill those in, or use "
                "GuidedEAC, which takes gaps. If it is a true value, shift or rescale the column."
            )
        X[rows, column] = np.nan
    return X


def _require_same_names(names: list[str | int] | None, fitted: list[str | int] | None) -> None:
    """Columns that are only numbered, on either side, are matched by position."""
    if names and fitted and names != fitted and {type(names[0]), type(fitted[0])} == {str}:
        raise ValueError(
            "The feature names should match those that were passed during fit. "
            f"Columns that are missing: {sorted(set(fitted) - set(names), key=str)[:5]}. "
            f"Columns unseen at fit time: {sorted(set(names) - set(fitted), key=str)[:5]}."
        )


def _require_count(count: int, columns: Columns, user: str) -> None:
    if count != columns.count:
        raise ValueError(
            f"X has {count} features, but {user} is expecting {columns.count} features as input."
        )
