"""Every merge of every kernel, replayed against the definitions."""

import sys
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from oracles.evidence import naive_coassociation, random_partitions
from oracles.hierarchy import random_constraints, random_sources, replay
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from eacc import cut, linkage
from eacc._core.constraints.given import check_constraints
from eacc._ensemble import Ensemble
from eacc._evidence import accumulate
from eacc._hierarchy import consensus, make_rules
from eacc._hierarchy.crowded import stages as crowded
from eacc._hierarchy.dense import stages as dense
from eacc._hierarchy.dense.euclidean import euclidean_distances
from eacc._hierarchy.dense.shortcuts import propagate
from eacc._hierarchy.sparse import average
from eacc._hierarchy.ties import stages as ties

SETTINGS = [
    ("average", 0.0),
    ("average", 0.25),
    ("average", 1.0),
    ("average", np.inf),
    ("single", 1.0),
    ("complete", 1.0),
]
SEEDS = range(16)


def draw(seed, method, penalty):
    rng = np.random.default_rng(seed)
    # The first two are past the vector loops' widths, the prefetch distance and the marked sources.
    n = 160 if seed < 2 else int(rng.choice([2, 3, 7, 15, 28, 45]))
    hard = method != "average" or penalty == np.inf
    constraints = random_constraints(rng, n, hard)
    if seed % 2:
        constraints["sources"] = random_sources(rng, n, constraints if hard else None)
    return rng, n, constraints


def random_distances(rng, n):
    """Euclidean, on a grid with ties and identical rows, or not a metric at all."""
    return [
        pdist(rng.random((n, 2))),
        pdist(rng.integers(3, size=(n, 2)), "cityblock"),
        rng.random(n * (n - 1) // 2) ** 3,
    ][rng.integers(3)]


@pytest.mark.parametrize("budget", [2, 0.02], ids=["queue", "chains"])
@pytest.mark.parametrize(("method", "penalty"), SETTINGS)
def test_dense(monkeypatch, method, penalty, budget):
    monkeypatch.setattr(dense, "agglomerate", partial(dense.agglomerate, budget=budget))
    for seed in SEEDS:
        rng, n, constraints = draw(seed, method, penalty)
        square = squareform(random_distances(rng, n))
        y = square if seed % 3 else squareform(square)
        y.flags.writeable = False
        Z = linkage(y, method, "precomputed", penalty=penalty, **constraints)
        replay(Z, square, method, penalty, constraints)


@pytest.fixture
def fall_backs(monkeypatch):
    """Start at once what only hubs, crowded nodes or very many refusals would."""
    monkeypatch.setattr(average, "STEPS_PER_ENTRY", 0)
    monkeypatch.setattr(average, "SPARE_STEPS", 10)
    monkeypatch.setattr(average, "HUB_STEPS", 3)
    monkeypatch.setattr(ties, "_REFUSALS", 0)
    monkeypatch.setattr(ties, "_REFUSALS_PER_LINK", 0)
    monkeypatch.setattr(crowded, "_FEW_PARTS", 0)
    monkeypatch.setattr(crowded, "_PARTS_PER_NODE", 0)


@pytest.mark.parametrize("fall_back", [False, True])
@pytest.mark.parametrize(("method", "penalty"), SETTINGS[:-1])
def test_sparse_distances(request, method, penalty, fall_back):
    if fall_back:
        request.getfixturevalue("fall_backs")
    for seed in SEEDS:
        rng, n, constraints = draw(seed, method, penalty)
        square = squareform(random_distances(rng, n))
        stored = rng.random((n, n)) < rng.choice([0, 0.05, 0.2, 1])
        matrix = sparse.coo_array((square[stored], np.nonzero(stored)), shape=(n, n))
        missing = square.max() + rng.choice([0, 1])
        Z = linkage(matrix, method, "precomputed", penalty=penalty, missing=missing, **constraints)
        replay(Z, np.where(stored | stored.T, square, missing), method, penalty, constraints)


@pytest.mark.parametrize("penalty", [0.25, None, np.inf])
@pytest.mark.parametrize("missing", [1e17, 1e300])
def test_a_huge_missing_costs_no_digits(missing, penalty):
    Z = linkage(
        sparse.coo_array(([0.1, 0.3], ([0, 2], [1, 3])), shape=(4, 4)),
        metric="precomputed",
        missing=missing,
        penalty=penalty,
    )
    np.testing.assert_allclose(Z[:, 2], [0.1, 0.3, missing], rtol=1e-13)
    for seed in range(2, 12):
        rng, n, constraints = draw(seed, "average", penalty)
        square = squareform(pdist(rng.random((n, 2))))
        stored = square < 0.5
        if penalty is None:  # where a must-link cancels an absent pair, floats have no answer
            constraints = {"cannot_link": constraints["cannot_link"]}
        matrix = sparse.coo_array((square[stored], np.nonzero(stored)), shape=(n, n))
        Z = linkage(matrix, metric="precomputed", penalty=penalty, missing=missing, **constraints)
        used = penalty or (square.max() if stored.all() else missing)
        replay(Z, np.where(stored, square, missing), "average", used, constraints)


@pytest.mark.parametrize("kernel", ["dense", "sparse", "fall-backs"])
@pytest.mark.parametrize(("method", "penalty"), SETTINGS)
def test_consensus_and_its_tie_rule(request, monkeypatch, method, penalty, kernel):
    if kernel == "fall-backs":
        request.getfixturevalue("fall_backs")
    monkeypatch.setattr(sys.modules[consensus.__module__], "_MOST_DENSE", 300 * (kernel == "dense"))
    for seed in SEEDS:
        rng, n, constraints = draw(seed, method, penalty)
        table = random_partitions(
            rng,
            n,
            n_partitions=rng.choice([1, 4, 8]),
            n_clusters=rng.choice([2, 8, 60]),
            missing=rng.choice([0, 0.3]),
            repeats=rng.choice([0, 0.4]),
        )
        X = rng.random((n, 3)) if seed % 3 else None
        weights = rng.choice([0.1, 1, 7], size=n) if seed % 5 < 2 else None
        evidence = accumulate(Ensemble.of(table.T.astype(np.int32), rng.permutation(n)), 1)
        rules = make_rules(method, penalty, check_constraints(n, **constraints))
        Z = consensus(evidence, rules, penalty, X, weights=weights).linkage_matrix
        votes = naive_coassociation(table)
        replay(Z, 1 - votes, method, penalty, constraints, (votes, X), weights)


@pytest.mark.parametrize("penalty", [1.0, 2.5])
def test_very_many_classes_on_few_nodes(fall_backs, monkeypatch, penalty):
    kernel = Mock(wraps=crowded.merge_mixed_and_pure)
    monkeypatch.setattr(crowded, "merge_mixed_and_pure", kernel)
    for seed in range(12):
        rng, n = np.random.default_rng(seed), 120
        table = rng.integers(rng.choice([2, 4, 20]), size=(7, 5))[rng.integers(7, size=n)]
        known = np.where(
            rng.random(n) < rng.choice([0.3, 0.6, 1]), 2 * rng.integers(25, size=n), -1
        )
        pairs = rng.choice(n, (2, seed % 2, 2), replace=False)
        constraints = {"partial_labels": known, "must_link": pairs[0], "cannot_link": pairs[1]}
        weights = rng.choice([0.1, 1, 7], size=n) if seed % 3 == 0 else None
        evidence = accumulate(Ensemble.of(np.ascontiguousarray(table.T, np.int32)), 1)
        rules = make_rules("average", penalty, check_constraints(n, **constraints))
        Z = consensus(evidence, rules, penalty, weights=weights).linkage_matrix
        votes = naive_coassociation(table)
        replay(Z, 1 - votes, "average", penalty, constraints, (votes, None), weights)
    assert kernel.call_count >= 10


@pytest.mark.parametrize("method", ["average", "single", "complete"])
def test_without_constraints_or_ties_it_is_scipy(method, instruction_set):
    X = np.random.default_rng(0).normal(size=(300, 4))
    expected = hierarchy.linkage(X, method)
    np.testing.assert_allclose(linkage(X, method), expected, rtol=1e-12)
    if method == "average":
        ignored = linkage(pdist(X), penalty=0, must_link=[(0, 1)], partial_labels=X[:, 0] > 0)
        np.testing.assert_allclose(ignored, expected, rtol=1e-12)


@pytest.mark.parametrize("n_features", [1, 2, 20])
@pytest.mark.parametrize("n_groups", [3, 40, 700])
def test_closest_rows_over_many_leaves(n_groups, n_features, instruction_set):
    """With one partition as the only evidence, the ties are single link from its clusters."""
    rng = np.random.default_rng(n_groups)
    X = rng.random((700, n_features))
    table = np.argmin(squareform(pdist(X))[:n_groups], axis=0)
    pairs = rng.integers(len(X), size=(10, 2))
    cannot_link = pairs[table[pairs[:, 0]] != table[pairs[:, 1]]]
    rules = make_rules("single", 1, check_constraints(len(X), cannot_link=cannot_link))
    tree = consensus(
        accumulate(Ensemble.of(table[None].astype(np.int32), np.arange(len(X))), 1), rules, 1, X
    )
    expected = linkage(
        X,
        "single",
        must_link=np.column_stack([np.arange(len(X)), table]),
        cannot_link=cannot_link,
    )
    for n_clusters in range(tree.fewest, n_groups, 1 + n_groups // 20):
        np.testing.assert_array_equal(
            cut(tree.linkage_matrix, n_clusters), cut(expected, n_clusters)
        )


@pytest.mark.parametrize("n", [32, 33, 95, 130])
def test_propagation_over_many_tiles(n, instruction_set):
    rng = np.random.default_rng(n)
    distances = random_distances(rng, n)
    hubs = np.sort(rng.choice(n, n // 8, replace=False))
    expected = squareform(distances)
    for hub in hubs:
        expected = np.minimum(expected, expected[:, [hub]] + expected[hub])
    propagate(distances, n, hubs)
    np.testing.assert_allclose(squareform(distances), expected, rtol=1e-12)


@pytest.mark.parametrize("shape", [(2, 1), (32, 3), (33, 2), (100, 17)])
def test_euclidean_distances(shape, instruction_set):
    X = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(euclidean_distances(X), pdist(X), rtol=1e-14)
