"""Identifiers and codes for "no answer" among numbers."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from eacc._core.inputs.dataset import Dataset

N = 200
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"age": RNG.integers(18, 90, N), "mass": RNG.normal(70, 9, N)})
SOME = np.arange(N) % 25 == 0


@pytest.mark.parametrize("tables", [False, True])
@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("plant", np.arange(N) + 10_001),
        ("plant", RNG.permutation(N + 50)[:N]),
        ("customer_id", RNG.permutation(10**6)[:N]),
        ("userId", 10 * np.arange(N)),
        ("Unnamed: 0", np.arange(N) % 100),
    ],
)
def test_identifiers_are_refused_by_name(name, ids, tables):
    frame = TABLE.assign(**{name: ids})
    for form in frame, frame.convert_dtypes(), pl.from_pandas(frame):
        with pytest.raises(ValueError, match=f"{name!r} .*identifiers.*float type"):
            Dataset.read(form, "test", tables=tables)
    assert Dataset.read(frame.astype(float), "test", tables=tables).X[:, 2].tolist() == list(ids)


def test_an_index_saved_in_a_file_or_fetched_by_a_cursor():
    with pytest.raises(ValueError, match="numbers the rows"):
        Dataset.read(pl.read_csv(io.StringIO(TABLE.to_csv())), "test")
    with pytest.raises(ValueError, match="Column 0 numbers the rows"):
        Dataset.read(list(TABLE.assign(kind="a").itertuples()), "test", tables=True)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", np.sort(RNG.permutation(10**5)[:N])),
        ("paid", 7 * np.arange(N)),
        ("day", np.arange(N) // 2),
        ("shop_id", np.arange(N) % 5),
        ("price", np.where(SOME, 999, RNG.integers(5, 900, N))),
        ("percent", np.where(SOME, 99, RNG.integers(0, 90, N))),
        ("limit", np.where(np.arange(N) % 2, 999, RNG.integers(9, size=N))),
        ("fee", np.where(SOME, 99, 0)),
        ("outlier", np.where(np.arange(N), RNG.random(N), 999)),
    ],
)
def test_quantities_pass(name, values):
    assert Dataset.read(TABLE.assign(**{name: values}), "test").X[:, 2].tolist() == list(values)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("code", [999, -99, -9999, -999_999, 9998, 999.9, 99_999_999])
def test_a_missing_code_is_a_gap_or_an_error(code, dtype):
    coded, clean = (
        TABLE.assign(age=np.where(SOME, value, TABLE["age"])).astype(dtype)
        for value in (code, np.nan)
    )
    X = np.ascontiguousarray(coded)
    data = Dataset.read(X, "test", tables=True, copy=False, keep_float32=dtype == "f4")
    np.testing.assert_array_equal(data.X, clean)
    np.testing.assert_array_equal(X, coded)
    assert np.isnan(Dataset.read([[code, 1]], "test", tables=True, like=data.columns).X[0, 0])
    with pytest.raises(ValueError, match=r"'age' holds .* in 8 rows"):
        Dataset.read(coded, "test")


def test_several_codes_in_one_column():
    X = TABLE.to_numpy().copy()
    X[:6, 0] = [998, 999, 999, -999, 99, np.nan]
    assert Dataset.read(X, "test", tables=True).columns.missing_codes == {0: [-999, 998, 999]}
