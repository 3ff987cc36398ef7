"""Equal rows, and scaling by powers of two."""

import numpy as np
import pytest
from scipy import sparse

from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.scaling import rescale, to_unit_box


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4", "i8"])
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
def test_rows_against_a_dictionary(dtype, form):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(-1, 2, size=(700, 6)).astype(dtype), rng.random(700)
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in X.tolist()]
    rows = Dataset.of(form(X), weights)
    assert rows.point_of_row.tolist() == expected
    assert rows.first_row.tolist() == [expected.index(point) for point in range(len(rows))]
    assert rows.points.dtype == dtype
    assert sparse.csr_array(rows.points).toarray().tolist() == list(map(list, seen))
    assert rows.counts.tolist() == [expected.count(point) for point in range(len(rows))]
    assert rows.weights[3] == pytest.approx(weights[rows.point_of_row == 3].sum())


@pytest.mark.parametrize("n_alike", [0, 30, 200])
def test_wide_rows_that_differ_in_one_column(n_alike):
    X = np.random.default_rng(0).random((200, 150))
    X[:n_alike] = X[0]
    X[np.arange(n_alike), np.arange(n_alike) // 2] = -1
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in X.tolist()]
    assert Dataset.of(X).point_of_row.tolist() == expected


def test_both_zeros_are_equal_and_so_are_nans():
    X = np.array([[0.0, np.nan], [-0.0, -np.nan], [5e-324, np.nan], [np.nan, 0.0]])
    assert Dataset.of(X).point_of_row.tolist() == [0, 0, 1, 2]
    assert Dataset.of(np.array([[2**62], [2**62 + 1]])).point_of_row.tolist() == [0, 1]


def test_distinct_rows_are_not_copied():
    X = np.eye(3)
    assert Dataset.of(X).points is X


@pytest.mark.parametrize("scale", [2.0**-1060, 1, 2.0**1020])
def test_scaling_is_exact(scale):
    X = np.array([[-3.0], [1.0], [2.0]])
    assert rescale(X * scale, X * scale, headroom=2).tolist() == X.tolist()
    assert to_unit_box(X * scale, headroom=3).tolist() == (X - 1).tolist()
    assert to_unit_box(X[2:] * scale, like=X * scale).tolist() == [[1 / 8]]
