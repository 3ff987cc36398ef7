"""Mixed data frames as matrices."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from eacc._core.inputs.tables import layout, read_table

NAN = np.nan
DATA = {"mass": [1.5, None, 3.0], "island": ["b", "a", None], "tagged": [True, None, False]}
MATRIX = [[1.5, 0, 1, 0, 1], [NAN, 1, 0, NAN, NAN], [3, NAN, NAN, 1, 0]]
FRAMES = {
    "pandas": pd.DataFrame(DATA),
    "objects": pd.DataFrame(DATA, dtype=object),
    "nullable": pd.DataFrame(DATA).convert_dtypes(),
    "arrow types": pd.DataFrame(DATA).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": pd.DataFrame(DATA).astype({"island": pd.CategoricalDtype(list("zba"))}),
    "polars": pl.DataFrame(DATA),
    "enum": pl.DataFrame(DATA, schema_overrides={"island": pl.Enum(list("zba"))}),
    "spaces": pl.DataFrame(DATA | {"island": [" b", "a\u00a0", " "]}),
    "arrow": pa.table(DATA),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_every_library_gives_one_matrix(frame):
    matrix, columns = read_table(frame, "test")
    np.testing.assert_array_equal(matrix, MATRIX)
    assert columns == {"count": 3, "categories": {1: ["a", "b"], 2: [False, True]}}
    assert [part.tolist() for part in layout(columns)] == [[0, 1, 1, 2, 2], [0, 1, 1, 1, 1]]


@pytest.mark.parametrize("library", [pd, pl])
def test_new_rows_reuse_the_encoding(library):
    _, columns = read_table(pd.DataFrame(DATA), "test")
    new = library.DataFrame({"mass": [None, None], "island": ["b", "unseen"], "tagged": [1, 0]})
    matrix, _ = read_table(new, "test", columns)
    np.testing.assert_array_equal(matrix, [[NAN, 0, 1, 0, 1], [NAN, NAN, NAN, 1, 0]])
    with pytest.raises(TypeError, match="needs one"):
        read_table(np.ones((2, 3)), "test", columns)


def test_only_a_frame_may_have_gaps():
    X = np.array([[1, NAN], [2, 3]], dtype=np.float32)
    assert read_table(pd.DataFrame(X), "test", keep_float32=True)[0].dtype == np.float32
    with pytest.raises(ValueError, match="NaN"):
        read_table(X, "test")


def test_times_are_seconds_and_other_objects_are_text():
    frame = pd.DataFrame(
        {"day": pd.to_datetime(["1970-01-02", None]), "band": pd.cut([1, 7], [0, 5, 10])}
    )
    matrix, columns = read_table(frame, "test")
    np.testing.assert_array_equal(matrix, [[86_400, 1, 0], [NAN, 0, 1]])
    assert columns["categories"] == {1: ["(0, 5]", "(5, 10]"]}


def test_only_the_commonest_categories_get_a_column():
    names = [f"shop {k}" for k in [*range(300), *range(44, 300), *range(44, 300)]]
    matrix, _ = read_table(pd.DataFrame({"shop": names}), "test")
    assert matrix.shape == (812, 256)
    assert np.flatnonzero(np.isnan(matrix[:, 0])).tolist() == list(range(44))


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"id{k}" for k in range(60)], "identifiers or free text"),
        ([str(1000 + k) for k in range(60)], "identifiers or free text"),
        ([f"where is the card that I ordered on day {k % 15}" for k in range(60)], "free text"),
        ([f"{k},5" for k in range(20)] * 3, "taken for numbers.*'0,5'"),
        ([f"{k}.5" for k in range(59)] + ["NA"], "taken for numbers.*'NA'"),
        ([np.inf] * 60, "infinity"),
        ([[1.0, 2.0]] * 60, "several values"),
    ],
)
def test_a_column_that_is_no_feature_is_refused_by_name(library, values, message):
    frame = library.DataFrame({"kind": ["a", "b"] * 30, "culprit": values})
    with pytest.raises((ValueError, TypeError), match=f"'culprit' .*{message}"):
        read_table(frame, "test")


def test_numbers_held_as_text():
    text = "size,code\n" + "".join(f"{k % 20}.5,{k % 20:03}\n" for k in range(60))
    frame = pd.read_csv(io.StringIO(text), dtype=str)
    matrix, columns = read_table(frame, "test")
    assert matrix[:2, 0].tolist() == [0.5, 1.5]
    assert columns["categories"][1][:2] == ["000", "001"]
    with pytest.warns(UserWarning, match="'code' holds whole numbers as text"):
        assert read_table(frame.assign(code="1" + frame["code"]), "test")[0][1, 1] == 1001
