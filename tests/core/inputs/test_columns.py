"""Tables as matrices, and new rows read like them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from eacc import GuidedEAC
from eacc._core.inputs.columns import read_columns

NAN = np.nan
DATA = {"mass": [1.5, None, 3.0], "island": ["b", "a", None], "tagged": [True, None, False]}
ROWS = list(zip(*DATA.values(), strict=True))
MATRIX = [[1.5, 1, 1], [NAN, 0, NAN], [3, NAN, 0]]
TABLES = {
    "pandas": pd.DataFrame(DATA),
    "objects": pd.DataFrame(DATA, dtype=object),
    "nullable": pd.DataFrame(DATA).convert_dtypes(),
    "arrow types": pd.DataFrame(DATA).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": pd.DataFrame(DATA).astype({"island": pd.CategoricalDtype(list("zba"))}),
    "a sparse column": pd.DataFrame(DATA).astype({"mass": "Sparse[float]"}),
    "polars": pl.DataFrame(DATA),
    "enum": pl.DataFrame(DATA, schema_overrides={"island": pl.Enum(list("zba"))}),
    "spaces": pl.DataFrame(DATA | {"island": [" b", "a\u00a0", " "]}),
    "arrow": pa.table(DATA),
    "object array": pd.DataFrame(DATA).to_numpy(),
    "records": pd.DataFrame(DATA).to_records(index=False),
    "tuples": ROWS,
}


def read(X, known=None, **options):
    return read_columns(X, "test", known, **{"tables": True} | options)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_library_gives_one_matrix(table):
    matrix, columns = read(table)
    np.testing.assert_array_equal(matrix, MATRIX)
    assert columns.categories == {1: ["a", "b"], 2: [False, True]}
    assert [columns.decode(j, value) for j, value in enumerate(matrix[1])] == list(ROWS[1])
    np.testing.assert_array_equal(read(table, read(TABLES["pandas"])[1])[0], MATRIX)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_categories_where_only_numbers_are_taken(table):
    with pytest.raises(ValueError, match=r"Column ('island'|1) is taken for numbers.*GuidedEAC"):
        read(table, tables=False)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_new_rows_are_read_by_name(library):
    _, columns = read(pd.DataFrame(DATA))
    new = {"tagged": [1, 0], "mass": [None, None], "island": ["b", "unseen"]}
    np.testing.assert_array_equal(read(library(new), columns)[0], [[NAN, 1, 1], [NAN, NAN, 0]])
    matrix, grown = read(library(new), columns, grow=True)
    assert (matrix[:, 1].tolist(), grown.categories[1]) == ([1, 2], ["a", "b", "unseen"])
    assert columns.categories[1] == ["a", "b"]
    with pytest.raises(ValueError, match=r"missing: \['mass'\].*\['weight'\]"):
        read(library({"tagged": [1], "weight": [2], "island": ["a"]}), columns)
    with pytest.raises(TypeError, match="needs one"):
        read(np.ones((2, 3)), columns)


def test_a_frame_without_columns_points_at_the_separator():
    with pytest.raises(ValueError, match=r"no columns.*separator"):
        GuidedEAC().fit(pd.DataFrame(index=["a;1", "b;2"]))


def test_numbered_columns_are_read_by_number():
    frame = pd.DataFrame(np.eye(3))
    assert read(frame[[2, 0, 1]], read(frame)[1])[0].tolist() == np.eye(3).tolist()


def test_an_array_may_have_gaps_where_a_frame_may():
    X = np.array([[1, NAN], [2, 3]], dtype=np.float32)
    for form in X, pd.DataFrame(X), np.ma.masked_invalid(X), [[1, None], [2, 3]]:
        np.testing.assert_array_equal(read(form)[0], X)
        with pytest.raises(ValueError, match=r"NaN.* row 0, column 1"):
            read(form, tables=False)


@pytest.mark.parametrize(
    "series",
    [
        lambda X: pd.Series(list(X)),
        lambda X: pd.Series(X.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float32()))),
        lambda X: pd.Series(list(X)).to_numpy(),
        pl.Series,
        lambda X: pl.Series(X.tolist()),
        lambda X: pa.chunked_array([X.tolist()]),
        lambda X: pa.array(X.tolist()),
    ],
)
def test_a_series_of_vectors_is_rows(series):
    X = np.arange(6, dtype=np.float32).reshape(3, 2)
    assert read(series(X))[0].tolist() == X.tolist()


@pytest.mark.parametrize(
    ("series", "advice"),
    [
        (pd.Series([1.0, 2]), "Reshape your data"),
        (pl.Series([1, 2]), "Reshape your data"),
        (pd.Series([[1, 2], None, [3, 4]]), "row 1 has shape"),
        (pl.Series([[1, 2], [3, 4], [5]]), "row 2 has shape"),
        (pd.Series(["some text", "more"]), "encoder"),
    ],
)
def test_any_other_series_gets_advice(series, advice):
    with pytest.raises(ValueError, match=advice):
        read(series)


def test_a_frame_of_sparse_columns_is_a_sparse_matrix():
    X = np.eye(3)
    for frame in (
        pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(X)),
        pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
        pd.get_dummies(list("abc"), sparse=True),
    ):
        assert read(frame, accept_sparse=True)[0].toarray().tolist() == X.tolist()
        assert read(frame, tables=False)[0].tolist() == X.tolist()
    shifted = pd.DataFrame(X + 1).astype(pd.SparseDtype(float, 1))
    assert read(shifted, accept_sparse=True)[0].tolist() == (X + 1).tolist()


@pytest.mark.parametrize("library", [pd, pl])
def test_a_file_gives_one_matrix_whatever_its_marks_for_gaps(library):
    def load(mark):
        rows = (f"{mark},{mark}" if k == 3 else f"{k % 20},kind {k % 2}" for k in range(60))
        return read(library.read_csv(io.StringIO("count,kind\n" + "\n".join(rows))))[0]

    for mark in "?", "N/A", "n/a", "NA", "NULL", "#N/A", " ":
        np.testing.assert_array_equal(load(mark), load(""))


def test_a_cursor_is_read_and_a_lazy_frame_is_not():
    np.testing.assert_array_equal(read(iter(ROWS))[0], MATRIX)
    with pytest.raises(TypeError, match="collect"):
        read(pl.LazyFrame(DATA))
