"""Centrality, against its definition."""

import numpy as np
import pytest
from scipy import sparse

from eacc._evidence.exemplars import centrality


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_centrality_is_nearness_to_the_weighted_mean(form):
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 1, (60, 30)) * (rng.random((60, 30)) < 0.2)
    X[-1] = 0
    labels, weights = np.arange(60) % 4, rng.random(60)
    means = np.array([np.average(X[c::4], axis=0, weights=weights[c::4]) for c in range(4)])
    expected = -np.square(X - means[labels]).sum(axis=1)
    np.testing.assert_allclose(centrality(form(X), labels, weights), expected)
