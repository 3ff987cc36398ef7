"""Groups that are smaller than a neighbourhood, so that only their distances show them."""

import numpy as np

from eacc._core.structures.union_find import components
from eacc._core.types import Features, Indices
from eacc._granularity import settings
from eacc._neighbors import NearestRows, Neighbors

_N_PROBES = 40  # points that tell whether to search from all the others


def far_groups(points: Features) -> Indices | None:
    """The group of each distinct point, if nearly all lie in small groups far from the rest."""
    n_points = points.shape[0]
    if n_points < 2 * settings.LEAST_PART:
        return None
    index = NearestRows(points)
    for queries in points[:: n_points // _N_PROBES + 1], points:
        neighbors = index.neighbors(queries, settings.LARGEST_GROUP + 1, None)
        sizes = _sizes_before_jump(neighbors)
        if np.mean(sizes > 0) < settings.NEARLY_ALL:
            return None
    # A point with no jump of its own, such as an outlier, joins its nearest neighbour.
    rows, ranks = np.nonzero(np.arange(neighbors.indices.shape[1]) < np.maximum(sizes, 2)[:, None])
    groups = components(n_points, np.column_stack([rows, neighbors.indices[rows, ranks]]))
    return (
        groups if np.mean(np.bincount(groups)[groups] <= 2 * sizes) >= settings.NEARLY_ALL else None
    )


def _sizes_before_jump(neighbors: Neighbors) -> Indices:
    """How many neighbours come before the largest rise in distance, or 0 if that is slight."""
    lengths = neighbors.lengths[:, settings.LEAST_PART - 1 :].astype(np.float64)
    rises = np.diff(np.log(lengths.clip(np.finfo(np.float32).tiny)), axis=1) / 2
    jumps = rises.max(axis=1) >= np.log(settings.JUMP)
    return (rises.argmax(axis=1) + settings.LEAST_PART) * jumps
