"""EAC on the neighbour graph, and under the other metrics."""

import pickle
import tracemalloc

import numpy as np
import pytest
from guided_cases import wide_rows
from oracles.evidence import naive_coassociation
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin

from eacc import EAC, consistency_index, violations
from eacc._evidence import coassociation

RNG = np.random.default_rng(0)
Y = RNG.permutation(np.arange(400) % 4)
X = (3 * RNG.normal(size=(4, 40))[Y] + RNG.normal(size=(400, 40))).astype(np.float32)
NEW = X[:50] + RNG.normal(size=(50, 40)).astype(np.float32)


def graph(n_clusters=4, **options):
    return EAC(n_clusters, **{"ensemble": "graph", "n_partitions": 30, "random_state": 0} | options)


@pytest.fixture(autouse=True)
def _every_memory_map_is_chunked(monkeypatch):
    monkeypatch.setattr("eacc._core.inputs.chunks._LARGEST_LOADED_MAP", 0)


def mapped(folder, rows):
    np.save(folder / "X.npy", rows)
    return np.load(folder / "X.npy", mmap_mode="r")


@pytest.mark.parametrize(
    "options", [{"penalty": np.inf}, {"linkage": "single"}, {"linkage": "complete"}], ids=str
)
def test_hard_constraints_hold_and_recluster_is_a_fresh_fit(options):
    first, second = np.flatnonzero(Y == 0), np.flatnonzero(Y == 1)
    constraints = {"must_link": [(first[0], second[0])], "cannot_link": [first[1:3]]}
    model = pickle.loads(pickle.dumps(graph(**options).fit(X)))
    assert consistency_index(Y, model.labels_) == 1
    labels = model.recluster(**constraints).labels_
    assert not any(map(len, violations(labels, **constraints)))
    assert np.array_equal(labels, graph(n_jobs=2, **options).fit_predict(X, **constraints))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.float16, np.float64, sparse.csr_array, sparse.coo_matrix])
def test_predict_takes_the_nearest_row(metric, form):
    def dense(rows):
        return (rows.toarray() if sparse.issparse(rows) else rows).astype(float)

    model = graph(60, metric=metric).fit(form(X))
    nearest = pairwise_distances_argmin(dense(form(NEW)), dense(form(X)), metric=metric)
    assert np.array_equal(model.predict(form(NEW)), model.labels_[nearest])
    assert np.array_equal(model.predict(dense(form(NEW))), model.labels_[nearest])
    assert consistency_index(Y, model.set_params(n_clusters=4).recluster().labels_) == 1


@pytest.mark.parametrize("ensemble", ["kmeans", "graph"])
def test_the_metric_decides_what_is_near(ensemble):
    stretched = X * 10 ** RNG.uniform(-3, 3, (400, 1))
    assert (
        consistency_index(Y, graph(ensemble=ensemble, metric="cosine").fit_predict(stretched)) == 1
    )
    with pytest.raises(ValueError, match="Row 7 is all zeros"):
        graph(ensemble=ensemble, metric="cosine").fit(X * (np.arange(400) != 7)[:, None])

    places = np.column_stack([0 * Y, np.pi * (Y % 2)]) + RNG.normal(size=(400, 2)) / 20
    places[:, 1] = (places[:, 1] + np.pi) % (2 * np.pi) - np.pi  # one group spans the date line
    model = graph(3, ensemble=ensemble, metric="haversine")
    model.set_params(n_clusters=None, distance_threshold=1).fit(places)
    assert consistency_index(Y % 2, model.labels_) == 1


@pytest.mark.parametrize("width", [2, 300])
@pytest.mark.parametrize("n_each", [20, 800])
def test_the_features_decide_between_components(width, n_each):
    blob = RNG.permutation(np.arange(3 * n_each) % 3)
    rows = np.array([0, 1000, 100])[blob, None] * RNG.normal(size=width)
    rows += RNG.normal(size=rows.shape)
    assert consistency_index(blob == 1, graph(2, n_partitions=10).fit_predict(rows)) == 1


@pytest.mark.parametrize("in_chunks", [False, True])
@pytest.mark.parametrize(
    "kind", ["outlier", "huge feature", "some copies", "many copies", "all equal"]
)
def test_awkward_rows(tmp_path, kind, in_chunks):
    copy_of = {"some copies": np.minimum(np.arange(400), 300), "many copies": np.arange(2000) % 80}
    copy_of = copy_of.get(kind, np.arange(400))
    rows, truth = X[copy_of], Y[copy_of]
    if kind == "outlier":
        rows[0], truth[0] = 1e15, -1
    elif kind == "huge feature":
        rows[:, 0] = 1e7 * (truth % 2)
    elif kind == "all equal":
        rows, truth = 0 * rows, 0 * truth
    model = graph().fit(mapped(tmp_path, rows) if in_chunks else rows)
    assert np.array_equal(model.partitions_, model.partitions_[copy_of])
    if kind == "all equal":
        assert not model.partitions_.any()
    else:
        assert consistency_index(truth[1:], model.labels_[1:]) == 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_memory_map_is_not_copied_and_predicts(tmp_path, monkeypatch, metric):
    monkeypatch.setattr("eacc._neighbors.chunked.graph._STRETCH_VALUES", 5000)
    rows = mapped(tmp_path, X)
    model = graph(60, metric=metric).fit(rows)
    assert model._data.X is rows
    expected = model.labels_[pairwise_distances_argmin(NEW, X, metric=metric)]
    assert np.array_equal(model.predict(NEW), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(NEW), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_float32_is_not_widened(metric):
    rows = np.tile(X, (8, 25)) + RNG.random((3200, 1000), dtype=np.float32)
    tracemalloc.start()
    graph(2, metric=metric, n_partitions=5).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * rows.nbytes


def test_a_very_large_consensus_drops_only_the_weakest_votes(monkeypatch):
    monkeypatch.setattr(coassociation, "_THIN_NODES", 1)
    monkeypatch.setattr(coassociation, "_THIN_ENTRIES", 50)
    model = graph(8, n_partitions=100).fit(np.vstack([X, X + 100]))
    evidence, exact = model._consensus().evidence, naive_coassociation(model.partitions_)
    assert evidence.fewest_votes > 1
    kept = np.where(np.round(100 * exact) >= evidence.fewest_votes, exact, 0)
    assert np.array_equal(evidence.to_csr().toarray(), kept)
    assert np.array_equal(model.coassociation().toarray(), exact)
    assert consistency_index(np.append(Y, Y + 4), model.labels_) == 1


def test_verbose_shows_each_phase(capsys):
    graph(verbose=True).fit(X)
    shown = capsys.readouterr().err
    assert all(phase in shown for phase in ["Neighbours", "Partitions", "Co-assoc", "Linkage"])


@pytest.mark.parametrize("n_features", [1, 2, 30])
def test_far_groups_smaller_than_a_neighbourhood_stay_apart(n_features):
    y = np.repeat([0, 1, 2], [2000, 8, 8])
    X = np.random.default_rng(0).normal(np.array([0, 50, 500])[y, None], size=(2016, n_features))
    labels = EAC(3, ensemble="graph", n_partitions=30, random_state=0).fit_predict(X)
    np.testing.assert_array_equal(labels, y)


def test_paths_among_many_features_keep_away_from_hubs(monkeypatch):
    X, y = wide_rows([25] * 40, spread=0.9)

    def purity():
        votes = EAC(40, ensemble="graph", n_partitions=20, random_state=0).fit(X).coassociation()
        return votes.multiply(y[:, None] == y).sum() / votes.sum()

    local = purity()
    monkeypatch.setattr("eacc._ensemble.graph.links._FEW_FEATURES", 1000)
    assert local > purity() + 0.02
