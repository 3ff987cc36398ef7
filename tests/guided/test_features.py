"""GuidedEAC on features as people hold them: discrete, missing, mixed, sparse and wide."""

import numpy as np
import pandas as pd
import pytest
from guided_cases import fitted, mixed_table, reveal, topics, wide_rows
from sklearn.datasets import load_wine

from eacc import consistency_index

WINE, CULTIVAR = load_wine(return_X_y=True)


@pytest.mark.parametrize("values", [[0, 1], [0, 1000], [1, 2, 3], [0.3, 0.1 + 0.2]])
@pytest.mark.parametrize("n_columns", [1, 3])
def test_discrete_columns_that_agree_with_nothing_do_not_decide(values, n_columns):
    extra = np.random.default_rng(0).choice(values, (len(WINE), n_columns))
    assert consistency_index(CULTIVAR, fitted(np.c_[WINE, extra], 3).labels_) > 0.9


@pytest.mark.parametrize("missing", [0, 0.1])
def test_categories_that_cut_across_the_classes_do_not_decide(missing):
    table, y = mixed_table()
    table = table.mask(np.random.default_rng(0).random(table.shape) < missing)
    assert np.median([consistency_index(y, fitted(table, 3, s).labels_) for s in range(5)]) > 0.87


def test_categories_that_agree_outweigh_numbers_that_do_not():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=500)
    answers = np.where(rng.random((4, 500)) < 0.9, y, rng.integers(3, size=(4, 500)))
    table = pd.DataFrame(np.array(list("abc"))[answers.T], columns=list("pqrs"))
    table[list("uvwxyz")] = rng.normal(size=(500, 6))
    assert consistency_index(y, fitted(table, 3).labels_) > 0.95


def test_labels_find_the_one_category_that_matters():
    table, _ = mixed_table()
    y = (table["sex"] == "f").to_numpy(int)
    assert (
        consistency_index(y, fitted(table, 2, partial_labels=reveal(y, range(40))).labels_) > 0.95
    )


def test_an_unseen_category_is_as_a_missing_one():
    table, _ = mixed_table()
    model = fitted(table, 3)
    unseen, missing = table.assign(site="far away"), table.assign(site=None)
    np.testing.assert_array_equal(model.predict_proba(unseen), model.predict_proba(missing))


@pytest.mark.parametrize("n_features", [1, 2, 10, 200])
def test_small_far_groups_stay_apart(n_features):
    y = np.repeat([0, 1, 2], [2000, 8, 8])
    X = np.random.default_rng(0).normal(np.array([0, 50, 500])[y, None], size=(2016, n_features))
    np.testing.assert_array_equal(fitted(X, 3).labels_, y)


def test_word_counts():
    X, y = topics()
    assert consistency_index(y, fitted(X, 8).labels_) > 0.9


@pytest.mark.parametrize("sizes", [[60] * 12, [400, 150, 60, 30, 20, 15, 10, 10]])
def test_embeddings_of_even_and_of_unequal_classes(sizes):
    X, y = wide_rows(sizes)
    assert consistency_index(y, fitted(X, len(sizes)).labels_) > 0.9


@pytest.mark.parametrize("sizes", [[2, 2], [2, 3], [3, 3], [2, 2, 2], [3, 7]])
@pytest.mark.parametrize("n_features", [3, 40, 192])
@pytest.mark.parametrize("seed", range(3))
def test_a_handful_of_rows_in_plain_groups(sizes, n_features, seed):
    rng, y = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(12 * rng.permuted(np.tile(np.arange(len(sizes)), (n_features, 1)), axis=1).T[y])
    np.testing.assert_array_equal(fitted(X, len(sizes)).labels_, y)
