import importlib
import tracemalloc

import joblib
import numpy as np
import pytest
from oracles.stability import naive_consensus, naive_pac
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import eacc

module = importlib.import_module("eacc._stability")
BLOBS, BLOB = make_blobs(120, centers=[[0, 0], [0, 12], [30, 0], [30, 15]], random_state=0)


class Slicer(ClusterMixin, BaseEstimator):
    """Cuts rows numbered from 0 to ``n_rows`` at noisy places, and records what it did."""

    calls = []  # noqa: RUF012

    def __init__(self, n_rows=1, n_clusters=2, random_state=None):
        self.n_rows, self.n_clusters, self.random_state = n_rows, n_clusters, random_state

    def fit(self, X):
        places = (X[:, 0] / self.n_rows) ** 2 * self.n_clusters
        places += np.random.default_rng(self.random_state).normal(0, 0.1, len(X))
        self.labels_ = places.astype(int).clip(0, self.n_clusters - 1)
        self.calls.append((X[:, 0], self.labels_))
        return self


def sliced(n_rows, n_clusters, **options):
    Slicer.calls.clear()
    X = np.arange(n_rows)[:, None]
    return eacc.stability(Slicer(n_rows), X, [n_clusters], random_state=0, **options)


@pytest.mark.parametrize(("n_resamples", "share"), [(3, 0.5), (10, 1.0), (37, 0.8), (70, 0.3)])
def test_the_pac_is_the_naive_one(n_resamples, share):
    result = sliced(90, 3, n_resamples=n_resamples, max_samples=share)
    assert [len(set(rows)) for rows, _ in Slicer.calls] == [round(90 * share)] * n_resamples
    assert result.pac[0] == naive_pac(naive_consensus(90, Slicer.calls)) > 0
    sampled = np.isin(np.arange(90), [rows for rows, _ in Slicer.calls])
    np.testing.assert_array_equal(result.labels[:, 0] >= 0, sampled)


def test_the_labels_are_average_link_on_the_naive_consensus():
    result = sliced(150, 4)
    distances = squareform(1 - naive_consensus(150, Slicer.calls))
    expected = hierarchy.fcluster(hierarchy.linkage(distances, "average"), 4, "maxclust")
    assert adjusted_rand_score(expected, result.labels[:, 0]) == 1


def test_many_rows_are_estimated_from_a_sample(monkeypatch):
    exact = sliced(600, 3, n_resamples=30)
    monkeypatch.setattr(module, "MOST_ROWS", 200)
    estimate = sliced(600, 3, n_resamples=30)
    assert 0 < abs(estimate.pac[0] - exact.pac[0]) < 0.01
    assert adjusted_rand_score(exact.labels[:, 0], estimate.labels[:, 0]) > 0.93


def test_memory_is_far_below_a_byte_for_each_pair():
    tracemalloc.start()
    sliced(40_000, 3, n_resamples=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_four_blobs_give_four_although_two_is_as_stable():
    result = eacc.stability(KMeans(), BLOBS, [5, 4, 2], n_resamples=20, random_state=0)
    assert result.n_clusters.tolist() == [5, 4, 2]
    assert result.pac[0] > result.pac[1] == result.pac[2] == 0
    assert result.best_n_clusters == 4
    assert adjusted_rand_score(BLOB, result.labels[:, 1]) == 1


def test_wine_gives_three():
    X = scale(load_wine().data)
    assert (
        eacc.stability(KMeans(), X, range(2, 8), n_resamples=30, random_state=0).best_n_clusters
        == 3
    )


def test_workers_change_nothing():
    options = {"n_resamples": 6, "random_state": 1}
    alone = eacc.stability(KMeans(), BLOBS, [6], **options)
    with joblib.parallel_config(backend="threading"):
        shared = eacc.stability(KMeans(), BLOBS, [6], n_jobs=2, **options)
    np.testing.assert_equal(dict(alone), dict(shared))


@pytest.mark.parametrize("form", ["list", "sparse", "frame", "distances"])
def test_the_estimator_gets_the_data_in_its_own_form(form):
    estimator, X = KMeans(), BLOBS.tolist()
    if form == "sparse":
        X = sparse.coo_array(BLOBS)
    elif form == "frame":
        X = pytest.importorskip("pandas").DataFrame(BLOBS, range(500, 620), ["x", "y"])
        estimator = make_pipeline(make_column_transformer((StandardScaler(), ["x", "y"])), KMeans())
    elif form == "distances":
        estimator = AgglomerativeClustering(metric="precomputed", linkage="average")
        X = squareform(pdist(BLOBS))
    result = eacc.stability(estimator, X, [4], n_resamples=8, random_state=0)
    assert adjusted_rand_score(BLOB, result.labels[:, 0]) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_clusters": 5}, "such as range"),
        ({"n_clusters": []}, "such as range"),
        ({"n_clusters": [2.5]}, "such as range"),
        ({"n_clusters": [1, 2]}, "always stable"),
        ({"n_clusters": [97]}, "96 rows"),
        ({"max_samples": 80}, "max_samples"),
        ({"n_resamples": 1}, "n_resamples"),
        ({"estimator": DBSCAN()}, "DBSCAN lacks"),
        ({"estimator": KMeans}, "instance"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        eacc.stability(**{"estimator": KMeans(), "X": BLOBS, "n_clusters": [2]} | changes)


def test_the_plot_draws_the_curve_in_order_and_rings_the_best():
    pytest.importorskip("matplotlib")
    from matplotlib.figure import Figure

    from eacc import plot

    result = eacc.stability(KMeans(), BLOBS, [6, 4, 5], n_resamples=5, random_state=0)
    curve, ring = plot.stability(result, ax=Figure().subplots()).lines
    np.testing.assert_array_equal(curve.get_xydata().T, [[4, 5, 6], result.pac[[1, 2, 0]]])
    assert ring.get_xydata().tolist() == [[4, 0]]
    with pytest.raises(TypeError, match=r"eacc\.stability"):
        plot.stability(result.pac)
