"""Every merge on a condensed matrix, replayed against the definitions."""

from functools import partial

import numpy as np
import pytest
from linkage_cases import SEEDS, SETTINGS, draw, random_distances
from oracles.hierarchy import replay
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from eacc import linkage
from eacc._hierarchy.dense import matrix


@pytest.mark.parametrize("budget", [2, 0.02], ids=["queue", "chains"])
@pytest.mark.parametrize(("method", "penalty"), SETTINGS)
def test_dense(monkeypatch, method, penalty, budget):
    monkeypatch.setattr(matrix, "agglomerate", partial(matrix.agglomerate, budget=budget))
    for seed in SEEDS:
        rng, n, constraints = draw(seed, method, penalty)
        square = squareform(random_distances(rng, n))
        y = square if seed % 3 else squareform(square)
        y.flags.writeable = False
        Z = linkage(y, method, "precomputed", penalty=penalty, **constraints)
        replay(Z, square, method, penalty, constraints)


@pytest.mark.parametrize("method", ["average", "single", "complete"])
def test_without_constraints_or_ties_it_is_scipy(method, instruction_set):
    X = np.random.default_rng(0).normal(size=(300, 4))
    expected = hierarchy.linkage(X, method)
    np.testing.assert_allclose(linkage(X, method), expected, rtol=1e-12)
    if method == "average":
        ignored = linkage(pdist(X), penalty=0, must_link=[(0, 1)], partial_labels=X[:, 0] > 0)
        np.testing.assert_allclose(ignored, expected, rtol=1e-12)
