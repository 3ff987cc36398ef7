"""The prices, against the assignment problem that they solve."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from eacc._decision.losses import Options
from eacc._decision.prices import find_prices


@pytest.mark.parametrize("seed", range(5))
def test_prices_prove_the_least_loss(seed):
    losses = np.random.default_rng(seed).random((4, 200)) * [[1], [2], [4], [30]]
    losses = np.sort(losses, axis=0), losses.argsort(axis=0), losses
    prices, bound = find_prices(Options(losses[1], losses[0], 4), np.ones(200), 0, 50, 0.001)
    places = losses[2].repeat(50, axis=0)
    assert bound == pytest.approx(places[linear_sum_assignment(places)].sum(), rel=0.01)
    assert np.bincount((losses[2] + prices[:, None]).argmin(axis=0)).max() <= 53
