"""Hard answers, sources and size bounds together."""

import warnings

import numpy as np
import pytest
from guided_cases import fitted, reveal
from oracles.planted import broken, planted_case
from scipy import sparse
from sklearn.datasets import make_blobs

from eacc import ConstraintConflict, GuidedEAC, consistency_index, violations

X, y = make_blobs(150, centers=[(0, 0), (9, 0), (0, 9)], shuffle=False, random_state=0)


def weighted(pairs, weight, n=150):
    return sparse.coo_array((np.full(len(pairs), weight), np.transpose(pairs)), shape=(n, n))


@pytest.mark.parametrize(("n_rows", "n_cases"), [(None, 100), (400, 6)])
def test_planted_solutions_are_found(n_rows, n_cases):
    found = 0
    for seed in range(n_cases):
        rows, parameters, fit = planted_case(seed, n_rows)
        shared = {name: parameters[name] for name in parameters.keys() & GuidedEAC().get_params()}
        model = GuidedEAC(error_rate=0, n_partitions=8, random_state=0, **shared)
        with warnings.catch_warnings(action="ignore"):
            model.fit(rows, **fit)
        assert broken(model.labels_, parameters, fit) == [], seed
        found += model.n_clusters_ == model.n_clusters
    assert found >= 0.98 * n_cases


def test_hard_pairs_hold_against_the_data_and_many_soft_answers():
    hard = {"must_link": weighted([(0, 60)], np.inf), "cannot_link": weighted([(1, 2)], np.inf)}
    model = fitted(X, 3, partial_labels=y, **hard)
    assert violations(model.labels_, **hard).ok
    assert consistency_index(y, model.labels_) == pytest.approx(148 / 150)
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_contradictions_are_refused_only_if_hard():
    answers = {"must_link": [(0, 1), (1, 2)], "cannot_link": [(0, 2)]}
    model = fitted(X, 3, **answers)
    with pytest.raises(ConstraintConflict) as caught:
        model.set_params(error_rate=0).recluster(**answers)
    assert caught.value.chain == [0, 1, 2]
    with pytest.raises(ConstraintConflict):
        model.recluster(partial_labels=np.c_[reveal(y, [5]), reveal(y + 2, [5])])
    with pytest.raises(ConstraintConflict):
        fitted(X, 3, must_link=weighted([(0, 1)], np.inf), sources=reveal(0 * y, [0, 1]))


def test_hard_answers_outrank_the_number():
    with pytest.warns(UserWarning, match="keep 4 rows all apart"):
        model = fitted(X, 3, sources=reveal(0 * y, [0, 1, 60, 120]))
    assert len(set(model.labels_[[0, 1, 60, 120]])) == model.n_clusters_ == 4
    assert (
        model.set_params(n_clusters="auto").recluster(sources=np.arange(150) // 5).n_clusters_ > 4
    )
