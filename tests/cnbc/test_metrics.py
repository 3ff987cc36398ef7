"""The metrics, and what must not change a clustering."""

import pickle
import re

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline

from cnbc import CNBC, NBC, ConstraintConflict
from eacc._core import memory

BLOBS, CLASSES = make_blobs(300, n_features=3, centers=4, cluster_std=1.2, random_state=0)
KNOWN = np.where(np.arange(300) < 30, CLASSES, -1)


@pytest.mark.parametrize(
    ("metric", "X"),
    [
        ("euclidean", BLOBS),
        ("cosine", BLOBS),
        ("haversine", BLOBS[:, :2] / abs(BLOBS[:, :2]).max(axis=0) * [np.pi / 2, np.pi]),
    ],
)
def test_a_metric_is_its_matrix_and_its_graph(metric, X):
    options = {"n_neighbors": 8, "seed_order": "input"}
    model = NBC(metric=metric, **options).fit(X)
    assert model.n_clusters_ > 1
    assert np.array_equal(model.predict(X), model.labels_)
    stored = NBC(metric="precomputed", **options)
    assert np.array_equal(stored.fit(pairwise_distances(X, metric=metric)).ndf_, model.ndf_)
    assert np.array_equal(stored.labels_, model.labels_)
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=8, metric=metric), stored)
    assert np.array_equal(pipeline.fit_predict(X), model.labels_)
    assert not hasattr(stored, "predict")


def test_cosine_ignores_the_length_of_a_row():
    scales = 2.0 ** np.random.default_rng(0).integers(-900, 900, size=(300, 1))
    model = NBC(metric="cosine")
    assert np.array_equal(model.fit_predict(BLOBS * scales), model.fit_predict(BLOBS))


def test_haversine_crosses_the_date_line():
    X = np.radians([[0, 179.9], [0, -179.9], [0, 170], [0, 170.2]])
    assert NBC(1, metric="haversine").fit_predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("scale", [10, 2.54, 1e160, 1e-170])
def test_units_do_not_break_decimal_ties(scale):
    X = load_iris().data
    assert np.array_equal(NBC().fit(X * scale).ndf_, NBC().fit(X).ndf_)


@pytest.mark.parametrize("defer", ["cluster", "neighborhood"])
def test_row_order_does_not_matter(defer):
    X, order = BLOBS.round(1), np.random.default_rng(0).permutation(300)
    model = CNBC(5, defer=defer, assign_noise=True)
    labels = model.fit_predict(X, partial_labels=KNOWN)
    shuffled = model.fit_predict(X[order], partial_labels=KNOWN[order])
    assert adjusted_rand_score(labels[order], shuffled) == 1


def test_constraints_that_hold_already_change_nothing():
    labels = NBC(8).fit_predict(BLOBS)
    model = CNBC(8).fit(BLOBS, partial_labels=np.where(np.arange(300) % 3, -1, labels))
    assert np.array_equal(model.labels_, labels)
    assert not model.deferred_.any()


def test_a_conflict_names_the_callers_rows():
    with pytest.raises(ConstraintConflict) as caught:
        CNBC().fit(BLOBS, must_link=[(10, 200), (200, 30)], cannot_link=[(10, 30), (1, 2)])
    assert caught.value.chain in ([10, 200, 30], [30, 200, 10])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_stored_distances_outlive_the_callers_matrix(form):
    matrix = form(pairwise_distances(BLOBS))
    model = CNBC(metric="precomputed", assign_noise=True).fit(matrix, partial_labels=KNOWN)
    matrix *= 0
    loaded = pickle.loads(pickle.dumps(model))
    assert np.array_equal(loaded.recluster(partial_labels=KNOWN).labels_, model.labels_)


def test_a_graph_keeps_its_order_by_distance():
    graph = KNeighborsTransformer(n_neighbors=15).fit_transform(BLOBS)
    columns = graph.indices.copy()
    NBC(metric="precomputed").fit(graph)
    assert np.array_equal(graph.indices, columns)


@pytest.mark.parametrize("k", [1, 3])
def test_long_rows_of_tied_distances(k):
    X = np.random.default_rng(0).permutation(0.1 * np.indices((20, 20)).reshape(2, -1).T)
    assert np.array_equal(NBC(k, metric="precomputed").fit(cdist(X, X)).ndf_, NBC(k).fit(X).ndf_)


def test_far_rows_are_noise_without_a_search(monkeypatch):
    model = NBC().fit(1e-10 * np.random.default_rng(0).random((20_000, 2)))
    monkeypatch.setattr(memory, "available_memory", lambda: 0)
    far = np.geomspace([1, -1], [1e308, -1e308], 20_000)
    assert (model.predict(far) == -1).all()


def test_a_graph_with_too_few_neighbours_warns():
    graph = KNeighborsTransformer(n_neighbors=5).fit_transform(BLOBS)
    with pytest.warns(UserWarning, match="n_neighbors=15"):
        labels = NBC(metric="precomputed").fit_predict(graph)
    assert np.array_equal(labels, NBC(5, metric="precomputed").fit_predict(graph))


@pytest.mark.parametrize(
    ("metric", "X", "message"),
    [
        ("cosine", [[1, 2], [0, 0], [3, 1]], "Row 1 is all zeros"),
        ("haversine", [[0.8, 0.3], [50.0, 22.0]], r"radians.*row 1 is \(50.0, 22.0\)"),
        ("haversine", [[0, 0, 0], [1, 1, 1]], "two columns"),
        ("precomputed", [[0, 1, 2], [1, 0, 3]], r"square.*\(2, 3\)"),
        ("precomputed", [[0, 1], [2, 0]], r"symmetric.*\(0, 1\)"),
        ("precomputed", [[0, -1], [-1, 0]], "Negative"),
        ("precomputed", sparse.csr_array([[0, -1], [-1, 0]]), "Negative"),
        ("precomputed", [[0, np.inf], [np.inf, 0]], "infinity"),
        ("precomputed", [[1, 0.2], [0.2, 1]], "diagonal"),
    ],
)
def test_bad_input_names_its_cause(metric, X, message):
    with pytest.raises(ValueError, match=message):
        NBC(1, metric=metric).fit(X)


def test_swapped_latitude_and_longitude_are_suggested():
    with pytest.raises(ValueError, match="longitude comes first"):
        NBC(1, metric="haversine").fit(np.radians([[139.7, 35.7], [2.35, 48.9]]))


@pytest.mark.parametrize("estimator", [NBC, CNBC])
def test_rounded_values_warn_and_the_advice_works(estimator):
    X = make_blobs(3_000, centers=[[0, 0], [15, 0], [0, 15]], cluster_std=1.5, random_state=0)[0]
    with pytest.warns(UserWarning, match="repeated more than") as caught:
        assert estimator().fit(X.round()).n_clusters_ > 50
    advised = int(re.search(r"raise n_neighbors to (\d+)", str(caught[0].message))[1])
    assert estimator(advised).fit(X.round()).n_clusters_ <= 6


def test_unknown_labels_in_y_point_to_cnbc():
    with pytest.warns(UserWarning, match="CNBC"):
        NBC().fit(BLOBS, KNOWN)


@pytest.mark.parametrize("n_empty", [1, 30])
@pytest.mark.parametrize("index", ["auto", "packed", "approximate"])
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_empty_rows_among_unit_rows_are_noise_and_move_no_other(form, index, n_empty):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4, 60))[np.arange(200) % 4] + 1.5 * rng.normal(size=(200, 60))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    padded = form(np.pad(X, ((0, n_empty), (0, 0))))
    expected = NBC(8, index=index).fit(form(X))
    model = CNBC(8, index=index).fit(padded)
    assert model.labels_.tolist() == expected.labels_.tolist() + [-1] * n_empty
    np.testing.assert_array_equal(model.ndf_[:200], expected.ndf_)
    np.testing.assert_array_equal(model.predict(padded), model.labels_)
    row = expected.core_sample_indices_[0]
    assert model.recluster(must_link=[(row, 200)]).labels_[200] == model.labels_[row] >= 0
