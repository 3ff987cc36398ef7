"""Very many rows, which here are a few thousand."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from guided_cases import fitted, reveal, topics
from scipy import sparse
from sklearn.datasets import make_blobs

from eacc import consistency_index, violations
from eacc._guided import landmarks

X, y = make_blobs(12_000, centers=[(0, 0), (8, 0), (0, 8)], random_state=0)
X[:30], y[:30] = 30 + X[:30] / 10, 3


@pytest.fixture(autouse=True)
def few_landmarks(monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_ROWS", 2000)
    monkeypatch.setattr(landmarks, "N_LANDMARKS", 600)


def test_a_rare_group_gets_its_cluster_and_the_model_keeps_few_rows():
    model = fitted(X, 4)
    assert consistency_index(y, model.labels_) > 0.995
    assert np.flatnonzero(model.labels_ == 0).tolist() == list(range(30))
    assert model._data.n_rows < 800
    assert [set(model.labels_[rows]) for rows in model.exemplars(3)] == [{0}, {1}, {2}, {3}]
    assert model.set_params(n_clusters="auto").recluster().n_clusters_ == 4


def test_answers_and_bounds_hold_for_every_row_and_predict_knows_it():
    known, links = reveal((y + 2) % 4, [100]), {"cannot_link": [(200, 201), (201, 202)]}
    known[101:140] = y[101:140]
    model = fitted(X, 4).set_params(error_rate=0, max_cluster_size=3900)
    model = pickle.loads(pickle.dumps(model.recluster(partial_labels=known, **links)))
    assert violations(model.labels_, partial_labels=known, **links).ok
    assert np.bincount(model.labels_).max() <= 3900
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    assert len({*model.suggest_points(20), *range(100, 140)}) == 60
    assert model.suggest_pairs(10).shape == (10, 2)


def test_chunks_change_nothing():
    chunked, expected = da.from_array(X, chunks=(5000, 2)), fitted(X, 4)
    model = fitted(chunked, 4)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    for method in "predict", "predict_proba", "score_samples":
        lazy = getattr(model, method)(chunked + 0.1)
        assert isinstance(lazy, da.Array)
        np.testing.assert_allclose(lazy.compute(), getattr(expected, method)(X + 0.1), atol=1e-5)


def test_a_bad_value_in_a_late_chunk_is_named():
    bad = X.copy()
    bad[11_000, 1] = np.inf
    with pytest.raises(ValueError, match="infinity in row 11000, column 1"):
        fitted(da.from_array(bad, chunks=(5000, 2)), 4)


def test_rows_of_no_weight_have_no_say():
    model = fitted(X, 2, sample_weight=(y == 1) | (y == 2))
    assert consistency_index(y[(y == 1) | (y == 2)], model.labels_[(y == 1) | (y == 2)]) > 0.995


def test_a_table_with_empty_rows():
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": np.array([*"pqrs"])[y]})
    table[-500:] = None
    model = fitted(table, 4)
    assert consistency_index(y[:-500], model.labels_[:-500]) > 0.995
    assert model.confidence_[-500:].max() < 0.05
    np.testing.assert_array_equal(model.predict(table), model.labels_)


def test_sparse_rows():
    counts, classes = topics()
    model = fitted(sparse.vstack([counts] * 5), 8)
    assert consistency_index(np.tile(classes, 5), model.labels_) > 0.8
