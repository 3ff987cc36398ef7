import numpy as np
import pytest
from scipy.spatial.distance import cdist

from eacc._neighbors.nearest import NearestRows


@pytest.mark.parametrize("n_features", [1, 5, 40])
@pytest.mark.parametrize("gap", [0, 1e9], ids=["one group", "far groups"])
def test_it_finds_the_first_nearest_row(n_features, gap):
    rng = np.random.default_rng(n_features)
    rows = rng.normal(size=(900, n_features)) + gap * rng.integers(3, size=(900, 1))
    X, new = rows[rng.integers(300, size=400)], rows[200:]
    np.testing.assert_array_equal(NearestRows(X).find(new, n_jobs=2), cdist(new, X).argmin(axis=1))
