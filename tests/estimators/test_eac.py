"""What is particular to the EAC estimator."""

import pickle

import numpy as np
import pytest
from estimator_cases import X, Y, make
from oracles.evidence import naive_coassociation
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.datasets import load_iris
from sklearn.preprocessing import normalize

from eacc import EAC, confidence, consistency_index, cut


def test_labels_improve_the_consensus_of_iris():
    rows, species = load_iris(return_X_y=True)
    model = EAC(3, random_state=0).fit(rows)
    free = consistency_index(species, model.labels_)
    model.recluster(partial_labels=np.where(np.arange(150) % 3 == 0, species, -1))
    assert 0.8 < free < consistency_index(species, model.labels_)


@pytest.mark.parametrize("name", ["EAC", "hard average", "single", "complete"])
def test_the_fitted_attributes_agree(name):
    model = make(name).fit(X, must_link=[(0, 1)], cannot_link=[(2, 3)])
    shares = naive_coassociation(model.partitions_)
    assert model.partitions_.shape == (len(X), model.n_partitions)
    np.testing.assert_allclose(model.coassociation().toarray(), shares)
    np.testing.assert_allclose(model.confidence_, confidence(shares, model.labels_), atol=1e-12)
    np.testing.assert_array_equal(model.labels_, cut(model.linkage_matrix_, 3))
    assert hierarchy.is_valid_linkage(model.linkage_matrix_)
    assert hierarchy.is_monotonic(model.linkage_matrix_)


@pytest.mark.parametrize(
    "change",
    [
        {"n_clusters": 7},
        {"n_clusters": None, "distance_threshold": 0.8},
        {"linkage": "complete"},
        {"penalty": 0},
    ],
    ids=str,
)
def test_recluster_honours_new_settings(change):
    constraints = {"must_link": [(0, 1)], "cannot_link": [(0, 3)]}
    model = make("EAC").fit(X, **constraints)
    before = model.labels_
    model.set_params(**change).recluster(**constraints)
    np.testing.assert_array_equal(
        model.labels_, make("EAC", **change).fit_predict(X, **constraints)
    )
    assert (model.labels_ != before).any()


def test_recluster_warns_of_a_setting_that_needs_a_fit():
    with pytest.warns(UserWarning, match="n_partitions; call fit"):
        make("EAC").fit(X).set_params(n_partitions=5).recluster()


def test_a_threshold_makes_the_merges_below_it():
    model = make("EAC", n_clusters=None, distance_threshold=1).fit(X)
    assert consistency_index(Y, model.labels_) == 1
    assert model.set_params(distance_threshold=1.01).recluster().n_clusters_ == 1


@pytest.mark.parametrize("name", ["hard average", "single", "complete"])
def test_hard_constraints_outrank_n_clusters(name):
    with pytest.warns(UserWarning, match="impossible.* 2 groups"):
        assert make(name).fit(X, partial_labels=Y == 0).n_clusters_ == 2
    with pytest.warns(UserWarning, match="not found"):
        model = make(name, n_clusters=2).fit(X, cannot_link=[(0, 1), (1, 2), (0, 2)])
    assert len(set(model.labels_[:3])) == model.n_clusters_ == 3
    model.set_params(n_clusters=None, distance_threshold=np.inf).recluster(cannot_link=[(0, 1)])
    assert model.n_clusters_ == 2


def test_the_features_decide_where_there_is_no_evidence():
    rng = np.random.default_rng(0)
    for _ in range(5):
        blob = rng.permutation(np.arange(150) % 3)
        rows = np.array([0, 100, 1000])[blob, None] + rng.normal(size=(150, 1))
        assert consistency_index(blob == 2, make("EAC", n_clusters=2).fit_predict(rows)) == 1


def test_a_table_of_labels_has_no_features():
    table = [["a", 0], ["a", 0], ["b", -1], ["c", -1], ["b", None]]
    model = EAC(3, ensemble="labels").fit(table)
    assert model.labels_.tolist() == [0, 0, 1, 2, 1]
    assert model.coassociation()[2, 3] == 0
    assert not hasattr(model, "predict")
    with pytest.warns(UserWarning, match="smallest were merged first"):
        model.set_params(n_clusters=2).recluster()


def test_exemplars_are_central_and_distinct():
    rows, blob = np.vstack([X, X]), np.tile(Y, 2)
    model = make("EAC").fit(rows)
    for cluster, best in enumerate(model.exemplars(3)):
        members = np.flatnonzero(model.labels_[: len(X)] == cluster)
        distances = np.linalg.norm(X[members] - X[members].mean(axis=0), axis=1)
        assert best.tolist() == members[np.argsort(distances)[:3]].tolist()
    assert sum(map(len, model.exemplars(1000))) == len(X)
    before = np.concatenate(model.exemplars(3))
    model.recluster(partial_labels=np.where(np.arange(len(rows)) % 7 == 0, blob, -1))
    np.testing.assert_array_equal(np.concatenate(model.exemplars(3)), before)
    with pytest.raises(ValueError, match="at least 1"):
        model.exemplars(0)


def test_exemplars_without_features_are_the_most_confident():
    table = [[0, 0, 1], [0, 0, 0], [0, 0, 0], [1, 1, 1], [1, 1, 1]]
    found = EAC(2, ensemble="labels").fit(table).exemplars(3)
    assert [rows.tolist() for rows in found] == [[1, 0], [3]]


def test_sources_outrank_n_clusters():
    sources = ["a"] * 5 + [None] * (len(X) - 5)
    with pytest.warns(UserWarning, match="impossible: one source has 5 rows"):
        model = make("EAC").fit(X, sources=sources)
    assert len(set(model.labels_[:5])) == model.n_clusters_ == 5


def test_a_model_is_far_smaller_than_its_partitions():
    model = EAC(n_partitions=100, random_state=0).fit(np.random.default_rng(0).random((5000, 2)))
    stored = pickle.dumps(model)
    assert len(stored) < model.partitions_.nbytes / 2
    np.testing.assert_array_equal(pickle.loads(stored).partitions_, model.partitions_)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_empty_documents_do_not_move_the_others(form):
    rng, topic = np.random.default_rng(0), np.arange(400) % 4
    chances = np.where(np.arange(200) // 50 == topic[:, None], 0.15, 0.01)
    rows, new = np.split(normalize(1.0 * (rng.random(chances.shape) < chances)), [300])
    clean = make("EAC", n_clusters=4).fit(form(rows))
    model = make("EAC", n_clusters=4).fit(form(np.vstack([rows, 0 * rows[:15]])))
    assert consistency_index(topic[:300], clean.labels_) > 0.9
    np.testing.assert_array_equal(model.partitions_[:300], clean.partitions_)
    assert consistency_index(clean.labels_, model.labels_[:300]) > 0.99
    assert consistency_index(clean.predict(form(new)), model.predict(form(new))) > 0.98
    assert np.concatenate(model.exemplars(3)).max() < 300


def test_true_sources_do_no_harm():
    scores = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        faces = rng.normal(size=(4, 100))
        faces[1] = faces[0] + 0.3 * rng.normal(size=100)
        person = np.append(np.tile([0, 1], 45), rng.integers(4, size=110))
        photo = np.append(np.arange(90) // 2, np.arange(45, 155))
        model = EAC(4, random_state=0).fit(faces[person] + 0.7 * rng.normal(size=(200, 100)))
        runs = model.labels_, model.recluster(sources=photo).labels_
        scores.append([consistency_index(person, labels) for labels in runs])
    without, given = np.mean(scores, axis=0)
    assert given >= without - 0.02


def test_a_range_bounds_the_number_of_clusters():
    model = make("EAC", n_clusters=range(2, 9)).fit(X)
    assert model.n_clusters_ == 3
    assert model.set_params(n_clusters=range(5, 9)).recluster().n_clusters_ in range(5, 9)
