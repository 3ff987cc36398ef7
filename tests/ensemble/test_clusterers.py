import multiprocessing

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController, threadpool_limits

from eacc import EAC

X = np.random.default_rng(0).normal(size=(80, 3))


def partition(clusterers, n_partitions=6, k_range=None, n_jobs=None):
    options = {"n_partitions": n_partitions, "k_range": k_range, "n_jobs": n_jobs}
    return EAC(ensemble=clusterers, random_state=0, **options).fit(X).partitions_.T


def sizes(labels):
    return [len(set(row)) for row in labels]


def test_a_list_takes_turns_and_keeps_its_own_sizes():
    clusterers = [AgglomerativeClustering(3), GaussianMixture(2)]
    assert sizes(partition(clusterers)) == [3, 2] * 3
    assert not hasattr(clusterers[0], "labels_")


def test_each_clone_has_a_fresh_seed_also_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), KMeans(8, n_init=1, random_state=0))
    assert len(np.unique(partition(pipeline), axis=0)) == 6
    assert set(sizes(partition(pipeline, 20, (2, 4)))) == {2, 3, 4}


def test_noise_stays_noise():
    expected = DBSCAN(0.7).fit_predict(X)
    assert expected.min() == -1
    assert np.array_equal(partition(DBSCAN(0.7), 1)[0], expected)


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
def test_n_jobs_changes_nothing(backend):
    with parallel_config(backend=backend):
        shared = partition(KMeans(8, n_init=1), n_jobs=2)
    assert np.array_equal(shared, partition(KMeans(8, n_init=1)))


class CountsThreads(ClusterMixin, BaseEstimator):
    """Makes as many clusters as it has OpenMP threads."""

    def fit_predict(self, X):
        pools = ThreadpoolController().select(user_api="openmp").info()
        return np.arange(len(X)) % max(pool["num_threads"] for pool in pools)


@pytest.mark.skipif(multiprocessing.get_start_method() != "fork", reason="workers start afresh")
def test_forked_workers_do_not_wait_for_the_openmp_threads_of_their_parent():
    with threadpool_limits(3, user_api="openmp"), parallel_config(backend="multiprocessing"):
        assert sizes(partition(CountsThreads(), n_jobs=2)) == [1] * 6
        assert CountsThreads().fit_predict(X).max() == 2


class Careless(ClusterMixin, BaseEstimator):
    def fit_predict(self, X):
        X[:] = 0
        return np.zeros(3)


def test_a_careless_clusterer_is_named_and_cannot_change_the_data():
    before = X.copy()
    with pytest.raises(ValueError, match=r"Careless.fit_predict must have shape \(80,\)"):
        partition(Careless())
    assert np.array_equal(X, before)


@pytest.mark.parametrize(
    ("clusterers", "k_range", "error", "message"),
    [
        ([], None, ValueError, "empty list"),
        (KMeans, None, TypeError, r"as in KMeans\(\)"),
        ([KMeans(), "kmeans"], None, TypeError, "got str"),
        (IsolationForest(), None, TypeError, "got IsolationForest"),
        (DBSCAN(), (2, 5), ValueError, "no clusterer in ensemble has that parameter"),
    ],
)
def test_bad_clusterers(clusterers, k_range, error, message):
    with pytest.raises(error, match=message):
        partition(clusterers, k_range=k_range)
