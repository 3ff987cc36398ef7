"""The rows of a fit: their points, their stored state, and finding them again."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from eacc._core.inputs import chunks
from eacc._core.inputs.columns import Columns
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.repeats import HashIndex, hash_rows


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4", "i8"])
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
def test_rows_against_a_dictionary(dtype, form):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(-1, 2, size=(700, 6)).astype(dtype), rng.random(700)
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in X.tolist()]
    rows = Dataset(form(X), weights)
    assert rows.point_of_row.tolist() == expected
    assert rows.first_row.tolist() == [expected.index(point) for point in range(rows.n_points)]
    assert rows.points.dtype == dtype
    assert sparse.csr_array(rows.points).toarray().tolist() == list(map(list, seen))
    assert rows.counts.tolist() == [expected.count(point) for point in range(rows.n_points)]
    assert rows.weights[3] == pytest.approx(weights[rows.point_of_row == 3].sum())


@pytest.mark.parametrize("n_alike", [0, 30, 200])
def test_wide_rows_that_differ_in_one_column(n_alike):
    X = np.random.default_rng(0).random((200, 150))
    X[:n_alike] = X[0]
    X[np.arange(n_alike), np.arange(n_alike) // 2] = -1
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in X.tolist()]
    assert Dataset(X).point_of_row.tolist() == expected


def test_both_zeros_are_equal_and_so_are_nans():
    X = np.array([[0.0, np.nan], [-0.0, -np.nan], [5e-324, np.nan], [np.nan, 0.0]])
    assert Dataset(X).point_of_row.tolist() == [0, 0, 1, 2]
    assert Dataset(np.array([[2**62], [2**62 + 1]])).point_of_row.tolist() == [0, 1]


def test_distinct_rows_are_not_copied():
    X = np.eye(3)
    assert Dataset(X).points is X


@pytest.mark.parametrize("fitted_as", [np.asarray, sparse.csr_array, np.float32])
@pytest.mark.parametrize("new_as", [np.asarray, sparse.csr_array, np.float32])
def test_new_rows_are_found_as_in_a_list(fitted_as, new_as):
    X, new = np.random.default_rng(0).integers(-2, 3, size=(2, 300, 4)) / -2
    rows = X.tolist()
    expected = [rows.index(row) if row in rows else -1 for row in new.tolist()]
    assert 0 < expected.count(-1) < len(new)
    index = HashIndex.of(hash_rows(fitted_as(X)), np.arange(len(X)))
    assert index.find(new_as(new)).tolist() == expected


def test_a_row_with_gaps_is_found():
    X = np.array([[1, np.nan], [np.nan, 1], [0, 1]])
    assert HashIndex.of(hash_rows(X), np.arange(3)).find(
        np.array([[-np.nan, 1], [1, 0]])
    ).tolist() == [1, -1]


def test_empty_rows():
    assert Dataset(sparse.csr_array([[0.0, 1], [0, 0]])).empty.tolist() == [False, True]
    assert Dataset(np.diag(np.arange(60.0))).empty.nonzero()[0].tolist() == [0]
    assert not Dataset(np.zeros((2, 3))).empty.any()
    fitted = Dataset.read(pd.DataFrame({"a": ["x", "y"], "b": [1.0, 2]}), "test", tables=True)
    new = pd.DataFrame({"a": ["z", "z", "x", None], "b": [None, 0, None, None]})
    empty = Dataset.read(new, "test", tables=True, like=fitted.columns).empty
    assert empty.tolist() == [True, False, False, True]


def test_only_a_copy_or_a_subset_is_private():
    X = np.eye(4)
    borrowed = Dataset.read(X, "test", sample_weight=[1, 2, 3, 4], copy=False)
    part = borrowed.subset(np.array([3, 1]))
    assert borrowed.X is X
    assert (part.X.tolist(), part.sample_weight.tolist()) == (X[[3, 1]].tolist(), [4, 2])
    assert not np.shares_memory(part.X, X)
    assert not np.shares_memory(Dataset.read(X, "test").X, X)


def test_the_state_is_whole_and_about_the_size_of_the_frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: pd.Categorical(rng.integers(255, size=9000)) for name in "abcd"})
    frame.insert(2, "day", pd.to_datetime(rng.integers(1000, size=9000), unit="D"))
    frame.iloc[::7, 1] = None
    data = Dataset.read(frame, "test", tables=True)
    stored = pickle.dumps(data.state())
    assert len(stored) < 1.2 * len(pickle.dumps(frame))
    loaded = Dataset.from_state(pickle.loads(stored))
    np.testing.assert_array_equal(loaded.X, data.X)
    assert (loaded.columns, loaded.index) == (data.columns, range(9000))
    assert Columns.from_state(json.loads(json.dumps(data.columns.state()))) == data.columns


def test_a_memory_map_stays_chunked_and_may_not_change(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "_LARGEST_LOADED_MAP", 0)
    X = np.memmap(tmp_path / "X", mode="w+", shape=(50, 3), dtype="f4")
    data = Dataset.read(X, "test", chunks=True).sealed()
    assert data.X is X
    assert Dataset.from_state(data.state() | {"X": np.array(X)}).chunked
    assert not Dataset.from_state(Dataset.read(X, "test").state() | {"X": X}).chunked
    X[49, 2] = 1
    for call in data.require_unchanged, data.state:
        with pytest.raises(ValueError, match="written to"):
            call()
