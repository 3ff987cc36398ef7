"""One column of a table: whether it holds numbers, times or categories, and its values."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal, Self, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import Series

from eacc._core.arrays import as_list, seconds
from eacc._core.inputs.labels import is_missing, number_values
from eacc._core.inputs.spelling import MISSING_MARKS, as_text, folded, retyped
from eacc._core.types import Array, Floats, Indices

Kind: TypeAlias = Literal["number", "date", "duration", "category"]
Category: TypeAlias = bool | int | float | str

_FEW = 10  # so many distinct texts are categories, whatever they look like
_SENTENCE = 8  # words
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_NUMBER = re.compile(r"[-+−$€£\s]*\.?\d[\d.,'\s]*([eE][-+]?\d+)?[%$€£\s]*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_OTHER_DATE = re.compile(
    r"(\d\d?/\d\d?/\d\d|\d\d?[-./]\d\d?[-./]\d{4}|\d{4}[-./]\d\d?[-./]\d\d?"
    rf"|(\w+, )?(\d\d?[- ]?{_MONTH}[-, ]*|{_MONTH} \d\d?,? )\d\d(\d\d)?)([T, ].*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ColumnValues:
    """The values of one column: numbers or times in NumPy's types, or else a list of objects."""

    name: str | int
    values: Array | list[Any]
    categorical: bool = False  # by its type

    @classmethod
    def of_series(cls, series: Series, name: str | int) -> Self:
        if series.dtype.is_numeric() or series.dtype in (nw.Datetime, nw.Duration):
            values = series.to_numpy()
            if values.dtype.kind in "iufmM":
                return cls(name, values)
        return cls(name, series.to_list(), series.dtype in (nw.Categorical, nw.Enum))

    @classmethod
    def of_array(cls, values: Array, name: str | int) -> Self:
        return cls(name, values if values.dtype.kind in "iufmM" else values.tolist())

    def kind(self, *, categories: bool) -> Kind:
        """What the column holds. Without ``categories``, all that is no time counts as a number."""
        if isinstance(self.values, np.ndarray):
            kinds: dict[str, Kind] = {"M": "date", "m": "duration"}
            return kinds.get(self.values.dtype.kind, "number")
        if self.categorical and categories:
            return "category"
        values = list(self._counts)
        if _most(values, _is_date):
            return "date"
        if _most(values, lambda value: isinstance(value, dt.timedelta | dt.time | np.timedelta64)):
            return "duration"
        if _most(values, lambda value: isinstance(value, str) and _OTHER_DATE.fullmatch(value)):
            raise ValueError(
                f"Column {self.name!r} holds dates such as {values[0]!r}, whose spelling can be "
                "read in several ways. Convert it with pandas.to_datetime or Polars' str.to_date, "
                "or give it a categorical type."
            )
        return "category" if categories and not self._holds_numbers() else "number"

    def categories(self, known: Sequence[Category] = ()) -> list[Category]:
        """The categories that are not ``known``, sorted, each in its commonest spelling."""
        spellings: dict[str, Category] = {}
        for value, _ in sorted(self._counts.items(), key=lambda item: (-item[1], str(item[0]))):
            plain = value if type(value) in (bool, int, float) else as_text(value)
            spellings.setdefault(as_text(value) if self.categorical else folded(value), plain)
        seen = set(map(retyped, known))
        new = (value for value in spellings.values() if retyped(value) not in seen)
        return sorted(new, key=lambda value: (folded(value), as_text(value)))

    def checked_categories(self) -> list[Category]:
        """All the categories, unless they are identifiers or free text."""
        found, n_rows = self.categories(), len(self.values)
        mostly_unique = len(found) > max(_FEW, self._counts.total() / 2) or 3 < len(found) == n_rows
        if mostly_unique or (
            len(found) > _FEW and np.mean([len(str(text).split()) for text in found]) >= _SENTENCE
        ):
            raise ValueError(
                f"Column {self.name!r} has {len(found):,} distinct values in {n_rows:,} rows, "
                f"such as {found[0]!r:.60}, so it holds identifiers or free text, not categories. "
                "Drop it, or turn its text into features with an encoder. If it should hold "
                "numbers or dates, check the separator and the types with which the file was read."
            )
        return found

    def codes(self, categories: list[Category]) -> Floats:
        """Each value's position among the categories, or NaN."""
        exact = {as_text(value): code for code, value in enumerate(categories)}
        loose = {retyped(value): code for code, value in enumerate(categories)}
        rows, values = self._distinct
        codes = [exact.get(as_text(value), loose.get(retyped(value), np.nan)) for value in values]
        return np.where([value is None for value in values], np.nan, codes)[rows]

    def numbers(self, kind: Kind) -> Array:
        """The values as numbers, with times in seconds and NaN for a gap."""
        if isinstance(self.values, np.ndarray):
            found = self.kind(categories=False)
            numbers = self.values if found == "number" else seconds(self.values)
            if found != kind and not np.isnan(numbers).all():
                raise ValueError(
                    f"Column {self.name!r} holds {found}s, but held {kind}s in the fit. Convert it."
                )
            return numbers
        rows, values = self._distinct
        parse = {"number": float, "date": _date_seconds, "duration": _duration_seconds}[kind]
        try:
            parsed = [parse(value) if _is_given(value) else np.nan for value in values]
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {self.name!r} is taken for {kind}s, but {error}. Name the file's marks "
                "for gaps and decimals when you read it. If these are categories, give the column "
                "a categorical type and use GuidedEAC, or encode it."
            ) from error
        return np.array(parsed)[rows]

    @cached_property
    def _distinct(self) -> tuple[Indices, list[Any]]:
        """`number_values`, with None for a gap and no spare spaces."""
        try:
            rows, values = number_values(as_list(self.values))
        except TypeError as error:
            raise TypeError(
                f"Column {self.name!r} holds several values in each row. Spread them over columns, "
                "or pass embeddings as one array."
            ) from error
        return rows, [_tidy(value) for value in values]

    @cached_property
    def _counts(self) -> Counter[Any]:
        """The number of rows with each value that is no gap."""
        rows, values = self._distinct
        # Beside "EU" it is North America, and beside "ZA" Namibia.
        na_is_code = any(re.fullmatch("(?!NA)[A-Z]{2}", str(value)) for value in values)
        counts: Counter[Any] = Counter()
        for value, count in zip(values, np.bincount(rows).tolist(), strict=True):
            if _is_given(value) or (value == "NA" and na_is_code):
                counts[value] += count
        return counts

    def _holds_numbers(self) -> bool:
        """Whether objects or text are quantities. What may as well be codes is refused."""
        values = list(self._counts)
        if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
            return True
        texts = [str(value) for value in values]
        if not _most(texts, _NUMBER.fullmatch) or any(re.match(r"0\d", text) for text in texts):
            return False
        # A mark such as "?" is all that keeps a CSV reader from making numbers of a column.
        marked = any(value is not None and not _is_given(value) for value in self._distinct[1])
        if len(values) <= _FEW:
            return marked and all(isinstance(retyped(text), Decimal) for text in texts)
        if (self.numbers("number") % 1 > 0).any() or marked:
            return True
        if max(self._counts.values()) > 1:
            raise ValueError(
                f"Column {self.name!r} holds whole numbers as text. Give it a numeric type if they "
                "are quantities, or a categorical one if they are codes."
            )
        return False


def _tidy(value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, str | bytes):
        return as_text(value)
    if isinstance(value, np.integer | np.floating | np.bool_) and value.dtype.kind != "m":
        return value.item()
    return float(value) if isinstance(value, Decimal) else value


def _is_given(value: Any) -> bool:
    if isinstance(value, str):
        return value not in ("", "NA") and value.casefold() not in MISSING_MARKS
    return value is not None


def _most(values: list[Any], test: Callable[[Any], object]) -> bool:
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def _is_date(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_ISO_DATE.fullmatch(value))
    return isinstance(value, dt.date | np.datetime64) or hasattr(value, "start_time")


def _date_seconds(value: Any) -> float:
    """A date without a zone counts as UTC, as in NumPy."""
    if not _is_date(value):
        raise ValueError(f"{value!r} is no date such as 2024-12-31")
    if isinstance(value, np.datetime64):
        return float(seconds(np.asarray(value)))
    moment = dt.datetime.fromisoformat(str(getattr(value, "start_time", value)))  # of a period
    return _duration_seconds(moment.replace(tzinfo=moment.tzinfo or dt.UTC) - _EPOCH)


def _duration_seconds(value: Any) -> float:
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, dt.UTC) - _EPOCH
    if isinstance(value, np.timedelta64):
        return float(seconds(np.asarray(value)))
    if not isinstance(value, dt.timedelta):
        raise ValueError(f"{value!r} is no duration")
    return 86_400 * value.days + value.seconds + value.microseconds / 1e6
