"""The rows as the k-means kernels read them: distinct, in tree order, and cut into leaves."""

from dataclasses import dataclass

import numpy as np

from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Array, Floats, Indices
from eacc._ensemble.ensemble import invert
from eacc._ensemble.kmeans.lloyd import LEAF_SIZE
from eacc._ensemble.kmeans.splitting import tree_order

# In double precision the rows are scaled up by this power of two, so that beside an outlier
# 1e290 times further out than the rest, no square overflows or vanishes.
_HEADROOM = 490

# The least weight beside the heaviest. A centre's sums are updated as rows come and go, and a
# lighter row would be lost in the rounding that a heavy one leaves behind.
_LIGHTEST = 2.0**-30


@dataclass(frozen=True)
class Leaves:
    """What all the partitions share. Copies of the last row fill the last leaf."""

    tiles: Array  # (n_leaves, n_features, LEAF_SIZE), in the precision that distances need
    masses: Floats  # of each distinct row: its features times its weight, then its weight
    places: Array  # int32: where each of the user's rows is among the distinct ones
    weights: Floats | None  # of the distinct rows, unless they are just their counts
    expand: bool  # whether |x|² - 2 x·c + |c|² is precise enough for a squared distance


def distinct_rows(X: Floats) -> tuple[Floats, Indices]:
    """The distinct rows, centred and scaled, and which of them each row is."""
    rows = Dataset(to_unit_box(np.ascontiguousarray(X, dtype=np.float64), headroom=_HEADROOM))
    return rows.points, rows.point_of_row


def make_leaves(
    rows: Floats, numbers: Indices, max_k: int, oblique: bool, weights: Floats | None = None
) -> Leaves:
    """Lay out the result of `distinct_rows`, for partitions of up to ``max_k`` clusters."""
    n_rows, n_features = rows.shape
    order = tree_order(rows, oblique)
    rows = rows[np.pad(order, (0, -n_rows % LEAF_SIZE), mode="edge")]

    resolution = _resolution(rows[:n_rows], run=min(max(n_rows // max_k, 2), LEAF_SIZE))
    single = resolution > 2.0**-14
    if single:
        rows /= 2.0**_HEADROOM
    tiles = rows.reshape(-1, LEAF_SIZE, n_features).transpose(0, 2, 1)
    masses = np.empty((n_rows, n_features + 1))
    if weights is not None:
        weights = np.maximum(weights / weights.max(), _LIGHTEST)
    masses[:, -1] = np.bincount(numbers, weights)[order]
    np.multiply(rows[:n_rows], masses[:, -1:], out=masses[:, :-1])
    return Leaves(
        tiles=_aligned_copy(tiles, np.float32 if single else np.float64),
        masses=masses,
        places=invert(order)[numbers],
        weights=None if weights is None else masses[:, -1].copy(),
        expand=resolution > (2.0**-5 if single else 2.0**-20),
    )


def _resolution(rows: Floats, run: int) -> float:
    """The least ratio of a cluster's width to its distance from the origin.

    Runs of consecutive rows stand in for the clusters. A run counts as no nearer than 2⁻³⁰ of the
    whole range, since much smaller widths vanish when they are squared in single precision.
    """
    runs = rows[: len(rows) // run * run].reshape(-1, run, rows.shape[1])
    low, high = runs.min(axis=1), runs.max(axis=1)
    widths = np.linalg.norm(high - low, axis=1)
    distances = np.maximum(np.linalg.norm(high + low, axis=1) / 2, 2.0 ** (_HEADROOM - 30))
    return float(np.min(widths / distances, initial=1.0))


def _aligned_copy(array: Array, dtype: type) -> Array:
    """A C-ordered copy that starts on a cache line, so that no vector straddles two."""
    buffer: Array = np.empty(array.size + 16, dtype=dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    copy = buffer[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy
