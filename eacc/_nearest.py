"""The nearest training row, which gives a new row its label."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from eacc._core.scaling import to_unit_box
from eacc._core.threads import map_blocks
from eacc._core.types import Floats, Indices

# From this far outside the unit box all training rows are equally near, to rounding.
_FAR = 1e100


def nearest_rows(X_train: Floats, X_new: Floats, n_jobs: int | None) -> Indices:
    """The position in ``X_train`` of the nearest row to each new one; the first of equal rows."""
    # A k-d tree cannot prune among identical rows.
    distinct, rows = np.unique(X_train, axis=0, return_index=True)
    index = NearestNeighbors(n_neighbors=1).fit(to_unit_box(distinct))
    with np.errstate(over="ignore"):
        queries = to_unit_box(X_new, like=distinct).clip(-_FAR, _FAR)

    def search(start: int, stop: int) -> Indices:
        return index.kneighbors(queries[start:stop], return_distance=False)[:, 0]

    block_size = max(256, 2**31 // distinct.size)
    return rows[np.concatenate(map_blocks(search, len(queries), block_size, n_jobs))]
