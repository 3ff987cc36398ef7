"""Each part of GuidedEAC pays: on some data, the score falls when it alone is switched off."""

import math
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from guided_cases import fitted, judge, reveal, score, wide_rows
from sklearn import datasets

from eacc import consistency_index
from eacc._core.inputs.dataset import Dataset
from eacc._guided import settings
from eacc._guided.features.views import Views
from eacc._guided.model.cells import Cells
from eacc._guided.questions import pairs


def faint_noise():
    """The user's units are right: two features hold the classes, and forty are faint noise."""
    X, y = datasets.make_blobs(400, centers=[(0, 0), (5, 0), (0, 5)], random_state=0)
    return np.c_[X, np.random.default_rng(0).random((400, 40)) / 10], y


def one_feature(among=20):
    X = np.random.default_rng(0).normal(size=(500, among))
    return X, (X[:, 7] > 0).astype(int)


def overlapping():
    return datasets.make_blobs(450, n_features=12, centers=3, cluster_std=8, random_state=0)


def paired_blobs():
    """Each class is two of twelve blobs, and not the nearest two."""
    X, blob = datasets.make_blobs(600, n_features=6, centers=12, random_state=0)
    return X, blob // 2


def with_outliers():
    X, y = datasets.make_blobs(300, centers=[(0, 0), (9, 0), (18, 0)], random_state=0)
    X[-1, 0] = 1e12
    return X, y


def even():
    return wide_rows([25] * 30, spread=1.0)


def unequal():
    return wide_rows([300, 120, 60, 40, 30, 20, 20, 15, 15, 10, 10, 10], spread=0.9)


def close_topics():
    """Two classes each overlap another, and two are in two parts."""
    rng, part = np.random.default_rng(0), np.arange(1800) % 12
    centres = rng.normal(size=(12, 20))
    centres[:4:2] = centres[1:4:2] + 0.5 * centres[:4:2]
    hidden = rng.normal(centres[part], 0.6)
    return rng.normal(hidden @ rng.normal(size=(20, 160)), 2), np.where(part > 9, part - 6, part)


def rare_values():
    """Two classes overlap along many features, and a rare value parts all neighbours."""
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    rare = rng.random((600, 1)) < 0.08
    flags = rare ^ (rng.random((600, 3)) < 0.02)
    return np.c_[rng.normal(1.1 * y[:, None], size=(600, 10)), flags], y


def species_and_sex():
    """Two species are alike, and in each the males are a little larger."""
    rng, y, male = np.random.default_rng(0), np.arange(600) % 3, np.arange(600) % 2
    centres = np.array([[0, 0, 0, 0], [4, 0, 1, 0], [4, -4, 5, 4]])
    return np.c_[rng.normal(centres[y] + 1.5 * male[:, None]), male], y


def with_categories(gap, count, fidelity):
    """Three numbers hold the classes, and each category names the class only some of the time."""
    rng, y = np.random.default_rng(0), np.arange(900) % 3
    named = np.where(rng.random((count, 900)) < fidelity, y, rng.integers(3, size=(count, 900)))
    numbers = pd.DataFrame(rng.normal(gap * np.eye(3)[y]), columns=[*"xyz"])
    return numbers.join(pd.DataFrame(named.T, columns=[*"abc"][:count]).astype("category")), y


CASES = [
    ({"FENCE": 1e30}, with_outliers, "none", 0),
    ({"MEMBERS": ("ranged",) * 8}, faint_noise, "random pairs", 60),
    ({"DECISIVENESS": 0}, unequal, "none", 0),
    ({"MIXTURE_ODDS": 1e-9}, overlapping, "none", 0),
    ({"COMPACT": 1e9}, rare_values, "none", 0),
    ({"ECHO": 1e-9}, species_and_sex, "none", 0),
    ({"RIDGE": 1e9}, one_feature, "random labels", 60),
    ({"STANDS_OUT": math.inf}, partial(one_feature, among=300), "random labels", 60),
    ({"DISCRIMINANT_SAY": 0}, even, "none", 0),
    ({"EVENNESS": 0}, even, "none", 0),
]


def gain(measure, without, owner=settings):
    """How much higher a measure is than with the settings ``without``, over four seeds."""
    whole = np.mean([measure(seed) for seed in range(4)])
    with patch.multiple(owner, **without):
        return whole - np.mean([measure(seed) for seed in range(4)])


@pytest.mark.parametrize(
    ("without", "data", "kind", "budget"), CASES, ids=[next(iter(case[0])) for case in CASES]
)
def test_a_part_raises_the_score(without, data, kind, budget):
    assert gain(partial(score, *data(), kind, budget), without) > 0.005


@pytest.mark.parametrize(
    ("owner", "without", "data"),
    [
        (settings, {"LABEL_PULL": 0}, paired_blobs),
        (Cells, {"around_labels": lambda cells, *args: cells.merge(*args[:2])}, close_topics),
    ],
)
def test_a_part_helps_when_half_of_the_classes_are_known(owner, without, data):
    X, y = data()
    known = reveal(y, np.flatnonzero(y % 2)[::8])

    def measure(seed):
        return consistency_index(y, fitted(X, y.max() + 1, seed, partial_labels=known).labels_)

    assert gain(measure, without, owner) > 0.005


@pytest.mark.parametrize("case", [(4, 1, 0.3), (3, 1, 0.5), (2, 1, 0.6), (2, 2, 0.6), (1, 3, 0.7)])
def test_noisy_categories_do_not_decide_the_clusters(case):
    X, y = with_categories(*case)
    assert consistency_index(y, fitted(X, 3).labels_) > 0.85


def test_a_true_category_beside_faint_numbers_does():
    X, y = with_categories(1, 1, 0.9)
    assert consistency_index(y, fitted(X, 3).labels_) > 0.9


def test_questions_turn_to_the_clusters_that_have_no_label():
    centres, spreads = [(0, 0), (3, 0), (1.5, 6)], [1, 1, 0.3]
    X, y = datasets.make_blobs([300, 300, 8], centers=centres, cluster_std=spreads, random_state=0)
    known = reveal(y, np.flatnonzero(y < 2)[:10])

    assert y[fitted(X, 3, partial_labels=known).suggest_points(1)[0]] == 2


def test_right_labels_on_odd_rows_are_seldom_overruled():
    X, y = datasets.make_blobs(600, centers=[(0, 0), (1.5, 0)], random_state=0)

    def kept(seed):
        rows = np.random.default_rng(seed).permutation(600)[:200]
        model = fitted(X, 2, seed, partial_labels=reveal(y, rows))
        return np.mean(model.cluster_classes_[model.labels_[rows]] == y[rows])

    assert gain(kept, {"OVERRULING": 1}) > 0.01


def test_a_few_fallible_labels_a_class_leave_the_chances_modest():
    X, topic = wide_rows([25] * 40)
    y = np.where(topic < 30, topic, topic - 30)  # some classes have a second part

    def calibration(seed):
        rng = np.random.default_rng(seed)
        said = np.where(rng.random(len(y)) < 0.25, (y + 1) % 30, y)
        model = fitted(X[:800], 30, seed, partial_labels=reveal(said[:800], range(90)))
        chances = model.predict_proba(X[800:])
        right = model.cluster_classes_[chances.argmax(axis=1)] == y[800:]
        return -abs(chances.max(axis=1).mean() - right.mean())

    assert gain(calibration, {"WARINESS": 0}) > 0.02


def test_among_wide_rows_the_first_pairs_are_of_rows_that_stand_for_pieces():
    model = fitted(even()[0], 30)
    of_pieces = model.confidence_[model.suggest_pairs(30)].min(axis=1)
    with patch.object(pairs, "_between_pieces", return_value=np.empty((0, 2), int)):
        placing = model.confidence_[model.suggest_pairs(30)].min(axis=1)
    assert of_pieces.mean() > placing.mean() + 0.03


def test_questions_turn_from_the_pieces_that_were_told_apart():
    X, y = even()
    model = fitted(X, 30)
    answers = judge(y, model.suggest_pairs(30))
    following = model.recluster(**answers).suggest_pairs(30)
    assert np.mean(~np.isin(following, answers["cannot_link"])) > 0.4


def test_no_column_of_an_embedding_is_stretched():
    X, y = even()
    assert Views(X, Dataset.read(X, "test").columns).relevant(X, np.eye(30)[y]) is None
