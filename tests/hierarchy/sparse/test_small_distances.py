"""Average link under a huge ``missing``."""

import numpy as np
import pytest
from linkage_cases import draw
from oracles.hierarchy import replay
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from eacc import linkage


@pytest.mark.parametrize("penalty", [0.25, None, np.inf])
@pytest.mark.parametrize("missing", [1e17, 1e300])
def test_a_huge_missing_costs_no_digits(missing, penalty):
    Z = linkage(
        sparse.coo_array(([0.1, 0.3], ([0, 2], [1, 3])), shape=(4, 4)),
        metric="precomputed",
        missing=missing,
        penalty=penalty,
    )
    np.testing.assert_allclose(Z[:, 2], [0.1, 0.3, missing], rtol=1e-13)
    for seed in range(2, 12):
        rng, n, constraints = draw(seed, "average", penalty)
        square = squareform(pdist(rng.random((n, 2))))
        stored = square < 0.5
        if penalty is None:  # where a must-link cancels an absent pair, floats have no answer
            constraints = {"cannot_link": constraints["cannot_link"]}
        matrix = sparse.coo_array((square[stored], np.nonzero(stored)), shape=(n, n))
        Z = linkage(matrix, metric="precomputed", penalty=penalty, missing=missing, **constraints)
        used = penalty or (square.max() if stored.all() else missing)
        replay(Z, np.where(stored, square, missing), "average", used, constraints)
