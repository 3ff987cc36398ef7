"""Rows that are typical of their clusters."""

import numpy as np
from scipy import sparse

from eacc._core.inputs.scaling import unit_exponent
from eacc._core.types import Array, Features, Floats, Indices

_BLOCK = 2**20  # values


def choose_exemplars(
    labels: Indices, typicality: Array, point_of_row: Indices, n: int
) -> list[Indices]:
    """For each cluster, its ``n`` most typical rows at distinct points, best first."""
    if not isinstance(n, int | np.integer) or isinstance(n, bool) or n < 1:
        raise ValueError(f"n must be a whole number of at least 1; got {n!r}.")
    rows = np.lexsort((-typicality, labels))
    _, firsts = np.unique(labels[rows] * len(rows) + point_of_row[rows], return_index=True)
    rows = rows[np.sort(firsts)]
    return [best[:n].copy() for best in np.split(rows, np.cumsum(np.bincount(labels[rows]))[:-1])]


def centrality(X: Features, labels: Indices, weights: Floats) -> Floats:
    """How near each row is to the mean of its cluster, as a negated squared distance."""
    fractions = weights / np.bincount(labels, weights)[labels]
    members = sparse.csr_array((fractions.astype(X.dtype), (labels, np.arange(len(labels)))))
    means, scale = members @ X, 2.0 ** min(unit_exponent(X), 100)
    if sparse.issparse(X):  # a mean has far more entries than a row, so only a row's own are read
        entries, means = sparse.coo_array(scale * X, dtype=float), (scale * means).astype(float)
        means.sort_indices()
        theirs = means[labels[entries.row], entries.col] if X.nnz else 0
        gains = np.bincount(entries.row, entries.data * (2 * theirs - entries.data), len(labels))
        return gains - means.power(2).sum(axis=1)[labels]
    step = max(_BLOCK // X.shape[1], 64)
    blocks = (slice(start, start + step) for start in range(0, len(labels), step))
    offsets = (scale * X[rows] - scale * means[labels[rows]] for rows in blocks)
    return -np.concatenate([(offset * offset).sum(axis=1) for offset in offsets])
