"""Size bounds and the search for the asked number of clusters, through the estimators."""

import pickle
import warnings
from itertools import product

import numpy as np
import pytest
from oracles.planted import broken, planted_case
from sklearn.datasets import make_blobs, make_circles

from eacc import EAC, GuidedEAC, consistency_index, violations
from eacc._decision import placement

BOTH = pytest.mark.parametrize("estimator", [EAC, GuidedEAC])
X, y = make_blobs([150, 100, 50], centers=[[0, 0], [7, 0], [14, 0]], random_state=0)


def make(estimator, n_clusters, **parameters):
    return estimator(n_clusters, n_partitions=20, random_state=0, **parameters)


@pytest.mark.parametrize(("n_rows", "n_cases"), [(None, 100), (400, 8)])
def test_planted_solutions_are_found(n_rows, n_cases):
    found = 0
    for seed in range(n_cases):
        X, parameters, fit = planted_case(seed, n_rows)
        model = EAC(n_partitions=8, random_state=0, **parameters)
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.fit(X, **fit)
        assert broken(model.labels_, parameters, fit) == [], seed
        exact = len(set(model.labels_)) == model.n_clusters_ == model.n_clusters
        assert exact or "not found" in str([each.message for each in caught]), seed
        found += exact
    assert found >= 0.98 * n_cases


@pytest.mark.filterwarnings("ignore:A clustering with n_clusters")
@pytest.mark.parametrize("seed", range(30))
def test_tiny_problems_are_solved_if_any_labels_solve_them(seed):
    rng = np.random.default_rng(seed)
    pairs = np.array([rng.choice(7, 2, replace=False) for _ in range(6)])
    fit = {"cannot_link": pairs, "sample_weight": rng.integers(1, 6, size=7)}
    bounds = {"max_cluster_size": max(5, np.ceil(fit["sample_weight"].sum() / 3))}
    possible = any(
        len(set(labels)) == 3 and not broken(labels, bounds, fit)
        for labels in product([0], *[range(3)] * 6)
    )
    model = make(EAC, 3, penalty=np.inf, **bounds).fit(rng.normal(size=(7, 2)), **fit)
    assert not broken(model.labels_, bounds, fit)
    assert (model.n_clusters_ == 3) == possible


@BOTH
def test_bounds_that_hold_change_nothing(estimator):
    bounded = make(estimator, 3, min_cluster_size=40, max_cluster_size=160).fit(X)
    assert bounded.labels_.tolist() == make(estimator, 3).fit(X).labels_.tolist()


@BOTH
def test_only_the_rows_nearest_the_receiving_cluster_move(estimator):
    model = make(estimator, 3).fit(X)
    before = model.labels_
    after = model.set_params(max_cluster_size=140).recluster().labels_
    assert sorted(np.bincount(after)) == [50, 110, 140]
    moved = (y == 0) & (after == after[X[:, 0].argsort()[200]])
    assert consistency_index(before, after) == pytest.approx(290 / 300)
    assert X[moved, 0].min() > np.quantile(X[y == 0, 0], 0.85)
    assert model.set_params(max_cluster_size=None).recluster().labels_.tolist() == before.tolist()


@BOTH
def test_weight_is_passed_along_a_chain_of_clusters(estimator):
    labels = make(estimator, 3, max_cluster_size=100).fit_predict(X)
    assert consistency_index(X[:, 0].argsort().argsort() // 100, labels) > 0.9


@BOTH
def test_a_bound_is_a_workload(estimator):
    weights = np.random.default_rng(0).lognormal(size=len(X)) * (np.arange(len(X)) % 7 > 0)
    bounds = {"min_cluster_size": 0.32 * weights.sum(), "max_cluster_size": 0.34 * weights.sum()}
    model = make(estimator, 3, **bounds).fit(X, sample_weight=weights)
    for fitted in model, pickle.loads(pickle.dumps(model)).recluster():
        assert fitted.n_clusters_ == 3
        assert not broken(fitted.labels_, bounds, {"sample_weight": weights})


def test_a_least_size_passes_over_outliers_and_keeps_shapes():
    rings, ring = make_circles(400, factor=0.4, noise=0.03, random_state=0)
    rows = np.concatenate([rings, [[9, 9], [9, 9.1]]])
    model = make(EAC, 2, linkage="single").fit(rows, must_link=[(400, 401)])
    model.set_params(min_cluster_size=20).recluster()
    assert consistency_index(ring, model.labels_[:400]) == 1


def test_a_small_remote_cluster_lasts_if_there_is_room():
    rows, blob = make_blobs([120, 120, 10], centers=[[0, 0], [5, 0], [100, 0]], random_state=0)
    labels = make(EAC, 4, max_cluster_size=90).fit_predict(rows)
    assert set(labels[blob == 2]).isdisjoint(labels[blob < 2])


def test_rows_move_by_the_shape_of_a_cluster_and_not_its_centre():
    rings, ring = make_circles((300, 200), factor=0.5, noise=0.03, random_state=0)
    model = make(EAC, 2, linkage="single", min_cluster_size=210).fit(rings)
    moved = (ring == 0) & (model.labels_ == model.labels_[ring.argmax()])
    radii = np.linalg.norm(rings, axis=1)
    assert moved.sum() == 10
    assert radii[moved].max() < np.median(radii[ring == 0])


@BOTH
def test_soft_links_that_held_still_hold(estimator):
    edge, core = np.flatnonzero(y == 0)[X[y == 0, 0].argsort()[[-2, 0]]]
    labels = make(estimator, 3, max_cluster_size=130).fit_predict(X, must_link=[(edge, core)])
    assert labels[edge] == labels[core]


@BOTH
def test_soft_links_give_way_to_the_bounds(estimator):
    labels = make(estimator, 3, max_cluster_size=110).fit_predict(X, partial_labels=y)
    assert np.bincount(labels).max() == 110
    assert len(set(labels)) == 3


@BOTH
@pytest.mark.parametrize("bounds", [{"max_cluster_size": 60}, {"min_cluster_size": 120}])
def test_bounds_with_auto(estimator, bounds):
    assert not broken(make(estimator, "auto", **bounds).fit_predict(X), bounds, {})


@pytest.mark.parametrize(
    "bounds", [{"max_cluster_size": 60}, {"min_cluster_size": 40, "max_cluster_size": 70}]
)
def test_bounds_with_a_threshold(bounds):
    labels = make(EAC, None, distance_threshold=0.999, **bounds).fit_predict(X)
    assert not broken(labels, bounds, {})


def test_bounds_without_features():
    table = np.column_stack([y, y, y, (X[:, 0] > 1) + (y == 2) * 1])
    labels = EAC(3, ensemble="labels", max_cluster_size=140).fit_predict(table)
    assert sorted(np.bincount(labels)) == [50, 110, 140]
    assert X[(y == 0) & (labels == np.bincount(labels[y == 1]).argmax()), 0].min() > 1


@BOTH
def test_identical_rows_are_parted_if_they_must_be(estimator):
    labels = make(estimator, 4, max_cluster_size=250).fit_predict(np.ones((1000, 2)))
    assert np.bincount(labels).tolist() == [250] * 4


@BOTH
@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"max_cluster_size": 99}, "n_clusters=3 .* 300 .*=99.* from 4 to 300"),
        ({"min_cluster_size": 101}, "n_clusters=3 .* 300 .*=101.* from 1 to 2"),
        ({"min_cluster_size": 9, "max_cluster_size": 8}, "min_cluster_size=9 is above"),
        ({"min_cluster_size": 110, "max_cluster_size": 140}, "No number of clusters"),
        ({"max_cluster_size": 0.5}, "row 0 alone has size 1"),
        ({"max_cluster_size": 0}, "max_cluster_size"),
    ],
)
def test_what_arithmetic_rules_out(estimator, bounds, message):
    model = make(estimator, 3).fit(X)
    labels = model.labels_
    with pytest.raises(ValueError, match=message):
        model.set_params(**bounds).recluster()
    assert model.labels_ is labels


def test_a_must_link_group_that_is_too_large():
    with pytest.raises(ValueError, match=r"=120 .* group of the 150 rows"):
        make(EAC, 3, penalty=np.inf, max_cluster_size=120).fit(X, partial_labels=y)


def test_bounds_that_no_labels_meet():
    model = make(EAC, 2, linkage="single", min_cluster_size=2)
    with pytest.raises(ValueError, match=r"No clustering .* 4 .* min_cluster_size=2"):
        model.fit(X[:4], cannot_link=[(0, 1), (0, 2), (0, 3)])
    assert not hasattr(model, "labels_")


def test_a_greedy_dead_end_is_coloured():
    model = EAC(2, penalty=np.inf, ensemble="labels")
    labels = model.fit_predict([[0], [1], [1], [0]], cannot_link=[(0, 1), (1, 2), (2, 3)])
    assert labels.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(("k", "n_pairs"), [(2, 300), (2, 2000), (3, 700), (3, 1400), (5, 1500)])
def test_cannot_links_that_the_features_do_not_explain(k, n_pairs):
    pairs = np.random.default_rng(0).integers(len(X), size=(n_pairs, 2))
    pairs = pairs[(pairs[:, 0] - pairs[:, 1]) % k > 0]
    model = make(EAC, k, linkage="single").fit(X, cannot_link=pairs)
    assert model.n_clusters_ == k
    assert not broken(model.labels_, {}, {"cannot_link": pairs})


def test_a_long_even_cycle_takes_two_clusters_and_an_odd_one_three():
    rows = np.random.default_rng(0).normal(size=(600, 2))
    model = make(EAC, 2, penalty=np.inf).fit(rows)
    cycle = np.arange(600)
    assert model.recluster(cannot_link=np.c_[cycle, np.roll(cycle, 1)]).n_clusters_ == 2
    with pytest.warns(UserWarning, match="not found. Returning 3 clusters"):
        model.recluster(cannot_link=np.c_[cycle[1:], np.roll(cycle[1:], 1)])


@pytest.mark.parametrize("seed", range(3))
def test_among_many_entities_only_the_strays_go_to_the_solver(seed, monkeypatch):
    rng, n_moving, solve = np.random.default_rng(seed), [], placement.solve
    X = rng.normal(size=(200, 6)).repeat(4, axis=0) + rng.normal(0, 0.3, (800, 6))
    sources = np.tile(range(4), 200)

    def counting(groups, options, free, *more, **options_):
        n_moving.append(free.sum())
        return solve(groups, options, free, *more, **options_)

    monkeypatch.setattr(placement, "solve", counting)
    model = EAC(200, n_partitions=50, random_state=0).fit(X, sources=sources)
    assert model.n_clusters_ == 200
    assert violations(model.labels_, sources=sources).ok
    assert 0 < max(n_moving) < 160
