"""What GuidedEAC says of new rows, and of typical ones."""

import numpy as np
import pytest
from guided_cases import fitted, mixed_table, reveal, topics, wide_rows
from sklearn.metrics import roc_auc_score

X, y = wide_rows([150] * 8, spread=1.1)
OLD, NEW = slice(700), slice(700, None)


@pytest.fixture(scope="module")
def model():
    return fitted(X[OLD], 8, partial_labels=reveal(y[OLD], range(80)))


def test_chances_add_up_and_give_the_labels(model):
    chances = model.predict_proba(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances.argmax(axis=1), model.predict(X))
    np.testing.assert_array_equal(chances[OLD].argmax(axis=1), model.labels_)


def test_chances_of_new_rows_are_calibrated(model):
    chances = model.predict_proba(X[NEW])
    right = model.cluster_classes_[chances.argmax(axis=1)] == y[NEW]
    assert 0.7 < right.mean() < 0.99
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.1)
    assert roc_auc_score(right, chances.max(axis=1)) > 0.75


def test_a_row_s_chances_do_not_depend_on_its_batch(model):
    alone = np.vstack([model.predict_proba(row[None]) for row in X[695:705]])
    np.testing.assert_allclose(alone, model.predict_proba(X)[695:705], atol=1e-4)


def test_rows_of_no_cluster_score_low():
    rows, classes = wide_rows([80] * 8 + [5] * 10)
    model = fitted(rows[classes < 8][:400], 8)
    assert roc_auc_score(classes[500:] < 8, model.score_samples(rows[500:])) > 0.95


def test_exemplars_are_typical_distinct_and_not_the_labelled_rows():
    rows = np.random.default_rng(0).normal(np.repeat([[0, 0], [20, 20]], 200, axis=0))
    remoteness = np.linalg.norm(rows - np.repeat([[0, 0], [20, 20]], 200, axis=0), axis=1)
    known = reveal(np.repeat([0, 1], 200), np.argsort(-remoteness)[:10])
    model = fitted(np.tile(rows, (2, 1)), 2, partial_labels=np.r_[known, np.full(400, -1)])
    for cluster, chosen in enumerate(model.exemplars(5)):
        assert set(model.labels_[chosen]) == {cluster}
        assert len(set(chosen % 400)) == 5
        assert remoteness[chosen % 400].max() < 0.6


def test_an_empty_row_gets_the_shares_and_the_lowest_score(model):
    new = np.vstack([X[NEW], np.full(X.shape[1], np.nan), np.zeros(X.shape[1])])
    shares = np.bincount(model.labels_) / len(model.labels_)
    np.testing.assert_allclose(model.predict_proba(new)[-2:], [shares] * 2, atol=1e-6)
    assert model.score_samples(new)[-2:].max() < model.score_samples(X).min()


def test_importances_go_to_the_columns_that_part_the_classes():
    table, _ = mixed_table()
    model = fitted(table, 2, partial_labels=reveal((table["sex"] == "f").to_numpy(int), range(60)))
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert table.columns[model.feature_importances_.argmax()] == "sex"
    words = fitted(topics()[0], 8).feature_importances_
    assert words[:160].sum() > 0.5  # the topics' own, of 900
