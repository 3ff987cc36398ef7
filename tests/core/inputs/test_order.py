"""Aligning by a pandas index."""

import pickle

import pandas as pd
import pytest

from eacc._core.inputs.order import aligned, row_index


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(8, 0, -2),
        pd.Index([7, 3, 9, 1]),
        pd.Index([7, 3, 9, 1], dtype="Int64"),
        pd.Index(list("dbca")),
        pd.Index([1, "1", 2.5, None]),
        pd.CategoricalIndex(list("dbca")),
        pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo"),
        pd.period_range("2024-01", periods=4, freq="M"),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    ],
)
def test_every_kind_of_index_aligns_from_its_stored_form(index):
    series = pd.Series(range(4), index)
    stored = pickle.dumps(row_index(series))
    assert b"pandas" not in stored
    for values in series, series.to_frame():
        assert aligned(values.iloc[[2, 0, 3, 1]], pickle.loads(stored), "labels").equals(values)


def test_other_values_go_by_position():
    index = row_index(pd.Series(0, [5, 6, 6]))
    for values in [1, 2, 3], None, pd.Series(0, [5, 6, 6]), pd.Series(0, [6, 5, 7]):
        assert aligned(values, index, "labels") is values


def test_a_reordered_index_with_repeats_is_refused():
    with pytest.raises(ValueError, match=r"repeats 6.*labels.to_numpy"):
        aligned(pd.Series(0, [6, 5, 6]), row_index(pd.Series(0, [5, 6, 6])), "labels")
