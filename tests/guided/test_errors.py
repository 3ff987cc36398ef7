"""Answers that are wrong, and how often."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from guided_cases import fitted, judge, reveal, wide_rows
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs

from eacc import GuidedEAC, consistency_index, sample_pairs

X, y = (part[:1200] for part in load_digits(return_X_y=True))


@pytest.fixture
def model(fit=fitted(X, 10)):  # noqa: B008
    return fit.set_params(error_rate="auto")


def sloppy(rate, seed=0, truth=y):
    rng, width = np.random.default_rng(seed), truth.max() + 1
    slips = (truth + rng.integers(1, 4, len(truth))) % width
    return np.where(rng.random(len(truth)) < rate, slips, truth)


def right(model):
    return model.cluster_classes_[model.labels_] == y


@pytest.mark.parametrize("rate", [0.1, 0.25, 0.35])
def test_the_rate_is_learned_and_the_wrong_labels_are_the_suspects(model, rate):
    known = reveal(sloppy(rate), range(1000))
    wrong = np.flatnonzero((known != y) & (known >= 0))
    model.recluster(partial_labels=known)
    assert model.error_rates_ == pytest.approx([rate], abs=0.05)
    assert right(model).mean() > 0.95
    suspects = model.suspect_labels(len(wrong))
    assert np.isin(wrong, suspects.row).mean() > 0.9
    assert np.mean(suspects.likelier == y[suspects.row]) > 0.85
    np.testing.assert_array_equal(suspects.given, known[suspects.row])
    assert (np.diff(suspects.chance) <= 0).all()


def test_right_labels_are_kept(model):
    model.recluster(partial_labels=reveal(y, range(300)))
    assert model.error_rates_[0] < 0.02
    assert right(model)[:300].mean() >= 0.99


def test_a_few_right_labels_for_each_of_many_classes_are_kept():
    rows, classes = wide_rows([25] * 60, spread=1.3)
    model = fitted(rows, 60, partial_labels=reveal(classes, range(180)))
    assert np.mean(model.cluster_classes_[model.labels_[:180]] == classes[:180]) >= 0.99


def test_each_answerer_gets_a_rate_and_a_poor_one_does_no_harm(model):
    parts = zip([0, 0.2, 0.6], [range(100), range(50, 550), range(1000)], strict=True)
    known = np.column_stack([reveal(sloppy(r, k), rows) for k, (r, rows) in enumerate(parts)])
    without = right(model.recluster(partial_labels=known[:, :2])).mean()
    model.recluster(partial_labels=known)
    rates = np.mean(known != y[:, None], axis=0, where=known >= 0)
    assert model.error_rates_ == pytest.approx(rates, abs=0.06)
    assert right(model).mean() > without - 0.015


def test_an_answerer_at_rate_zero_is_obeyed_and_never_suspected(model):
    known = np.column_stack([reveal(sloppy(0.5), range(40)), y])
    model.set_params(error_rate=[0, "auto"]).recluster(partial_labels=known)
    np.testing.assert_array_equal(model.cluster_classes_[model.labels_[:40]], known[:40, 0])
    assert model.error_rates_[0] == 0
    assert set(model.suspect_labels(10**9).answerer) == {1}


def test_a_given_rate_stays(model):
    model.set_params(error_rate=0.4).recluster(partial_labels=y, must_link=[(0, 10)])
    assert (model.error_rates_.tolist(), model.pair_error_rate_) == ([0.4], 0.4)


def test_chances_stay_calibrated(model):
    model.recluster(partial_labels=reveal(sloppy(0.3), range(400)))
    new, classes = (part[1200:] for part in load_digits(return_X_y=True))
    chances = model.predict_proba(new)
    share = np.mean(model.cluster_classes_[chances.argmax(axis=1)] == classes)
    assert chances.max(axis=1).mean() == pytest.approx(share, abs=0.1)


def test_wrong_labels_on_faint_classes_do_not_make_it_sure():
    gaps = []
    for seed in range(3):
        rows, classes = make_blobs(1500, 128, centers=20, cluster_std=35, random_state=seed)
        known = reveal(sloppy(0.25, seed, classes), range(200))
        model = GuidedEAC(20, random_state=0).fit(rows, partial_labels=known)
        share = np.mean(model.cluster_classes_[model.labels_] == classes)
        gaps.append(model.predict_proba(rows).max(axis=1).mean() - share)
    assert abs(np.mean(gaps)) < 0.08


def test_a_fifth_of_the_pairs_wrong(model):
    pairs = sample_pairs(np.zeros(400), 3000, random_state=0)
    none = consistency_index(y, model.recluster().labels_)
    clean = consistency_index(y, model.recluster(**judge(y, pairs)).labels_)
    said = np.equal(*y[pairs.T]) ^ (np.arange(3000) % 5 == 0)
    model.recluster(must_link=pairs[said], cannot_link=pairs[~said])
    assert model.pair_error_rate_ == pytest.approx(0.2, abs=0.04)
    assert consistency_index(y, model.labels_) >= max(none, clean - 0.08)
    suspects = model.suspect_pairs(600)
    assert np.mean((y[suspects.first] == y[suspects.second]) != suspects.together) > 0.85


def test_suspects_are_tables_that_survive_pickling(model):
    names = np.array([*"abcdefghij"], object)[sloppy(0.2)]
    pairs = sparse.coo_array(([1, np.inf], ([0, 2], [1, 3])), shape=(len(X), len(X)))
    model.recluster(partial_labels=names, must_link=pairs)
    loaded = pickle.loads(pickle.dumps(model))
    for frame in pd.DataFrame, pl.DataFrame:
        assert frame(loaded.suspect_labels(5)).equals(frame(model.suspect_labels(5)))
        assert frame(loaded.suspect_pairs(5)).shape == (1, 4)
    assert pd.DataFrame(model.recluster().suspect_labels(5)).shape == (0, 5)


@pytest.mark.parametrize("rate", [1, -0.1, "often", [0.1, 2], [0, 0, 0], [None, 0], [np.nan, 0]])
def test_bad_rates_are_named(rate):
    with pytest.raises(ValueError, match="error_rate"):
        GuidedEAC(error_rate=rate).fit(X, partial_labels=np.c_[y, y])
