"""Passes over a list of merges."""

import numpy as np
from scipy.cluster import hierarchy

from eacc._hierarchy import sum_up


def test_sum_up():
    rng = np.random.default_rng(0)
    Z, weights = hierarchy.linkage(rng.normal(size=(30, 2))), rng.random(30)
    expected = [weights[node.pre_order()].sum() for node in hierarchy.to_tree(Z, rd=True)[1]]
    for n_merges in 29, 10:
        sums = sum_up(Z[:n_merges, :2].astype(np.intp), np.pad(weights, (0, n_merges)))
        np.testing.assert_allclose(sums, expected[: 30 + n_merges])
