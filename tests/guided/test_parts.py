"""The parts of GuidedEAC against their definitions."""

import numpy as np
import pytest
from oracles import guided as naive
from scipy import sparse
from scipy.special import expit, softmax

from eacc._core.inputs.dataset import Dataset
from eacc._guided import settings
from eacc._guided.knowledge import Knowledge
from eacc._guided.model import regression, stacking
from eacc._guided.model.answers import Answers
from eacc._guided.model.errors import ErrorModel
from eacc._guided.model.merging import merge_cells
from eacc._guided.points import ViewedPoints


@pytest.mark.parametrize("kind", ["average", "even", "of_distances"])
@pytest.mark.parametrize("seed", range(15))
def test_cells_merge_as_defined(seed, kind):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 14)
    sums, pull = rng.exponential(size=(n, n)), rng.normal(size=(n, n)) * (seed % 3)
    pulled = rng.random(n) < 0.7
    sums, pull = sums + sums.T, (pull + pull.T) * np.outer(pulled, pulled)
    sizes, count = rng.integers(1, 9, n), rng.integers(1, n + 1)
    options = kind == "even", kind == "of_distances", (10 if seed % 2 else np.inf, 3)
    compact = np.flatnonzero(pulled), pull[pulled][:, pulled]
    labels = merge_cells(sums, sizes, count, compact, *options)
    found = {frozenset(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)}
    assert found == naive.merge_cells(sums, pull, sizes, count, *options)


def error_model(n, width, must=None, cannot=None, labels=None):
    X = np.random.default_rng(0).normal(size=(n, 2))
    parameters = {"n_clusters": width, "error_rate": "auto"}
    parameters |= {"min_cluster_size": None, "max_cluster_size": None}
    told = Knowledge.read(n, parameters, must, cannot, labels, None)
    points = ViewedPoints.of(Dataset.read(X, "test"), 1)
    answers = Answers.of(told.constraints, told.labels, told.error_rates, points)
    return ErrorModel(answers, X, width)


def tree_of_pairs(rng, n):
    pairs = [rng.integers(range(1, n)), range(1, n)]
    pulls = rng.choice([-2, -1, -0.5, 0.5, 1, 2], n - 1)
    return [sparse.coo_array(((sign * pulls).clip(0), pairs), (n, n)) for sign in (1, -1)]


@pytest.mark.parametrize("seed", range(10))
def test_propagation_on_a_tree_gives_the_posterior(seed):
    rng = np.random.default_rng(seed)
    model, log_prior = error_model(5, 3, *tree_of_pairs(rng, 5)), rng.normal(size=(5, 3))
    doubted = np.log(softmax(log_prior, axis=1) + settings.PAIR_DOUBT / 3)
    exact = naive.posterior(doubted, model.answers.pairs, model.answers.pulls, 0.1)
    found = model.infer(log_prior, np.full(2, 0.1)).memberships
    np.testing.assert_allclose(found, exact, atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_settling_mends_a_pair_between_equal_rows(seed):
    log_prior = np.tile(np.random.default_rng(seed).uniform(0, 2, 4), (2, 1))
    model = error_model(2, 4, cannot=[(0, 1)])
    labels = model.settle(log_prior, np.full(2, 0.01), log_prior.argmax(axis=1))
    assert set(labels) == set(np.argsort(log_prior[0])[-2:])


@pytest.mark.parametrize("seed", range(5))
def test_the_likelihood_has_the_slopes_that_it_claims(seed):
    rng = np.random.default_rng(seed)
    model = error_model(8, 4, *tree_of_pairs(rng, 8), rng.integers(-1, 3, size=(8, 2)))
    log_odds, logits = rng.normal(size=(8, 4)), rng.normal(-2, size=3)
    steps = rng.normal(size=(8, 4)), rng.normal(size=3)

    def at(size):
        rates = expit(logits + size * steps[1])
        return stacking._log_likelihood(log_odds + size * steps[0], model, rates)

    slope = np.sum(at(0)[1] * steps[0]) + at(0)[2] @ steps[1]
    assert (at(0.01)[0] - at(-0.01)[0]) / 0.02 == pytest.approx(slope, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_regression_and_its_left_out_values(seed):
    rng = np.random.default_rng(seed)
    table, known = rng.normal(size=(40, 3)).astype(np.float32), rng.integers(40, size=15)
    targets = rng.normal(size=(15, 2)).astype(np.float32)
    fitted = regression.Regression(table, known, np.ones(15, np.float32), 2)
    expected = naive.ridge(table[known], targets, table, settings.RIDGE)
    np.testing.assert_allclose(fitted.predict(targets, 1), expected, atol=5e-3)
    for k, found in enumerate(fitted.left_out(targets, 15)):
        rest = np.arange(15) != k
        alone = naive.ridge(table[known[rest]], targets[rest], table[known[[k]]], settings.RIDGE)
        np.testing.assert_allclose(found, alone[0], atol=5e-3)
