"""Labels, pairs and weights from other libraries' containers, and from files."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from eacc import consistency_index, violations
from eacc._core.inputs.classes import read_classes
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.features import read_features, read_sample_weight
from eacc._core.inputs.pairs import read_pairs

BIG = 2**60  # beyond what a float holds exactly
PAIRS = pd.DataFrame([(3, 1), (0, 2)], columns=["a", "b"])

CONTAINERS = [
    pa.array,
    lambda values: pa.array(values).dictionary_encode(),
    lambda values: pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]]),
    lambda values: pa.table({"class": values}),
    lambda values: pl.DataFrame({"class": values}),
    lambda values: pd.DataFrame({"class": pd.array(values)}),
    lambda values: pl.Series([[value] for value in values]),
    lambda values: [[value] for value in values],
    lambda values: [(value,) for value in values],
    lambda values: dict(enumerate(values)).values(),
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "values", [["a", None, "b", "a"], [0, -1, 1, 0], [BIG, None, BIG + 1, BIG]]
)
def test_a_container_of_labels_is_the_same_list(container, values):
    classes, names = read_classes(container(values), 4, "labels")
    assert (classes.tolist(), names) == ([0, -1, 1, 0], values[::2])
    assert consistency_index([0, 1, 2, 0], container(values)) == 0.75
    assert violations(container(values), must_link=[(0, 3)]).must_link.size == 0


@pytest.mark.parametrize("text", ["None", "<NA>", " ", "\t", "NaN", "NaT", " -1", b"None"])
def test_missing_values_turned_into_text_are_unknown(text):
    assert read_classes([text, "a", text], 3, "labels")[0].tolist() == [-1, 0, -1]


@pytest.mark.parametrize(
    "pairs",
    [
        PAIRS.to_records(index=False),
        PAIRS.to_dict("records"),
        PAIRS.itertuples(index=False),
        {"x": (3, 1), "y": (0, 2)}.values(),
        pl.Series([[3, 1], [0, 2]]),
        pl.DataFrame({"pair": [[3, 1], [0, 2]]}),
        pl.Series([[3, 1], [0, 2]], dtype=pl.Array(pl.Int8, 2)),
        pl.from_pandas(PAIRS).to_struct(),
        pa.array([[3, 1], [0, 2]]),
        pa.table(PAIRS),
        sparse.coo_array(([1, 1, 1], ([3, 0, 0], [1, 2, 2])), shape=(4, 4)),
        sparse.csr_array(([1, 1, 1], [2, 2, 1], [0, 2, 2, 2, 3]), shape=(4, 4)),
    ],
    ids=lambda pairs: type(pairs).__name__,
)
def test_containers_of_pairs(pairs):
    rows, weights = read_pairs(pairs, 4, "must_link")
    assert (rows.tolist(), weights.tolist()) == ([[0, 2], [1, 3]], [1, 1])


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (csv.reader(io.StringIO("0,1\n2,3\n")), r"text: convert positions with int\(\)"),
        (pd.read_csv(io.StringIO("a,b\n0,1\n,\n")), "missing: drop the empty"),
        (PAIRS.to_records(), "Drop any column that is an index"),
        (np.nonzero(np.eye(4)), "np.column_stack"),
        ([(0, 1), (2,), (1, 3)], r"Item 1 is \(2,\)"),
    ],
)
def test_refused_pairs_name_the_real_cause(pairs, cause):
    with pytest.raises(ValueError, match=cause):
        read_pairs(pairs, 4, "must_link")


def test_a_file_of_pairs_read_as_one_line_gets_a_warning():
    pairs = pl.read_csv(b"left,right\r0,1\r2,3\r")
    with pytest.warns(UserWarning, match="4 columns and no rows.*line endings"):
        read_pairs(pairs, 4, "must_link")


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4"])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_single_precision_is_kept_on_request(dtype, form):
    X = form(np.eye(3, dtype=dtype))
    assert read_features(X, "test", keep_float32=True).dtype == np.float32
    assert read_features(X, "test").dtype == np.float64


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("", "NaN, a missing value, in row 1, column 'mass'"),
        ("inf", "infinity in row 1, column 'mass'"),
        ("#DIV/0!", "'mass' is taken for numbers.*#DIV/0!"),
    ],
)
def test_a_bad_cell_of_a_file_is_named(library, cell, message):
    frame = library.read_csv(io.StringIO(f"length,mass\n1,2.5\n3,{cell}\n"))
    with pytest.raises(ValueError, match=message):
        Dataset.read(frame, "test")


@pytest.mark.parametrize(
    "times",
    [
        pd.DataFrame({"day": pd.to_datetime(["2024-01-01", None])}),
        pd.DataFrame({"day": pd.to_datetime(["2024-01-01", None], utc=True)}),
        pl.DataFrame({"day": np.array(["2024-01-01", "NaT"], "datetime64[ms]")}),
        np.array([[1], ["NaT"]], "timedelta64[s]"),
    ],
)
def test_a_missing_time_is_refused_like_nan(times):
    with pytest.raises(ValueError, match=r"NaN.* row 1"):
        Dataset.read(times, "test")


def test_sparse_features_are_tidied_in_a_copy():
    X = sparse.csr_matrix(([1, 0, 2, 3], [2, 1, 0, 2], [0, 4, 4]), shape=(2, 3))
    tidy = read_features(X, "test", accept_sparse=True)
    assert (tidy.indices.tolist(), tidy.data.tolist()) == ([0, 2], [2, 4])
    assert X.indices.tolist() == [2, 1, 0, 2]
    with pytest.raises(ValueError, match="infinity in row 2, column 1"):
        read_features(sparse.coo_array(([np.inf], ([2], [1]))), "test", accept_sparse=True)


@pytest.mark.parametrize("weights", [[1, 0, 2], pl.Series([1, 0, 2]), np.array([[1], [0], [2]])])
def test_forms_of_weights(weights):
    assert read_sample_weight(weights, 3).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2, 1], r"row 1 is negative \(-2"),
        ([1, 1, None], "row 2 is missing"),
        (pd.Series([1, pd.NA, 1], dtype="Int64"), "row 1 is missing"),
        (np.ma.masked_equal([1, 2, 3], 2), "row 1 is missing"),
        ([1, np.inf, 1], "finite"),
        (["a", "b", "c"], "finite numbers"),
        ([0, 0, 0], "zero for every row"),
        ([1e308] * 3, "Rescale"),
        ([1, 1], r"\(2,\), but there are 3 rows"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        read_sample_weight(weights, 3)
