"""A column earns its weight by agreeing with columns that do not merely repeat it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import mutual_info_score

from eacc._guided.features.encoding import fit_encoding
from eacc._guided.features.weights import LEAST_WEIGHT, _information

N = 1500
_rng = np.random.default_rng(0)
GROUP, FACT, NOISE = _rng.integers(3, size=N), _rng.integers(40, size=N), _rng.normal(size=N)
NUMBERS = list(_rng.normal(5 * GROUP, size=(3, N)))


def weigh(numbers, categories=()):
    """The weight of each input column, the numbers first."""
    X = np.column_stack([*numbers, *categories]).astype(float)
    encoding = fit_encoding(X, np.arange(X.shape[1]) >= len(numbers))
    return encoding.weights[np.unique(encoding.source, return_index=True)[1]]


def answer(fidelity, seed):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(N) < fidelity, GROUP, rng.integers(3, size=N))


@pytest.mark.parametrize("n_numbers", [1, 3])
@pytest.mark.parametrize(
    ("numbers", "categories"),
    [
        pytest.param([], [FACT, _rng.integers(200, size=N)], id="two wide"),
        pytest.param([FACT % 4], [FACT % 4], id="code and name"),
        pytest.param([], [FACT, FACT // 10], id="town and country"),
        pytest.param([], [FACT % 4, np.where(NOISE > 1, np.nan, FACT % 4)], id="with gaps"),
        pytest.param(list(np.eye(3)[FACT % 3].T), [], id="dummies"),
    ],
)
def test_unrelated_columns_do_not_vouch_for_each_other(n_numbers, numbers, categories):
    weights = weigh(NUMBERS[:n_numbers] + numbers, categories)
    assert (weights[:n_numbers] == 1).all()
    assert (weights[n_numbers:] <= LEAST_WEIGHT).all()


def test_one_fact_in_two_units_weighs_as_in_one():
    weights = weigh([*NUMBERS, 10 * NOISE, np.round(18 * NOISE + 32)])
    np.testing.assert_allclose(weights**2, [1, 1, 1, 0.5, 0.5], rtol=1e-6)


def test_categories_that_agree_count_in_full_though_some_agree_more():
    weights = weigh([], [answer(0.8, 1), answer(0.8, 2), answer(0.8, 3), answer(0.5, 4), FACT])
    np.testing.assert_allclose(weights, [1, 1, 1, 1, LEAST_WEIGHT])


def test_equal_categories_count_where_nothing_else_has_structure():
    assert weigh([NOISE], [GROUP, GROUP])[1:].min() > 5 * LEAST_WEIGHT


def test_categories_that_all_agree_with_nothing_count_alike():
    np.testing.assert_array_equal(weigh([], [GROUP, FACT]), 1)


def test_discrete_columns_of_a_wide_table_are_weighed_too():
    numbers = np.random.default_rng(1).normal(GROUP, size=(200, N))
    weights = weigh(list(numbers), [answer(0.8, 1), FACT])
    assert weights[-1] <= LEAST_WEIGHT < weights[-2] / 5


def test_information_is_that_of_each_pair():
    variables = [GROUP, answer(0.5, 1), FACT % 5]
    onehot = np.hstack([np.eye(values.max() + 1)[values] for values in variables])
    owners = sparse.csr_array(np.repeat(np.eye(3), [3, 3, 5], axis=0))
    expected = np.array([[mutual_info_score(a, b) for b in variables] for a in variables])
    information, own, theirs = _information(onehot.T @ onehot, owners, owners)
    np.testing.assert_allclose(information / N, expected, atol=1e-9)
    np.testing.assert_allclose([own[:, 0] / N, theirs[0] / N], [np.diag(expected)] * 2)
