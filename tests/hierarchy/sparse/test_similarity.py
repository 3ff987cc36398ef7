"""Every merge on a sparse graph, replayed against the definitions."""

import numpy as np
import pytest
from linkage_cases import SEEDS, SETTINGS, draw, force_fall_backs, random_distances
from oracles.hierarchy import replay
from scipy import sparse
from scipy.spatial.distance import squareform

from eacc import linkage


@pytest.mark.parametrize("fall_back", [False, True])
@pytest.mark.parametrize(("method", "penalty"), SETTINGS[:-1])
def test_sparse_distances(monkeypatch, method, penalty, fall_back):
    if fall_back:
        force_fall_backs(monkeypatch)
    for seed in SEEDS:
        rng, n, constraints = draw(seed, method, penalty)
        square = squareform(random_distances(rng, n))
        stored = rng.random((n, n)) < rng.choice([0, 0.05, 0.2, 1])
        matrix = sparse.coo_array((square[stored], np.nonzero(stored)), shape=(n, n))
        missing = square.max() + rng.choice([0, 1])
        Z = linkage(matrix, method, "precomputed", penalty=penalty, missing=missing, **constraints)
        replay(Z, np.where(stored | stored.T, square, missing), method, penalty, constraints)
