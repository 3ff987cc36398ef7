"""Ties that the features decide."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from eacc import cut, linkage
from eacc._core.constraints.given import check_constraints
from eacc._ensemble import Ensemble
from eacc._evidence import accumulate
from eacc._hierarchy import Consensus, Positions, link_consensus, make_rules


@pytest.mark.parametrize("n_features", [1, 2, 20])
@pytest.mark.parametrize("n_groups", [3, 40, 700])
def test_closest_rows_over_many_leaves(n_groups, n_features, instruction_set):
    """With one partition as the only evidence, the ties are single link from its clusters."""
    rng = np.random.default_rng(n_groups)
    X = rng.random((700, n_features))
    table = np.argmin(squareform(pdist(X))[:n_groups], axis=0)
    pairs = rng.integers(len(X), size=(10, 2))
    cannot_link = pairs[table[pairs[:, 0]] != table[pairs[:, 1]]]
    rules = make_rules("single", 1, check_constraints(len(X), cannot_link=cannot_link))
    evidence = accumulate(Ensemble.of(table[None].astype(np.int32), np.arange(len(X))), 1)
    tree = link_consensus(Consensus(evidence, Positions(X)), rules)
    expected = linkage(
        X,
        "single",
        must_link=np.column_stack([np.arange(len(X)), table]),
        cannot_link=cannot_link,
    )
    for n_clusters in range(tree.fewest, n_groups, 1 + n_groups // 20):
        np.testing.assert_array_equal(
            cut(tree.linkage_matrix, n_clusters), cut(expected, n_clusters)
        )
