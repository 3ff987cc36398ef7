"""The parts of GuidedEAC against their definitions."""

import numpy as np
import pytest
from oracles import guided as naive
from scipy import sparse

from eacc._core.constraints.given import check_constraints
from eacc._guided import settings
from eacc._guided.model import regression
from eacc._guided.model.answers import Answers
from eacc._guided.model.edge_votes import count_kept
from eacc._guided.model.merging import merge_cells


@pytest.mark.parametrize("kind", ["average", "even", "of_distances"])
@pytest.mark.parametrize("seed", range(15))
def test_cells_merge_as_defined(seed, kind):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 14)
    sums, pull = rng.exponential(size=(n, n)), rng.normal(size=(n, n)) * (seed % 3)
    pulled = rng.random(n) < 0.7
    sums, pull = sums + sums.T, (pull + pull.T) * np.outer(pulled, pulled)
    sizes, count = rng.integers(1, 9, n), rng.integers(1, n + 1)
    options = kind == "even", kind == "of_distances"
    compact = np.flatnonzero(pulled), pull[pulled][:, pulled]
    labels = merge_cells(sums, sizes, count, compact, *options)
    found = {frozenset(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)}
    assert found == naive.merge_cells(sums, pull, sizes, count, *options)


@pytest.mark.parametrize("n_partitions", [1, 7, 32])
def test_votes_on_edges_are_the_coassociation(n_partitions):
    rng = np.random.default_rng(n_partitions)
    labels = rng.integers(3, size=(50, n_partitions), dtype=np.int32)
    ends = rng.integers(50, size=(50, 6), dtype=np.int32)
    expected = (labels[ends] == labels[:, None]).sum(axis=2)
    np.testing.assert_array_equal(count_kept(labels, ends), expected)


def tree_of_answers(rng, n):
    pairs = [rng.integers(range(1, n)), range(1, n)]
    pulls = rng.choice([-2, -1, -0.5, 0.5, 1, 2], n - 1)
    must, cannot = (sparse.coo_array(((s * pulls).clip(0), pairs), (n, n)) for s in (1, -1))
    return Answers.of(check_constraints(n, must, cannot), np.arange(n))


@pytest.mark.parametrize("seed", range(10))
def test_propagation_on_a_tree_is_close_to_the_posterior(seed):
    rng = np.random.default_rng(seed)
    answers, log_prior = tree_of_answers(rng, 5), rng.normal(size=(5, 3))
    tempered = log_prior / np.sqrt(answers.group_sizes)[:, None]
    exact = naive.posterior(tempered, answers.pairs, answers.pulls, settings.ERROR)
    np.testing.assert_allclose(answers.infer(log_prior), exact, atol=0.12)


@pytest.mark.parametrize("seed", range(10))
def test_settling_mends_a_pair_between_equal_rows(seed):
    log_prior = np.tile(np.random.default_rng(seed).uniform(0, 2, 4), (2, 1))
    answers = Answers.of(check_constraints(2, cannot_link=[(0, 1)]), np.arange(2))
    labels = answers.settle(log_prior, log_prior.argmax(axis=1))
    assert set(labels) == set(np.argsort(log_prior[0])[-2:])


def test_the_committee_predicts_as_its_experts_would():
    rng = np.random.default_rng(0)
    views = [rng.normal(size=(40, d)).astype(np.float32) / 2 for d in (2, 5)]
    votes, known = rng.dirichlet([1, 1], 40).astype(np.float32), np.arange(0, 40, 3)
    targets = np.eye(2)[(views[0][known, 0] + views[1][known, 0] > 0).astype(int)]
    committee = regression.Committee(views, votes, known, targets)

    def blend(kept, rows):
        kernel = settings.KERNEL_DECAY, settings.KERNEL_CONSTANT, settings.RIDGE
        total, unanswered = 0, np.exp(-targets.sum(axis=0))
        bases = [0.5 + trust * (votes - 0.5) for trust in (unanswered, (1 + unanswered) / 2)]
        for view, weights in zip(views, committee.weights, strict=True):
            for base, weight in zip(bases, weights, strict=True):
                rest = targets[kept] - base[known[kept]]
                total += weight * (
                    base[rows] + naive.ridge(view[known[kept]], rest, view[rows], *kernel)
                )
        return total

    everyone = np.arange(len(known))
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
