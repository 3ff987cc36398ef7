"""Samples of rows and columns, missing votes and weights."""

import numpy as np
import pytest
from oracles.evidence import naive_coassociation
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans

from eacc import EAC, consistency_index
from eacc._ensemble.packing import pack, unpack

RNG = np.random.default_rng(0)
Y = np.arange(120) % 3
X = 4 * np.eye(3)[Y] + RNG.normal(size=(120, 3))
ENSEMBLES = pytest.mark.parametrize(
    "ensemble", ["kmeans", "graph", KMeans(9, n_init=1)], ids=["kmeans", "graph", "clusterer"]
)


def eac(n_clusters=3, **options):
    return EAC(n_clusters, **{"n_partitions": 20, "random_state": 0} | options)


class FirstColumn(ClusterMixin, BaseEstimator):
    """Takes the first column that it sees for the labels."""

    def fit_predict(self, X):
        return X[:, 0]


@ENSEMBLES
def test_rows_left_out_abstain(ensemble):
    model = eac(ensemble=ensemble, max_samples=0.7).fit(X)
    assert ((model.partitions_ >= 0).sum(axis=0) == 84).all()
    assert model.partitions_.min() == -1
    assert len(np.unique(model.partitions_ < 0, axis=1).T) == 20
    expected = naive_coassociation(model.partitions_, abstain=True)
    np.testing.assert_allclose(model.coassociation().toarray(), expected)
    table = EAC(3, ensemble="labels", missing_votes="abstain").fit(model.partitions_)
    np.testing.assert_allclose(table.coassociation().toarray(), expected)
    assert consistency_index(Y, model.labels_) > 0.9


def test_noise_votes_apart_unless_it_abstains():
    rows = np.tile([[0, 0], [0, -1], [1, 1], [1, 1]], (10, 1))
    for missing_votes, expected in ("apart", 0.5), ("abstain", 1):
        options = {"max_features": 0.5, "max_samples": 0.9, "missing_votes": missing_votes}
        model = eac(2, ensemble=FirstColumn(), n_partitions=100, **options).fit(rows)
        assert model.coassociation()[0, 1] == pytest.approx(expected, abs=0.15)
        assert model.coassociation()[2, 3] == 1


@pytest.mark.parametrize("ensemble", ["kmeans", "graph"])
def test_each_partition_sees_its_own_columns(ensemble):
    halves = np.indices((2, 2)).reshape(2, -1).T.repeat(10, axis=0)
    model = eac(4, ensemble=ensemble, max_features=0.5).fit(halves)
    assert {tuple(column != column[0]) for column in model.partitions_.T} == set(
        map(tuple, halves.T)
    )


@pytest.mark.parametrize("ensemble", ["kmeans", "graph"])
@pytest.mark.parametrize("max_samples", [None, 0.1])
def test_identical_rows_never_part(ensemble, max_samples):
    value = RNG.permutation(np.arange(100) % 5)
    rows = np.array([0, 1, 10, 11, 30])[value, None]
    model = eac(5, ensemble=ensemble, max_samples=max_samples).fit(rows)
    assert consistency_index(value, model.labels_) == 1


def test_rows_that_never_disagree_are_together():
    table = [[0, 0, 0], [0, None, None], [1, 1, 1], [1, 1, 1]]
    model = EAC(None, distance_threshold=0.5, ensemble="labels")
    assert model.fit_predict(table).tolist() == [0, 1, 2, 2]
    assert model.set_params(missing_votes="abstain").fit_predict(table).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("missing_votes", ["apart", "abstain"])
def test_empty_columns_change_nothing(missing_votes):
    table = RNG.integers(-1, 4, size=(60, 3))
    model = EAC(None, distance_threshold=0.5, ensemble="labels", missing_votes=missing_votes)
    expected = model.fit(table).linkage_matrix_, model.confidence_
    model.fit(np.insert(table, [0, 0, 1, 3, 3], -1, axis=1))
    assert model.partitions_.shape == (60, 8)
    assert np.array_equal(model.linkage_matrix_, expected[0])
    assert np.array_equal(model.confidence_, expected[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ensemble": "labels", "max_samples": 0.5}, "need features"),
        ({"metric": "haversine", "max_features": 0.5}, "both columns"),
        ({"max_samples": 50}, "max_samples"),
        ({"max_samples": 0.1, "k_range": (20, 30)}, "n_samples=12"),
    ],
)
def test_bad_samples(options, message):
    with pytest.raises(ValueError, match=message):
        eac(**options).fit(X)


@ENSEMBLES
def test_equal_weights_change_nothing(ensemble):
    plain, weighted = eac(ensemble=ensemble).fit(X), eac(ensemble=ensemble)
    weighted.fit(X, sample_weight=np.full(120, 0.3))
    assert np.array_equal(weighted.linkage_matrix_, plain.linkage_matrix_)
    assert np.array_equal(weighted.confidence_, plain.confidence_)


@ENSEMBLES
@pytest.mark.parametrize("n_clusters", [2, 7])
def test_a_row_of_weight_zero_has_no_say(ensemble, n_clusters):
    weights = RNG.integers(3, size=120)
    kept = weights > 0
    rows = np.where(kept[:, None], X + 16 * np.eye(3)[Y], 30 * RNG.normal(size=X.shape))
    alone = eac(n_clusters, ensemble=ensemble).fit(rows[kept], sample_weight=weights[kept])
    model = eac(n_clusters, ensemble=ensemble).fit(rows, sample_weight=weights)
    assert consistency_index(alone.predict(rows), model.labels_) == 1
    np.testing.assert_allclose(model.confidence_[kept], alone.confidence_, atol=1e-12)
    assert kept[np.concatenate(model.exemplars(1))].all()


@ENSEMBLES
def test_heavy_rows_get_the_finer_clusters(ensemble):
    line = np.sort(RNG.random((300, 1)), axis=0)
    model = eac(ensemble=ensemble).fit(line, sample_weight=np.where(line[:, 0] < 0.5, 100, 1))
    cuts = (np.diff(model.partitions_, axis=0) != 0).sum(axis=1)
    assert cuts[line[1:, 0] < 0.5].sum() > 2 * cuts[line[1:, 0] >= 0.5].sum()


@pytest.mark.parametrize("n", [1, 7, 8, 9, 1000])
@pytest.mark.parametrize("highest", [1, 70, 10_000, 2**31 - 3])
def test_labels_are_packed_without_loss(n, highest):
    labels = RNG.integers(-2, highest, size=n, dtype=np.int32)
    places = np.sort(RNG.integers(n, size=n, dtype=np.int32))
    assert np.array_equal(unpack(pack(labels, places), n), labels[places])
