"""One reading of precomputed distances, for `linkage`, `NBC` and `CNBC`."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances

from cnbc import CNBC, NBC
from eacc import EAC, cut, linkage

X, Y = make_blobs(300, 4, centers=10 * np.eye(4), random_state=0)
X[1] = X[0]
D = cdist(X, X)


def link(matrix):
    missing = 1e9 if sparse.issparse(matrix) else None
    return cut(linkage(matrix, "single", "precomputed", missing=missing), 4)


USES = {
    "linkage": link,
    "NBC": lambda matrix: NBC(metric="precomputed").fit_predict(matrix),
    "CNBC": lambda matrix: CNBC(metric="precomputed").fit_predict(matrix, must_link=[(0, 2)]),
}
each_use = pytest.mark.parametrize("use", USES.values(), ids=USES)


def changed(matrix, value, *entries):
    matrix = matrix.copy()
    for entry in entries:
        matrix[entry] = value
    return matrix


def all_stored(matrix):
    return sparse.coo_array((matrix.ravel(), tuple(np.indices(matrix.shape).reshape(2, -1))))


FARTHEST = np.unravel_index(D.argmax(), D.shape)
ROUNDED = [
    changed(D, -2e-16, (0, 1), (1, 0)),
    changed(D, -1e-6, (0, 1), (5, 5)).astype(np.float32),
    changed(D, 3e-3, np.diag_indices(300)).astype(np.float32),
    changed(D, D.max() * (1 + 1e-5), FARTHEST).astype(np.float32),
]


@each_use
@pytest.mark.parametrize("form", [np.copy, all_stored])
def test_rounding_is_accepted(use, form):
    for matrix in ROUNDED:
        np.testing.assert_array_equal(use(form(matrix)), use(D))


@each_use
@pytest.mark.parametrize("form", [np.copy, all_stored])
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (changed(D, -0.01, (7, 9), (9, 7)), r"rows 7 and 9 is negative \(-0.01\)"),
        (changed(1e6 * D, -1, (7, 9), (9, 7)), "negative"),
        (changed(D, np.nan, (299, 3)), "NaN"),
        (changed(D, np.inf, (3, 299), (299, 3)), "infinity"),
        (changed(D, 0.5, (8, 8)), r"zero diagonal.*\(8, 8\)"),
        (D[:, 1:], r"square.*\(300, 299\)"),
    ],
)
def test_what_no_rounding_explains_is_refused(use, form, matrix, message):
    with pytest.raises(ValueError, match=message):
        use(form(matrix))


@each_use
def test_a_real_asymmetry_is_refused(use):
    with pytest.raises(ValueError, match=r"symmetric.*\(3, 299\)"):
        use(changed(D, D[299, 3] * 1.001, (299, 3)))


@each_use
@pytest.mark.parametrize("triangle", [sparse.triu, sparse.tril])
def test_one_triangle_is_the_whole_matrix(use, triangle):
    np.testing.assert_array_equal(use(triangle(all_stored(D))), use(D))


@each_use
def test_a_list_of_pairs_in_either_order_is_the_whole_matrix(use):
    order = np.random.default_rng(0).permutation(300)
    entries = all_stored(D)
    once = order[entries.row] < order[entries.col]
    listed = sparse.coo_array((entries.data[once], (entries.row[once], entries.col[once])), D.shape)
    np.testing.assert_array_equal(use(listed), use(D))


@each_use
def test_the_padding_of_blocks_is_no_distance(use):
    near = sparse.csr_array(np.where(D < 4, D + 1e-3 * (1 - np.eye(300)), 0))
    np.testing.assert_array_equal(use(near.tobsr((2, 2))), use(near))


@each_use
@pytest.mark.parametrize("form", ["coo", "csr"])
def test_an_entry_stored_twice_counts_once_at_its_largest(use, form):
    def twice(first, second):
        values, columns = np.hstack([first, second]).ravel(), np.tile(np.arange(300), 600)
        return sparse.csr_array((values, columns, 600 * np.arange(301))).asformat(form)

    np.testing.assert_array_equal(use(twice(D, D)), use(D))
    smaller = D * np.random.default_rng(0).random(D.shape)
    with pytest.warns(UserWarning, match="the largest counts"):
        np.testing.assert_array_equal(use(twice(smaller, D)), use(D))


@pytest.mark.parametrize("method", ["average", "single", "complete"])
def test_condensed_distances_rounded_below_zero(method):
    rounded = changed(squareform(D), -2e-16, 0)
    np.testing.assert_array_equal(linkage(rounded, method), linkage(squareform(D), method))
    assert rounded[0] < 0
    with pytest.raises(ValueError, match="rows 1 and 3 is negative"):
        linkage(changed(rounded, -0.1, 300), method)


@pytest.mark.parametrize("metric", ["manhattan", "l1", "l2", "haversine", "nan_euclidean"])
def test_linkage_knows_scikit_learn_s_metrics(metric):
    rows = X[1:, :2] / 10 if metric != "nan_euclidean" else changed(X[1:], np.nan, (70, 1))
    expected = linkage(pairwise_distances(rows, metric=metric), metric="precomputed")
    np.testing.assert_allclose(linkage(rows, metric=metric), expected, atol=1e-9)


def test_linkage_needs_radians():
    with pytest.raises(ValueError, match="radians"):
        linkage([[50, 22], [48, 20]], metric="haversine")


@pytest.mark.parametrize("use", [linkage, NBC().fit])
def test_a_matrix_of_distances_passed_as_features_gets_a_warning(use):
    with pytest.warns(UserWarning, match="metric='precomputed'"):
        use(1 - np.corrcoef(X))


@pytest.mark.parametrize("ensemble", ["kmeans", "graph"])
def test_eac_warns_of_distances_too(ensemble):
    with pytest.warns(UserWarning, match="metric='precomputed'"):
        EAC(ensemble=ensemble, n_partitions=4).fit(D)


def test_scored_pairs_passed_as_observations_get_a_warning():
    for pairs in np.triu_indices(20, 1), np.nonzero(D[:40, :40] < 3):
        with pytest.warns(UserWarning, match=r"coo_array\(\(d, \(i, j\)\)"):
            linkage(np.column_stack([*pairs, D[pairs]]))
    pixels = np.column_stack([*np.indices((9, 9)).reshape(2, -1), abs(X[:81, 0])])
    for observations in pixels, abs(X[:, :3]).round(), abs(X[:, :3]):
        assert len(linkage(observations)) == len(observations) - 1
