"""A rough position for each row, for where the features must decide between clusters.

Finding the closest two of all the rows would take quadratic time in many dimensions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eacc._core.inputs.scaling import unit_exponent
from eacc._core.types import Features, Floats, Indices
from eacc._ensemble.graph.partitions import GraphPartitioner

_N_POSITIONS = 2048
_MOST_COLUMNS = 128
_TREE_COLUMNS = 8  # so few that a tree finds the closest positions, however many there are
_BLOCK = 128  # rows that are widened to float64 at a time


class Sketch(NamedTuple):
    """Row ``i`` is at ``positions[of_row[i]]``. None stands for the rows themselves, in order."""

    positions: Features | None = None
    of_row: Indices | None = None


def sketch_rows(
    partitioner: GraphPartitioner, fetch: Callable[[Indices], Features], most: int | None
) -> Sketch:
    """Each row is at the start of its cluster in one partition. ``fetch`` reads rows' points."""
    labels, starts = partitioner.grow(0, min(most or _N_POSITIONS, _N_POSITIONS))
    row_of_point = np.empty(partitioner.n_points, dtype=np.intp)
    row_of_point[partitioner.places] = np.arange(len(partitioner.places))
    n_columns = int(_MOST_COLUMNS * min(2 * _N_POSITIONS / len(starts), 1) ** 2)
    positions = _fold(fetch(row_of_point[starts]), max(n_columns, _TREE_COLUMNS))
    return Sketch(positions, labels[partitioner.places].astype(np.intp))


def _fold(X: Features, n_columns: int) -> Floats:
    """Add the columns up in groups, with random signs, which about keeps the distances."""
    width = X.shape[1]
    if width <= n_columns:
        return _dense(X)
    random = np.random.RandomState(0)
    signs = np.ldexp(random.choice([-1.0, 1.0], width), min(unit_exponent(X), 0))
    groups = random.permutation(width) % n_columns
    folding = sparse.csr_array((signs, groups, np.arange(width + 1)), shape=(width, n_columns))
    starts = range(0, X.shape[0], _BLOCK)
    return np.vstack([_dense(X[start : start + _BLOCK] @ folding) for start in starts])


def _dense(X: Features) -> Floats:
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)
