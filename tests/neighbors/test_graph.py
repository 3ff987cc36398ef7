"""The neighbour graph and the search of new rows, against a naive search."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from eacc._neighbors import NearestRows, neighbor_graph
from eacc._neighbors.lists import EMPTY, Lists
from eacc._neighbors.points import DensePoints
from eacc._neighbors.quantized.codes import Codes, Frame
from eacc._neighbors.quantized.pairs import compare, everyone


def rows(kind, n=600, d=150):
    """Whole numbers, so that ties are exact in any order of summation."""
    rng = np.random.default_rng(0)
    noise = (100 * rng.normal(size=(n, d))).round()
    groups = rng.integers(12, size=n)
    blobs = noise + (400 * rng.normal(size=(12, d))).round()[groups]
    return {
        "structureless": lambda: noise,
        "blobs": lambda: blobs,
        "binary": lambda: (noise > 200) * 1.0,
        "huge feature": lambda: blobs * np.r_[10_000, np.ones(d - 1)],
        "outlier": lambda: np.vstack([blobs[1:], np.full(d, 2.0**20)]),
        "far groups": lambda: noise + 2.0**21 * (groups[:, None] % 2),
        "duplicates": lambda: blobs[rng.zipf(1.5, size=n) % n],
        "constant": lambda: np.ones((n, d)),
        "extreme halves": lambda: np.sign(noise[:, :1]) * (1000 + (noise > 0)),
    }[kind]()


KINDS = ["structureless", "blobs", "binary", "huge feature", "outlier", "far groups"]
KINDS += ["duplicates", "constant", "extreme halves"]


def naive(queries, X, k):
    lengths = cdist(queries, X, "sqeuclidean")
    if queries is X:
        np.fill_diagonal(lengths, np.inf)
    indices = np.argsort(lengths, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(lengths, indices, axis=1)


def assert_same(found, expected):
    np.testing.assert_array_equal(found.indices, expected[0])
    np.testing.assert_allclose(found.lengths, expected[1], rtol=1e-6)
    assert (found.indices.dtype, found.lengths.dtype) == (np.int32, np.float32)


@pytest.mark.parametrize("kind", KINDS)
def test_the_exact_graph_is_the_naive_one(kind, instruction_set):
    X = rows(kind)
    assert_same(neighbor_graph(X.astype(np.float32), 9, n_jobs=2), naive(X, X, 9))


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize("seed", range(18))
def test_any_shape_and_type(seed, form):
    rng = np.random.default_rng(seed)
    n, d = rng.choice([2, 3, 17, 90, 520]), rng.choice([1, 2, 7, 33, 65, 129, 260])
    X, k = rows(KINDS[seed % len(KINDS)], n, d), int(rng.choice([1, n // 10 + 1, n - 1]))
    assert_same(neighbor_graph(form(X), k), naive(X, X, k))
    new = np.vstack([X[:20], X[:20] + rng.integers(-50, 50, size=X[:20].shape)])
    firsts = np.sort(np.unique(X, axis=0, return_index=True)[1])
    indices, lengths = naive(new, X[firsts], k)
    assert_same(NearestRows(form(X)).neighbors(new, k, 2), (firsts[indices], lengths))


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8, 9, 10, 17, 19, 40, 70])
def test_estimated_lists_hold_the_least_estimates_once(k, instruction_set):
    points = DensePoints(rows("duplicates", n=60, d=20))
    codes = Codes.of(points, Frame.around(points))
    queries, order = everyone(codes), np.random.default_rng(k).permutation(60).astype(np.int32)

    estimates = np.column_stack(
        [estimated(codes, [(queries, order[[i]])], 1)[1] for i in range(60)]
    )
    estimates = np.pad(estimates[:, order.argsort()], [(0, 0), (0, 10)], constant_values=np.inf)
    expected = np.argsort(estimates, axis=1, kind="stable")[:, :k]

    found, lengths = estimated(codes, [(queries, order), (queries, order[::-1].copy())], k)
    np.testing.assert_array_equal(found, np.where(expected < 60, expected, EMPTY))
    np.testing.assert_array_equal(lengths, np.take_along_axis(estimates, expected, axis=1))


def estimated(codes, pairs, k):
    lists = compare(codes, codes, pairs, Lists(len(codes), k, estimated=True), 1)
    return lists.points, lists.lengths


@pytest.mark.parametrize(("coverage", "least"), [(0.95, 0.93), (0.985, 0.97)])
def test_the_approximate_graph_finds_the_asked_share(coverage, least):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 8)) @ rng.normal(size=(8, 120))
    found = neighbor_graph(X, 10, exact=False, coverage=coverage).lengths
    assert least < np.mean(found <= naive(X, X, 10)[1][:, -1:] * (1 + 1e-6)) < least + 0.04


def test_the_graph_of_some_distinct_rows():
    X, rows = np.random.default_rng(0).normal(size=(200, 80)), np.arange(0, 200, 3)
    np.testing.assert_equal(neighbor_graph(X, 5, distinct=rows), neighbor_graph(X[rows], 5))
