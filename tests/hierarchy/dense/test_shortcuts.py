"""Shortest paths through must-link groups."""

import numpy as np
import pytest
from linkage_cases import random_distances
from scipy.spatial.distance import squareform

from eacc._hierarchy.dense.shortcuts import propagate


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
