"""Flat clusters from a dendrogram."""

import numpy as np
import pytest
from scipy.cluster import hierarchy

from eacc import cut, linkage

X = np.random.default_rng(0).integers(1000, size=(70, 3)).astype(np.float64)


def test_cut_is_exact_under_ties_and_agrees_with_scipy():
    Z = linkage([[0], [1], [2], [3]], "single")
    assert [cut(Z, k).max() + 1 for k in range(1, 5)] == [1, 2, 3, 4]
    assert cut(Z, height=1).tolist() == [0, 1, 2, 3]
    Z = hierarchy.linkage(X, "ward")
    for k in 1, 5, 70:
        np.testing.assert_array_equal(cut(Z, k), hierarchy.cut_tree(Z, k).ravel())


@pytest.mark.parametrize(
    ("Z", "options", "message"),
    [
        ([[0, 1, 1, 2]], {}, "exactly one"),
        ([[0, 1, 1, 2]], {"n_clusters": 1, "height": 1}, "exactly one"),
        ([[0, 1, 1, 2]], {"n_clusters": 3}, "from 1 to n_samples=2"),
        ([[0, 1, 1, 2]], {"height": np.nan}, "height"),
        ([[0, 1, 1]], {"n_clusters": 1}, "shape"),
        ([[0, 7, 1, 2]], {"n_clusters": 1}, "not a linkage matrix"),
        ([[0, 3, 1, 2], [1, 2, 1, 3]], {"n_clusters": 1}, "not a linkage matrix"),
        ([[0, 1, 2, 2], [2, 3, 1, 3]], {"height": 1.5}, "more than once"),
    ],
)
def test_bad_cuts(Z, options, message):
    with pytest.raises(ValueError, match=message):
        cut(Z, **options)
