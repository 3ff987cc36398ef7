"""The parts of GuidedEAC against their definitions."""

import numpy as np
import pytest
from oracles import guided as naive
from scipy import sparse

from eacc._core.constraints.given import check_constraints
from eacc._guided.model import regression
from eacc._guided.model.answers import ERROR, Answers
from eacc._guided.model.merging import merge_cells


@pytest.mark.parametrize("even", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_cells_merge_as_defined(seed, even):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 14)
    affinity, pull = rng.exponential(size=(n, n)), rng.normal(size=(n, n)) * (seed % 3)
    arguments = affinity + affinity.T, pull + pull.T, rng.integers(1, 9, n), rng.integers(1, n + 1)
    labels = merge_cells(*arguments, even)
    found = {frozenset(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)}
    assert found == naive.merge_cells(*arguments, even)


def tree_of_answers(rng, n):
    pairs = [rng.integers(range(1, n)), range(1, n)]
    pulls = rng.choice([-2, -1, -0.5, 0.5, 1, 2], n - 1)
    must, cannot = (sparse.coo_array(((s * pulls).clip(0), pairs), (n, n)) for s in (1, -1))
    return Answers.of(check_constraints(n, must, cannot))


@pytest.mark.parametrize("seed", range(10))
def test_propagation_on_a_tree_is_close_to_the_posterior(seed):
    rng = np.random.default_rng(seed)
    answers, log_prior = tree_of_answers(rng, 5), rng.normal(size=(5, 3))
    tempered = log_prior / np.sqrt(answers.group_sizes)[:, None]
    exact = naive.posterior(tempered, answers.pairs, answers.pulls, ERROR)
    np.testing.assert_allclose(answers.infer(log_prior), exact, atol=0.12)


@pytest.mark.parametrize("seed", range(10))
def test_settling_mends_a_pair_between_equal_rows(seed):
    log_prior = np.tile(np.random.default_rng(seed).uniform(0, 2, 4), (2, 1))
    answers = Answers.of(check_constraints(2, cannot_link=[(0, 1)]))
    labels = answers.settle(log_prior, log_prior.argmax(axis=1))
    assert set(labels) == set(np.argsort(log_prior[0])[-2:])


def test_the_committee_predicts_as_its_experts_would():
    rng = np.random.default_rng(0)
    views = [rng.normal(size=(40, d)).astype(np.float32) / 2 for d in (2, 5)]
    votes, known = rng.dirichlet([1, 1], 40).astype(np.float32), np.arange(0, 40, 3)
    targets = np.eye(2)[(views[0][known, 0] + views[1][known, 0] > 0).astype(int)]
    committee = regression.Committee(views, votes, known)
    held_out = committee.fit(targets)

    def blend(kept, rows):
        settings = regression.DECAY, regression.CONSTANT, regression.RIDGE
        total = 0
        for view, weights in zip(views, committee.weights, strict=True):
            for base, weight in zip([np.full_like(votes, 0.5), votes], weights, strict=True):
                rest = targets[kept] - base[known[kept]]
                total += weight * (
                    base[rows] + naive.ridge(view[known[kept]], rest, view[rows], *settings)
                )
        return total

    everyone = np.arange(len(known))
    for i in everyone:
        np.testing.assert_allclose(held_out[[i]], blend(everyone != i, known[[i]]), atol=1e-5)
    rows = np.arange(40)
    np.testing.assert_allclose(committee.predict(rows, None), blend(everyone, rows), atol=1e-3)


@pytest.mark.parametrize("n_values", [1, 3, 1000])
def test_regions_cover_each_row_once_and_know_their_own(n_values):
    rng = np.random.default_rng(0)
    view = rng.integers(n_values, size=(5000, 2)).astype(np.float32)
    known = rng.permutation(5000)[:2500]
    parts = list(regression.regions(view, known))
    assert sorted(np.concatenate([rows for rows, _ in parts])) == list(range(5000))
    for rows, near in parts:
        assert len(near) <= 2 * regression.KNOWN_PER_AXIS
        assert set(rows) & set(known) <= set(known[near])
