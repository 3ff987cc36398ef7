"""Landmarks, and each row's nearest one."""

import pickle

import dask.array as da
import numpy as np
import pytest
from sklearn.metrics import pairwise_distances_argmin

from eacc._core.inputs.chunks import open_chunks
from eacc._neighbors.landmarks import draw_rows, find_landmarks

N, RARE = 30_000, np.arange(50)


def as_single(block, first_row):
    return block.astype(np.float32), np.empty(0)


def blobs(width, seed=0):
    rng = np.random.default_rng(seed)
    latent = 4 * rng.normal(size=(5, 6))[rng.integers(5, size=N)] + rng.normal(size=(N, 6))
    return (latent @ np.linalg.qr(rng.normal(size=(40, 6)))[0].T[:, :width]).astype(np.float32)


def landmarks(X, source=None, weights=None, count=1_500, seed=0, n_jobs=1):
    rows = draw_rows(len(X), count, seed, weights)
    chunks = open_chunks(X if source is None else source, n_jobs)
    return find_landmarks(chunks, as_single, rows, X[rows], weights, n_jobs)[:3]


@pytest.mark.parametrize("width", [2, 40])
def test_rows_get_their_nearest_landmark_whatever_the_chunks(width):
    X = blobs(width)
    X[RARE] += 30
    search, rows, of_row = landmarks(X)
    np.testing.assert_array_equal(search.points, X[rows])
    np.testing.assert_array_equal(of_row[rows], np.arange(len(rows)))
    exact = pairwise_distances_argmin(X[:2_000].astype(float), search.points.astype(float))
    assert np.mean(of_row[:2_000] == exact) >= (1 if width == 2 else 0.95)
    for source in X, da.from_array(X, chunks=(7_001, 30)):
        np.testing.assert_equal(landmarks(X, source, n_jobs=2)[1:], (rows, of_row))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).find(X)[0], of_row)


@pytest.mark.parametrize("width", [2, 40])
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_group_gets_landmarks_and_outliers_do_not_flood_them(width, seed):
    X, rng = blobs(width, seed), np.random.default_rng(seed)
    X[RARE] = X.max(axis=0) + 8 + rng.normal(size=(50, width)) / 3
    X[-300:] = rng.uniform(-300, 300, size=(300, width))
    search, rows, of_row = landmarks(X, seed=seed)
    assert np.isin(rows, RARE).sum() >= 16
    assert np.isin(rows[of_row[RARE]], RARE).all()
    assert len(rows) - search.n_sampled <= 130


def test_no_landmark_is_a_row_of_no_weight():
    X = blobs(2)
    X[RARE] += 30
    weights = (np.arange(N) >= N // 2).astype(float)
    assert landmarks(X, weights=weights)[1].min() >= N // 2


@pytest.mark.parametrize("width", [1, 40])
@pytest.mark.parametrize("n_distinct", [1, 2, 17, 300])
def test_few_distinct_rows_are_all_landmarks(width, n_distinct):
    X = blobs(width)[np.arange(600) % n_distinct]
    search, _, of_row = landmarks(X)
    assert len(search.points) == n_distinct
    np.testing.assert_array_equal(search.points[of_row], X)
