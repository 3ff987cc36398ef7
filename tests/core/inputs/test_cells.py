"""What one column is taken for."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from eacc._core.inputs.columns import read_columns

NAN = np.nan
DAYS = pd.Series(pd.to_datetime(["2024-03-01", None, "1969-12-31"]))
SECONDS = [1_709_251_200, NAN, -86_400]
DATES = {
    **{unit: DAYS.astype(f"datetime64[{unit}]") for unit in ("s", "ms", "us", "ns")},
    "zoned": DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "date objects": DAYS.dt.date,
    "timestamps": DAYS.astype(object),
    "date32": DAYS.dt.date.astype(pd.ArrowDtype(pa.date32())),
    "arrow": DAYS.astype("timestamp[ms][pyarrow]"),
    "periods": DAYS.dt.to_period("D"),
    "text": ["2024-03-01", "?", "1969-12-31"],
    "zoned text": ["2024-03-01T02:00:00+02:00", None, "1969-12-31 00:00Z"],
    "polars date": pl.from_pandas(DAYS).cast(pl.Date),
    "polars zoned": pl.from_pandas(DAYS).dt.convert_time_zone("America/Lima"),
}


def frame_of(values):
    return (pl if isinstance(values, pl.Series) else pd).DataFrame({"culprit": values})


def read(values, known=None, tables=True):
    matrix, columns = read_columns(frame_of(values), "test", known, tables=tables)
    return matrix[:, 0], columns


@pytest.mark.parametrize("dates", DATES.values(), ids=DATES)
def test_the_same_instants_are_the_same_seconds(dates):
    values, columns = read(dates)
    np.testing.assert_array_equal(values, SECONDS)
    assert columns.decode(0, values[0]) == dt.datetime(2024, 3, 1)
    np.testing.assert_array_equal(read(dates, read(DAYS)[1])[0], SECONDS)
    assert read(dates[:1], tables=False)[0].tolist() == SECONDS[:1]


@pytest.mark.parametrize("unit", ["M", "D", "ms", "ns"])
def test_arrays_of_dates(unit):
    X = np.array([["2024-03"]], dtype=f"datetime64[{unit}]")
    for form in X, X.tolist() if unit != "ns" else [list(X[0])]:
        assert read_columns(form, "test", tables=False)[0].tolist() == [SECONDS[:1]]


def test_fractions_of_a_second_have_the_same_bits_in_every_form():
    times = pd.Series(
        pd.to_datetime(np.random.default_rng(0).integers(2 * 10**15, size=99), unit="us")
    )
    expected = read(times.astype("datetime64[us]"))[0].tolist()
    for form in times.astype("datetime64[ns]"), times.astype(str), times.astype(object):
        assert read(form)[0].tolist() == expected


@pytest.mark.parametrize(
    "spans",
    [
        np.array([90, "NaT"], dtype="timedelta64[s]"),
        np.array([90 * 10**9, "NaT"], dtype="timedelta64[ns]"),
        pd.Series([dt.timedelta(seconds=90), None], dtype=object),
        pl.Series([dt.timedelta(seconds=90), None]),
        pl.Series([dt.time(0, 1, 30), None]),
    ],
)
def test_durations(spans):
    values, columns = read(spans)
    np.testing.assert_array_equal(values, [90, NAN])
    assert columns.decode(0, 90) == dt.timedelta(seconds=90)


def test_times_and_numbers_do_not_mix():
    with pytest.raises(ValueError, match="'culprit' holds numbers, but held dates"):
        read([1, 2], read(DAYS)[1])
    with pytest.raises(ValueError, match="'culprit' holds dates, but held numbers"):
        read(DAYS, read([1, 2])[1])
    with pytest.raises(ValueError, match=r"'culprit' holds dates.*no unit in common"):
        read_columns(frame_of(DAYS).assign(mass=1.5), "test", tables=False)


@pytest.mark.parametrize(
    ("values", "categories", "codes"),
    [
        (["RED", "red", "Red ", "red", "blue"], ["blue", "red"], [1, 1, 1, 1, 0]),
        (["caf\u00e9", "cafe\u0301"], ["caf\u00e9"], [0, 0]),
        (["red", "red", "\uff52\uff45\uff44"], ["red"], [0, 0, 0]),
        (["Co", "CO", "a", "A", "a"], ["A", "CO", "Co", "a"], [2, 1, 3, 0, 3]),
        (pd.Categorical(["RED", "red", "red"]), ["RED", "red"], [0, 1, 1]),
        (["x", "?", "N/A", "NA", "none"], ["none", "x"], [1, NAN, NAN, NAN, 0]),
        (["EU", "NA", "?"], ["EU", "NA"], [0, 1, NAN]),
        (["1", 1, "X"], [1, "X"], [0, 0, 1]),
        (["01", "1", "01"], ["01", "1"], [0, 1, 0]),
        (pd.cut([1, 7], [0, 5, 10]), ["(0, 5]", "(5, 10]"], [0, 1]),
        (pd.Categorical(["1/2/2024"]), ["1/2/2024"], [0]),
    ],
)
def test_categories(values, categories, codes):
    found, columns = read(values)
    assert list(map(str, columns.categories[0])) == list(map(str, categories))
    np.testing.assert_array_equal(found, codes)


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        (["1", "2", "X"], [1, 2]),
        (["1", "2", "X"], [1.0, 2.0]),
        (["007", "010", "X"], [7, 10]),
        (["1.50", "2.0", "X"], [1.5, 2]),
        (pd.Categorical([1, 2, 3]), ["1", "2"]),
        (pd.Categorical([1.0, 2.0]), ["1", "2"]),
        ([False, True], ["FALSE", "true"]),
        (["False", "True"], [False, True]),
        (["blue", "red"], pd.Categorical(["Blue ", "RED"])),
        ([0, 1], ["0", "1"]),
    ],
)
def test_a_value_is_the_same_in_another_type(fitted, new):
    assert read(new, read(fitted)[1])[0].tolist() == [0, 1]


def test_numbers_held_as_text():
    assert read([f"{k % 20}.5" for k in range(60)])[0][:2].tolist() == [0.5, 1.5]
    np.testing.assert_array_equal(read(["10", "?", "2"])[0], [10, NAN, 2])
    assert read([f"{k % 20:03}" for k in range(60)])[1].categories[0][:2] == ["000", "001"]


@pytest.mark.parametrize("library", [pd.Series, pl.Series])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"id{k}" for k in range(60)], "identifiers or free text"),
        ([str(1000 + k) for k in range(60)], "identifiers or free text"),
        ([f"where is the card that I ordered on day {k % 15}" for k in range(60)], "free text"),
        ([str(k % 20) for k in range(60)], "whole numbers as text"),
        ([f"{k},5" for k in range(20)] * 3, "taken for numbers.*'0,5'"),
        ([f"{k}.5" for k in range(59)] + ["#DIV/0!"], "taken for numbers.*'#DIV/0!'"),
        (["2024-01-01", "2024-01-02", "soon"], "taken for dates.*'soon'"),
        (["2024-01-01", "2024-02-31"], "taken for dates.*out of range"),
        *(
            ([date] * 9, "to_datetime")
            for date in ("01/02/2024", "1.2.2024 10:00", "2024/1/2", "2-Jan-24", "March 2, 2024")
        ),
        ([[1.0, 2.0]] * 60, "several values"),
    ],
)
def test_a_column_that_is_ambiguous_or_no_feature_is_refused_by_name(library, values, message):
    with pytest.raises((ValueError, TypeError), match=f"'culprit' .*{message}"):
        read(library(values))
