"""One reading of precomputed distances, for `linkage`, `NBC` and `CNBC`."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from cnbc import CNBC, NBC
from eacc import cut, linkage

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
