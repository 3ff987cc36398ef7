"""What `linkage` accepts and refuses."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from eacc import ConstraintConflict, cut, linkage, violations

X = np.random.default_rng(0).integers(1000, size=(70, 3)).astype(np.float64)
DISTANCES = pdist(X)
SQUARE = squareform(DISTANCES)
HARD = [{"method": "single"}, {"method": "complete"}, {"method": "average", "penalty": np.inf}]


def changed(array, where, value):
    array = array.copy()
    array[where] = value
    return array


@pytest.mark.parametrize("method", ["average", "single", "complete"])
def test_every_form_gives_one_tree_and_is_left_unchanged(method, tmp_path):
    constraints = {"must_link": [(0, 1)], "cannot_link": [(2, 3)]}
    expected = linkage(X, method, **constraints)
    mapped = np.memmap(tmp_path / "distances", np.float64, "w+", shape=DISTANCES.shape)
    mapped[:] = DISTANCES
    forms = {
        "euclidean": [
            *(X.astype(dtype) for dtype in ["i2", "f4", ">f8"]),
            X.tolist(),
            pd.DataFrame(X),
            DISTANCES.copy(),
            DISTANCES.astype(">f8"),
            DISTANCES.repeat(2)[::2],
            pd.Series(DISTANCES.copy()),
            mapped,
        ],
        "precomputed": [SQUARE.copy(), SQUARE.copy().T, pd.DataFrame(SQUARE), DISTANCES.tolist()],
    }
    for metric, inputs in forms.items():
        for y in inputs:
            before = np.array(y)
            np.testing.assert_array_equal(linkage(y, method, metric, **constraints), expected)
            np.testing.assert_array_equal(y, before)


@pytest.mark.parametrize("method", ["average", "single", "complete"])
@pytest.mark.parametrize("factor", [1e160, 1e-170])
def test_extreme_scales(method, factor):
    expected = linkage(X, method, must_link=[(0, 1)])
    for y in X, DISTANCES:
        found = linkage(y * factor, method, must_link=[(0, 1)])
        np.testing.assert_allclose(found / [1, 1, factor, 1], expected)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "seuclidean", "mahalanobis"])
def test_other_metrics_at_a_tiny_scale(metric):
    if metric == "sqeuclidean":
        with pytest.raises(ValueError, match="Rescale"):
            linkage(X * 1e-170, metric=metric)
    else:
        found = linkage(X * 1e-170, metric=metric)
        np.testing.assert_array_equal(found[:, :2], hierarchy.linkage(X, "average", metric)[:, :2])


@pytest.mark.parametrize("format_", ["coo", "csr", "csc", "lil", "dok"])
def test_a_stored_zero_is_a_distance_in_either_triangle(format_):
    matrix = sparse.coo_array(([0.0, 2.0], ([3, 1], [0, 2])), shape=(5, 5)).asformat(format_)
    Z = linkage(matrix, "single", "precomputed", missing=9)
    assert Z[:, 2].tolist() == [0, 2, 9, 9]
    assert cut(Z, height=9).tolist() == [0, 1, 1, 0, 2]
    assert matrix.nnz == 2


@pytest.mark.parametrize("options", [{"method": "average"}, *HARD[::2]])
@pytest.mark.parametrize("n", [46_342, 65_537])
def test_large_sparse_positions_do_not_overflow(n, options):
    ends = np.array([[n - 2, n - 3], [n - 1, n - 2]], dtype=np.int32)
    matrix = sparse.coo_array(([1.0, 2.0], tuple(ends)), shape=(n, n))
    Z = linkage(matrix, metric="precomputed", missing=9, cannot_link=[(n - 3, n - 1)], **options)
    assert cut(Z, height=5)[-3:].tolist() == [n - 3, n - 2, n - 2]


@pytest.mark.parametrize("options", HARD)
def test_hard_methods(options):
    Z = linkage(np.zeros((50, 2)), cannot_link=[(0, 1), (1, 2), (0, 2)], **options)
    assert len(set(cut(Z, 3)[:3])) == 3
    Z = linkage([[0], [1], [9]], cannot_link=[(0, 2)], **options)
    assert cut(Z, height=9).tolist() == [0, 0, 1]
    with pytest.raises(ConstraintConflict, match="0, 1, 2"):
        linkage(X, must_link=[(0, 1), (1, 2)], cannot_link=[(0, 2)], **options)


def test_the_default_penalty_is_the_largest_distance():
    constraints = {"must_link": [(0, 1), (5, 9)], "cannot_link": [(2, 3)]}
    Z = linkage(X, **constraints)
    np.testing.assert_array_equal(Z, linkage(X, penalty=DISTANCES.max(), **constraints))
    assert not len(violations(cut(Z, 60), **constraints).must_link)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (changed(X, (3, 1), np.nan), {}, "NaN"),
        (changed(X, (3, 1), np.inf), {}, "infinity"),
        (np.ma.masked_equal(DISTANCES, DISTANCES[0]), {}, "rows 0 and 1 is NaN"),
        (changed(X, 3, 0), {"metric": "cosine"}, "Row 3"),
        (changed(DISTANCES, 69, np.nan), {}, "rows 1 and 2 is NaN"),
        (changed(DISTANCES, -1, np.inf), {}, "rows 68 and 69 is infinity"),
        (changed(DISTANCES, 30, -1), {}, "rows 0 and 31 is negative"),
        (DISTANCES[1:], {}, r"shape \(2414,\)"),
        ([], {}, r"shape \(0,\)"),
        (X[:1], {}, "at least 2"),
        (X, {"metric": "precomputed"}, r"square.*\(70, 3\)"),
        (changed(SQUARE, (69, 2), 5), {"metric": "precomputed"}, r"symmetric.*\(2, 69\)"),
        (changed(SQUARE, (69, 2), np.nan), {"metric": "precomputed"}, "NaN"),
        (SQUARE + 50, {"metric": "precomputed"}, "zero diagonal"),
        (X, {"method": "ward"}, "'single'"),
        (X, {"penalty": -1}, r"\[0.*inf\]"),
        (X, {"penalty": np.nan}, r"\[0.*inf\]"),
        (X, {"penalty": 1e308, "must_link": [(0, 1)]}, "penalty=np.inf"),
        (X, {"missing": 1}, "only to sparse"),
    ],
)
def test_bad_dense_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        linkage(y, **options)


@pytest.mark.parametrize(
    ("square", "options", "message"),
    [
        (SQUARE, {"missing": None}, "need missing="),
        (SQUARE, {"missing": 1}, "no less than"),
        (SQUARE, {"missing": np.inf}, "missing"),
        (SQUARE, {"method": "complete"}, "'average' or 'single'"),
        (SQUARE[1:], {}, r"\(69, 70\)"),
        (changed(SQUARE, (4, 2), 5), {}, r"symmetric.*\(2, 4\)"),
        (changed(SQUARE, (4, 2), -5), {}, "negative"),
        (changed(SQUARE, (4, 4), 50), {}, "zero diagonal"),
    ],
)
def test_bad_sparse_input(square, options, message):
    with pytest.raises(ValueError, match=message):
        linkage(sparse.csr_array(square), metric="precomputed", **{"missing": 1e6} | options)


def test_sparse_features_are_refused():
    with pytest.raises(TypeError, match="TruncatedSVD"):
        linkage(sparse.csr_array(X))


def test_distances_passed_as_observations_get_a_warning():
    with pytest.warns(UserWarning, match="metric='precomputed'"):
        linkage(SQUARE)


def test_too_many_rows_are_refused_before_any_distance():
    with pytest.raises(MemoryError, match=r"needs 16,000\.00 GB.*sparse"):
        linkage(np.zeros((2_000_000, 1)), "complete")


def test_series_are_aligned_with_a_frame():
    frame = pd.DataFrame(X, index=[f"row {i}" for i in range(70)])
    given = {"partial_labels": np.arange(70) % 5 - 1, "sources": np.arange(70) // 2}
    shuffled = {
        name: pd.Series(values, frame.index).sample(frac=1, random_state=0)
        for name, values in given.items()
    }
    np.testing.assert_array_equal(linkage(frame, **shuffled), linkage(X, **given))


def test_a_pair_of_infinite_weight_needs_a_hard_method():
    pairs = sparse.coo_array(([np.inf, 1], ([0, 2], [1, 3])), shape=(70, 70))
    for options in HARD:
        expected = linkage(X, must_link=[(0, 1), (2, 3)], **options)
        np.testing.assert_array_equal(linkage(X, must_link=pairs, **options), expected)
    with pytest.raises(ValueError, match=r"weight inf.*penalty=np\.inf"):
        linkage(X, must_link=pairs)
