import pickle

import numpy as np
import pytest
from oracles.guided import open_pairs
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from eacc import GuidedEAC


@pytest.fixture(scope="module")
def model():
    return GuidedEAC(3, n_partitions=20, random_state=0).fit(load_iris().data)


def small_case(seed):
    """Tiny data with duplicates, and answers that may well contradict each other."""
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 16)
    X = rng.integers(rng.choice([1, 2, 100]), size=(n, rng.integers(1, 4)))
    n_clusters = rng.integers(1, n + 1)

    def pairs():
        return [tuple(rng.choice(n, 2, replace=False)) for _ in range(rng.integers(n))]

    known = np.where(rng.random(n) < rng.random(), 2 * rng.integers(n_clusters, size=n), -1)
    answers = {"must_link": pairs(), "cannot_link": pairs(), "partial_labels": known}
    model = GuidedEAC(n_clusters, n_partitions=6, random_state=0).fit(X, **answers)
    return model, answers, pairs()


@pytest.mark.parametrize("seed", range(60))
def test_suggestions_are_distinct_open_and_as_many_as_exist(seed):
    model, answers, skip = small_case(seed)
    assert set(model.labels_) == set(range(model.n_clusters))
    pairs = open_pairs(*answers.values()) - {tuple(sorted(pair)) for pair in skip}
    skipped_rows = {row for row, _ in skip}
    rows = set(np.flatnonzero(answers["partial_labels"] < 0)) - skipped_rows
    for n in 0, 1, 5, 10**30:
        found = model.suggest_pairs(n, skip=skip)
        assert found.shape == (min(n, len(pairs)), 2)
        assert len(set(map(tuple, found)) & pairs) == len(found)
        found = model.suggest_points(n, skip=skipped_rows)
        assert found.shape == (min(n, len(rows)),)
        assert len(set(found) & rows) == len(found)


def test_more_rows_than_candidates_can_be_asked_for():
    X = np.random.default_rng(0).normal(size=(4500, 2))
    rows = GuidedEAC(n_partitions=2, random_state=0).fit(X).suggest_points(4400)
    assert len(set(rows)) == 4400


def test_the_first_rows_cover_the_classes(model):
    assert set(load_iris().target[model.suggest_points(5)]) == {0, 1, 2}


def test_a_row_that_cannot_be_judged_stops_coming_up(model):
    pairs = model.suggest_pairs(10)
    hub = np.bincount(pairs.ravel()).argmax()
    skipped = pairs[(pairs == hub).any(axis=1)]
    assert len(skipped) > 2
    assert hub not in model.suggest_pairs(10, skip=skipped)


def test_suggesting_changes_nothing_and_survives_pickling():
    X, y = load_iris(return_X_y=True)
    known = np.where(np.arange(150) % 20 == 0, y, -1)
    model = GuidedEAC(3, n_partitions=20).fit(X, partial_labels=known, must_link=[(1, 2)])
    stored = pickle.dumps(model)
    rows, pairs = model.suggest_points(7), model.suggest_pairs(7)
    assert pickle.dumps(model) == stored
    for other in model, pickle.loads(stored).set_params(n_clusters=5, n_partitions=3):
        np.testing.assert_array_equal(other.suggest_points(7), rows)
        np.testing.assert_array_equal(other.suggest_pairs(7), pairs)


def test_a_failed_recluster_keeps_the_suggestions(model):
    before = model.suggest_points(5)
    with pytest.raises(UserWarning, match="4 classes"):  # raised once all the work is done
        model.recluster(partial_labels=[*"abcd", *[None] * 146])
    np.testing.assert_array_equal(model.suggest_points(5), before)


@pytest.mark.parametrize("skip", [[-1], [150], [0.5], [True], ["3"], [(0, 1)], [np.nan]])
def test_bad_rows_to_skip_are_named(model, skip):
    with pytest.raises(ValueError, match=r"skip has the entry .* from 0 to 149"):
        model.suggest_points(3, skip=skip)


@pytest.mark.parametrize("method", ["suggest_points", "suggest_pairs"])
def test_bad_calls(model, method):
    with pytest.raises(NotFittedError):
        getattr(GuidedEAC(), method)(1)
    with pytest.raises(ValueError, match="n == -1, must be >= 0"):
        getattr(model, method)(-1)
    with pytest.raises(TypeError, match="n must be an instance of int"):
        getattr(model, method)(2.5)
