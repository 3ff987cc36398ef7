"""The cheapest options, against a full sort."""

import numpy as np
import pytest

from eacc._decision.losses import _least


@pytest.mark.parametrize("seed", range(20))
def test_the_least_columns_are_those_of_a_stable_sort_under_ties(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(4, size=rng.integers(1, 12, size=2)).astype(float)
    count = rng.integers(1, table.shape[1] + 1)
    expected = np.argsort(table, axis=1, kind="stable")[:, :count]
    np.testing.assert_array_equal(_least(table, count), expected)
