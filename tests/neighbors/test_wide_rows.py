"""NBC and C-NBC on rows that get no tree: many features, float32, sparse, approximate."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs

from cnbc import CNBC, NBC


def counts(kind):
    """Rows of 80 features, with ties, duplicates, multiples and a few that are far from all."""
    rng = np.random.default_rng(0)
    topics = rng.integers(6, size=400)
    X = rng.poisson(rng.gamma(0.1, 2, size=(6, 80))[topics]) * rng.choice([-1.0, 1.0], size=80)
    X[np.arange(400), topics] += 1
    X[:20], X[20:30] = X[-20:], 3 * X[-10:]
    X[30:36, 70] = 100 * 2 ** np.arange(6)
    return {"counts": X, "binary": np.sign(X), "real": X * rng.lognormal(size=X.shape)}[
        kind
    ], topics


def results(X, new, topics, **options):
    known = np.where(np.arange(len(topics)) % 9, -1, topics)
    model = CNBC(3, assign_noise=True, **options).fit(X, partial_labels=known)
    stored = pickle.loads(pickle.dumps(model))
    return model.ndf_, model.labels_, model.predict(new), stored.recluster().labels_


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["counts", "binary", "real"])
def test_every_form_gives_the_result_of_the_float64_tree(kind, metric):
    X, topics = counts(kind)
    X = X.astype(np.float16).astype(np.float64)
    new = np.vstack([X[::7], X[:50] + np.eye(50, 80), np.full(80, 6e4)])
    expected = results(X, new, topics, metric=metric, index="packed")
    forms = [np.float64, np.float32, np.float16] + [sparse.coo_array] * (metric == "euclidean")
    for form in forms:
        for given in form(new), new, sparse.csr_array(new) if metric == "euclidean" else new:
            found = results(form(X), given, topics, metric=metric, n_jobs=2)
            np.testing.assert_equal(found, expected)


def test_sparse_cosine_is_never_densified():
    X, _ = counts("real")
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 10**6))])
    tracemalloc.start()
    model = NBC(metric="cosine").fit(wide)
    predicted, peak = model.predict(wide), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e7
    np.testing.assert_array_equal(model.labels_, NBC(metric="cosine").fit_predict(X))
    np.testing.assert_array_equal(predicted, model.labels_)


def test_a_sparse_zero_row_has_no_direction():
    with pytest.raises(ValueError, match="Row 1 is all zeros"):
        NBC(1, metric="cosine").fit(sparse.csr_array([[1, 2], [0, 0], [3, 1]]))


@pytest.fixture(scope="module")
def embeddings():
    rng = np.random.default_rng(0)
    X = make_blobs(4_000, 10, centers=8, cluster_std=4, random_state=0)[0]
    return (X @ rng.normal(size=(10, 384))).astype(np.float32)


@pytest.mark.parametrize("index", ["auto", "approximate"])
def test_float32_takes_under_three_times_its_size(embeddings, index):
    tracemalloc.start()
    NBC(metric="cosine", index=index).fit(embeddings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * embeddings.nbytes


def test_the_approximate_index_is_close_and_stays_what_it_was(embeddings):
    model = NBC(index="approximate").fit(embeddings)
    assert 0.9 < np.corrcoef(model.ndf_, NBC().fit(embeddings).ndf_)[0, 1] < 1 - 1e-6
    reversed_ = NBC(index="approximate", n_jobs=3).fit(embeddings[::-1])
    np.testing.assert_array_equal(reversed_.ndf_[::-1], model.ndf_)
    stored = pickle.loads(pickle.dumps(model)).set_params(index="auto")
    with pytest.warns(UserWarning, match="change to index"):
        np.testing.assert_array_equal(stored.recluster().labels_, model.labels_)
