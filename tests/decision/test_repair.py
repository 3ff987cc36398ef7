"""The local search, against its definition."""

import numpy as np
import pytest
from scipy import sparse

from eacc._decision.repair import Repair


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
