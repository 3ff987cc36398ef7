"""Which ensemble ``"auto"`` builds, and when it stands on landmarks."""

import pickle

import dask.array as da
import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from eacc import EAC, violations
from eacc._core.inputs.dataset import Dataset
from eacc._ensemble import Recipe, build
from eacc._ensemble.graph import links

RNG = np.random.default_rng(0)
Y = np.append(RNG.integers(3, size=5_970), np.full(30, 3))
X = np.array([[0, 0], [0, 10], [10, 0], [40, 40]])[Y] + RNG.normal(size=(6_000, 2))


def make(n_clusters=4, **options):
    return EAC(n_clusters, **{"n_partitions": 20, "random_state": 0} | options)


def count_nodes(model):
    return len(np.unique(model.partitions_, axis=0))


@pytest.fixture
def _few_landmarks(monkeypatch):
    monkeypatch.setattr(build, "_LONGEST_KMEANS", 0)
    for module in build, links:
        monkeypatch.setattr(module, "N_LANDMARKS", 600)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        ((1_000, 384), "kmeans"),
        ((20_000, 16), "kmeans"),
        ((10_000, 64), "kmeans"),
        ((100_000, 2), "kmeans"),
        ((10_000, 384), "graph"),
        ((100_000, 16), "graph"),
        ((1_000_000, 2), "graph"),
    ],
)
def test_the_shape_alone_decides(shape, kind):
    recipe = Recipe("auto", "euclidean", 200, None, None, None, None, None, False)
    assert recipe.kind(Dataset(np.broadcast_to(0.0, shape))) == kind


def test_small_data_keeps_the_papers_partitions(tmp_path):
    np.save(tmp_path / "X.npy", X)
    paper = make(ensemble="kmeans").fit(X)
    for rows in X, np.load(tmp_path / "X.npy", mmap_mode="r"):
        model = make().fit(rows)
        assert model.ensemble_ == "kmeans"
        np.testing.assert_array_equal(model.partitions_, paper.partitions_)


@pytest.mark.parametrize("form", [sparse.csr_array, da.from_array])
def test_sparse_and_chunked_rows_get_the_graph(form):
    model = make().fit(form(X))
    assert model.ensemble_ == "graph"
    assert adjusted_rand_score(Y, model.labels_) == 1


@pytest.mark.usefixtures("_few_landmarks")
@pytest.mark.parametrize("scale", [1, 1e160, 1e-170])
def test_landmarks_keep_a_rare_group_and_every_constraint(scale):
    model = make(penalty=np.inf).fit(X * scale)
    assert count_nodes(model) < 700
    assert adjusted_rand_score(Y, model.labels_) == 1
    twins = np.flatnonzero((model.partitions_ == model.partitions_[0]).all(axis=1))[:2]
    hard = {"cannot_link": [twins], "must_link": [(5, 5_999)]}
    assert not any(map(len, violations(model.recluster(**hard).labels_, **hard)))


@pytest.mark.usefixtures("_few_landmarks")
@pytest.mark.parametrize(
    "fine",
    [{"n_clusters": 300}, {"n_clusters": None, "distance_threshold": 0.5}, {"linkage": "single"}],
    ids=str,
)
def test_a_fine_request_is_never_served_from_landmarks(fine):
    model, coarse = make().fit(X), make().get_params()
    first = model.partitions_
    model = pickle.loads(pickle.dumps(model)).set_params(**fine).recluster()
    np.testing.assert_array_equal(model.labels_, make(ensemble="graph", **fine).fit(X).labels_)
    np.testing.assert_array_equal(model.set_params(**coarse).recluster().partitions_, first)


@pytest.mark.usefixtures("_few_landmarks")
def test_only_the_default_partitions_stand_on_landmarks():
    assert count_nodes(make(k_range=(300, 400)).fit(X)) > 2_000
    assert count_nodes(make(ensemble="graph").fit(X)) > 2_000


@pytest.mark.usefixtures("_few_landmarks")
def test_landmarks_of_a_dask_array_are_those_of_the_array():
    model = make(metric="cosine").fit(da.from_array(X + 5, (2_500, 2)))
    np.testing.assert_array_equal(model.partitions_, make(metric="cosine").fit(X + 5).partitions_)
    with pytest.raises(ValueError, match="Call fit again"):
        model.set_params(n_clusters=300).recluster()


@pytest.mark.parametrize("limit", [0, 2**25])
def test_a_stored_model_does_not_depend_on_the_type_of_its_arrays(tmp_path, monkeypatch, limit):
    monkeypatch.setattr("eacc._core.inputs.chunks._LARGEST_LOADED_MAP", limit)
    np.save(tmp_path / "X.npy", X[:900] + 5)
    rows = np.load(tmp_path / "X.npy", mmap_mode="r+")
    model = make(ensemble="graph", metric="cosine").fit(rows)
    expected = model.predict(X)
    joblib.dump(model, tmp_path / "model")
    for mode in None, "r":
        loaded = joblib.load(tmp_path / "model", mmap_mode=mode)
        np.testing.assert_array_equal(loaded.predict(X), expected)
        np.testing.assert_array_equal(loaded.recluster().labels_, model.labels_)
    rows[:] = rows[::-1].copy()
    if limit:
        np.testing.assert_array_equal(model.predict(X), expected)
    else:
        with pytest.raises(ValueError, match="written to"):
            model.predict(X)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_clusterer_inside_a_pipeline(routing):
    weights, kmeans = RNG.random(200) ** 4, KMeans(8, n_init=1)
    nested = make_pipeline("passthrough", make_pipeline(FunctionTransformer(), kmeans))
    expected = make(ensemble=kmeans).fit(X[:200], sample_weight=weights)
    with config_context(enable_metadata_routing=routing):
        model = make(ensemble=nested).fit(X[:200], sample_weight=weights)
    assert model.ensemble_ == "clusterers"
    np.testing.assert_array_equal(model.partitions_, expected.partitions_)
