"""Each part of GuidedEAC pays: on some data, the score falls when it alone is switched off."""

import math
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from guided_cases import fitted, judge, mixed_table, reveal, score, wide_rows
from sklearn import datasets

from eacc._core.inputs.dataset import Dataset
from eacc._guided import settings
from eacc._guided.features.views import Views
from eacc._guided.model.ensemble import Ensemble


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


def interleaved():
    """Each class is four of twenty-four blobs that touch, so no Gaussian fits it."""
    X, blob = datasets.make_blobs(2000, n_features=4, centers=24, cluster_std=2, random_state=0)
    return X, blob // 4


def with_gaps():
    table, y = mixed_table()
    numbers = table[list("abcd")].assign(e=table["a"] + table["b"], f=table["c"] - table["b"])
    return numbers.mask(np.random.default_rng(0).random(numbers.shape) < 0.3), y


def with_outliers():
    X, y = datasets.make_blobs(300, centers=[(0, 0), (9, 0), (18, 0)], random_state=0)
    X[-1, 0] = 1e12
    return X, y


def small_groups():
    rng, y = np.random.default_rng(0), np.repeat(range(4), [200, 60, 6, 6])
    return rng.normal(8 * rng.normal(size=(4, 2))[y]), y


def even():
    return wide_rows([25] * 30, spread=1.0)


def unequal():
    return wide_rows([300, 120, 60, 40, 30, 20, 20, 15, 15, 10, 10, 10], spread=0.9)


NO_PIECES = {"PIECE_QUESTIONS": 0, "ROWS_PER_PIECE_QUESTION": math.inf}
CASES = [
    ({"FENCE": 1e30}, with_outliers, "none", 0),
    ({"REDUNDANT": 1}, mixed_table, "none", 0),
    ({"IMPUTATION_STEPS": 0}, with_gaps, "none", 0),
    ({"MEMBERS": ("ranged",) * 8}, faint_noise, "random pairs", 60),
    ({"LONG_EDGE_DECAY": 0}, small_groups, "none", 0),
    ({"DECISIVENESS": 0}, unequal, "none", 0),
    ({"MIXTURE_ODDS": 0}, overlapping, "none", 0),
    ({"PAIR_PULL": 0}, paired_blobs, "random pairs", 200),
    ({"EVEN_PULL": 1}, paired_blobs, "random pairs", 100),
    ({"HALF_SAY": 1e9}, one_feature, "random labels", 60),
    ({"VOTE_KEPT": 1}, one_feature, "random labels", 30),
    ({"EXPERTS": ()}, one_feature, "random labels", 60),
    ({"STANDS_OUT": math.inf}, partial(one_feature, among=300), "random labels", 60),
    ({"MIXTURE_SAY": 0}, overlapping, "random labels", 15),
    ({"MIXTURE_FADES": math.inf}, interleaved, "random labels", 300),
    ({"POLISHING_STEPS": 0}, even, "none", 0),
    (NO_PIECES, paired_blobs, "chosen pairs", 20),
]


def gain(measure, without):
    """How much higher a measure is than with the settings ``without``, over four seeds."""
    whole = np.mean([measure(seed) for seed in range(4)])
    with patch.dict(vars(settings), without):
        return whole - np.mean([measure(seed) for seed in range(4)])


@pytest.mark.parametrize(
    ("without", "data", "kind", "budget"), CASES, ids=[next(iter(case[0])) for case in CASES]
)
def test_a_part_raises_the_score(without, data, kind, budget):
    assert gain(partial(score, *data(), kind, budget), without) > 0.005


def test_labels_pull_on_the_merges(monkeypatch):
    monkeypatch.setattr(settings, "HALF_SAY", 1e9)  # the regression would mend most of it
    assert gain(partial(score, *paired_blobs(), "random labels", 60), {"LABEL_PULL": 0}) > 0.1


def test_questions_turn_to_the_clusters_that_have_no_label():
    centres, spreads = [(0, 0), (3, 0), (1.5, 6)], [1, 1, 0.3]
    X, y = datasets.make_blobs([300, 300, 8], centers=centres, cluster_std=spreads, random_state=0)
    known = reveal(y, np.flatnonzero(y < 2)[:10])

    def unseen(seed):
        return y[fitted(X, 3, seed, partial_labels=known).suggest_points(1)[0]] == 2

    assert gain(unseen, {"UNNAMED": 0}) > 0.5


def test_no_column_of_an_embedding_is_stretched():
    X, y = even()
    views = Views(X)
    assert views.relevant(views.columns.transform(X), np.eye(30)[y]) is None


def test_the_walk_follows_an_edge_from_both_ends():
    ensemble = Ensemble(Dataset.of(even()[0]), 8, 0, 1, 0)
    joined = ensemble.walk(ensemble.main_view) > 0
    assert (joined != joined.T).nnz == 0


def test_questions_turn_from_the_pieces_that_were_told_apart():
    X, y = even()

    def new_rows(seed):
        model = fitted(X, 30, seed)
        answers = judge(y, model.suggest_pairs(30))
        following = model.recluster(**answers).suggest_pairs(30)
        return np.mean(~np.isin(following, answers["cannot_link"]))

    assert gain(new_rows, {"REFUSED": 0}) > 0.03
