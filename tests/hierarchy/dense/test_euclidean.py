"""Condensed Euclidean distances."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from eacc._hierarchy.dense.euclidean import euclidean_distances


@pytest.mark.parametrize("shape", [(2, 1), (32, 3), (33, 2), (100, 17)])
def test_euclidean_distances(shape, instruction_set):
    X = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(euclidean_distances(X), pdist(X), rtol=1e-14)
