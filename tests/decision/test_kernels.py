"""The parts of the search, against their definitions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.optimize import linear_sum_assignment

from eacc._decision.losses import Options
from eacc._decision.node_weights import node_weights
from eacc._decision.prices import find_prices
from eacc._decision.repair import Repair


def test_node_weights():
    rng = np.random.default_rng(0)
    Z, weights = linkage(rng.normal(size=(30, 2))), rng.random(30)
    expected = [weights[node.pre_order()].sum() for node in to_tree(Z, rd=True)[1]]
    np.testing.assert_allclose(node_weights(Z[:, :2].astype(np.intp), weights), expected)


@pytest.mark.parametrize("seed", range(5))
def test_prices_prove_the_least_loss(seed):
    losses = np.random.default_rng(seed).random((4, 200)) * [[1], [2], [4], [30]]
    losses = np.sort(losses, axis=0), losses.argsort(axis=0), losses
    prices, bound = find_prices(Options(losses[1], losses[0], 4), np.ones(200), 0, 50, 0.001)
    places = losses[2].repeat(50, axis=0)
    assert bound == pytest.approx(places[linear_sum_assignment(places)].sum(), rel=0.01)
    assert np.bincount((losses[2] + prices[:, None]).argmin(axis=0)).max() <= 53


@pytest.mark.parametrize("seed", range(20))
def test_repair_ends_feasible_with_no_cheaper_move_left(seed):
    rng = np.random.default_rng(seed)
    n, k = 30, 3
    blocks = [rng.integers(1, 4, size=(4, n)) * (rng.random((4, n)) < 0.4) for _ in range(k)]
    matrix, costs = sparse.block_diag(blocks).toarray().astype(float), rng.random(n * k)
    planted = matrix[:, rng.integers(k, size=n) * n + np.arange(n)].sum(axis=1)

    def feasible(chosen):
        return (abs(matrix[:, chosen].sum(axis=1) - planted) <= 2).all()

    chosen = np.arange(n)
    assert not feasible(chosen)
    assert Repair(sparse.csc_array(matrix), planted - 2, planted + 2, costs, chosen).run(10**7)
    assert feasible(chosen)
    assert (chosen % n == np.arange(n)).all()
    for column in np.flatnonzero(costs < costs[np.tile(chosen, k)]):
        assert not feasible(np.where(np.arange(n) == column % n, column, chosen))


def test_repair_gives_up_within_its_budget():
    matrix, chosen = sparse.csc_array(np.eye(2).repeat(3, axis=1)), np.arange(3)
    assert not Repair(matrix, np.zeros(2), np.ones(2), np.zeros(6), chosen).run(10_000)
