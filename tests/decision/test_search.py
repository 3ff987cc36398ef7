"""The decision step on a table of losses, which may prefer anything."""

import warnings

import numpy as np
import pytest
from oracles.planted import broken, planted_case

from eacc._core.constraints.given import check_constraints
from eacc._core.constraints.groups import must_link_groups
from eacc._decision import Sizes, decide


def decided(losses, points=None, low=None, high=None, sample_weight=None, **hard):
    losses = np.asarray(losses, dtype=np.float32)
    points = np.arange(len(losses)) if points is None else np.asarray(points)
    weights = None if sample_weight is None else sample_weight.astype(float)
    groups = must_link_groups(check_constraints(len(points), **hard))
    sizes = Sizes.of(low, high, weights, len(points))
    return decide(
        losses.argmin(axis=1)[points], losses.shape[1], lambda: losses, points, groups, sizes
    )


@pytest.mark.filterwarnings("ignore:partial_labels holds only")
@pytest.mark.parametrize(("n_rows", "n_cases"), [(None, 200), (400, 20)])
def test_planted_solutions_are_found_from_preferences_that_ignore_them(n_rows, n_cases):
    found = 0
    for seed in range(n_cases):
        X, parameters, fit = planted_case(seed, n_rows)
        if seed % 3 == 0:
            parameters = {"n_clusters": parameters["n_clusters"]}
        points, point_of_row = np.unique(X, axis=0, return_inverse=True)
        centres = np.random.default_rng(seed).normal(size=(parameters["n_clusters"], 2)) * 3
        losses = np.square(points[:, None] - centres).sum(axis=2)
        bounds = parameters.get("min_cluster_size"), parameters.get("max_cluster_size")
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "A clustering with")
            labels = decided(losses, point_of_row.ravel(), *bounds, **fit)
        assert broken(labels, parameters, fit) == [], seed
        assert np.bincount(labels).all(), seed
        assert (labels.max() + 1 != len(centres)) == bool(caught), seed
        found += not caught
    assert found >= 0.99 * n_cases


def test_labels_that_break_nothing_are_kept_even_against_the_table():
    labels, groups = np.array([1, 0]), must_link_groups(check_constraints(2, None, [(0, 1)]))
    sizes = Sizes.of(None, None, None, 2)
    assert decide(labels, 2, lambda: 1 - np.eye(2), np.arange(2), groups, sizes) is labels


def test_classes_take_the_clusters_that_they_lose_least_in():
    losses = [[9, 0, 5], [9, 2, 0], [9, 0, 1], [0, 9, 9], [9, 0, 9]]
    labels = decided(losses, partial_labels=["a", "a", "b", None, None])
    assert labels.tolist() == [1, 1, 2, 0, 1]


def test_an_empty_cluster_takes_the_free_point_that_loses_least():
    labels = decided([[0, 1], [0, 2], [0, 3]], [0, 0, 1, 1, 2], must_link=[(0, 4)])
    assert labels.tolist() == [0, 0, 1, 1, 0]
    assert sorted(decided([[0, 1, 1]], [0, 0, 0])) == [0, 1, 2]


def test_only_the_rows_in_the_way_move_among_many_that_share_points():
    rng = np.random.default_rng(0)
    losses, points = rng.random((500, 6)), np.arange(50_000) % 500
    labels = decided(losses, points, cannot_link=[(0, 500), (1, 501)])
    moved = np.flatnonzero(labels != losses.argmin(axis=1)[points])
    assert sorted(points[moved]) == [0, 1]
    assert labels[moved].tolist() == losses.argsort(axis=1)[points[moved], 1].tolist()


@pytest.mark.parametrize("high", [2500, 2700])
def test_bounds_count_rows_and_not_points(high):
    rng = np.random.default_rng(0)
    losses, points = rng.random((700, 4)) * [0.5, 1, 1, 1], rng.integers(700, size=10_000)
    assert np.bincount(decided(losses, points, high=high)).max() <= high


def test_two_clusters_are_a_colouring_of_any_length():
    cycle = np.arange(50_000)
    losses = np.random.default_rng(0).random((len(cycle), 2))
    labels = decided(losses, cannot_link=np.c_[cycle, np.roll(cycle, 1)])
    cheaper = min(cycle % 2, 1 - cycle % 2, key=lambda each: losses[cycle, each].sum())
    np.testing.assert_array_equal(labels, cheaper)


def test_hard_constraints_outrank_the_number_of_columns():
    losses = np.random.default_rng(0).random((12, 2))
    with pytest.warns(UserWarning, match="not found. Returning [89] clusters"):
        labels = decided(losses, cannot_link=np.transpose(np.triu_indices(8, 1)))
    assert len(set(labels[:8])) == 8
    with pytest.warns(UserWarning, match="Returning 1 clusters"):
        assert not decided(losses, partial_labels=np.ones(12, int)).any()
