"""Drawing the points that a partition starts from."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint64_t

from eacc._core.signals cimport poll
from eacc._core.structures.mixing cimport mix


def draw_starts(
    uint64_t seed, Py_ssize_t k, const int32_t[::1] point_of_row, Py_ssize_t n_points, weights=None
):
    """Draw rows until ``k`` lie at distinct points, and return those points in rising order.

    With ``weights``, one for each point, the points are drawn in proportion to them instead.
    """
    cdef uint8_t[::1] drawn = np.zeros(n_points, dtype=np.uint8)
    cdef uint64_t counter = mix(seed), n_rows = point_of_row.shape[0]
    cdef Py_ssize_t point, count = 0, work = 0
    if not 1 <= k <= n_points:
        raise ValueError(f"Cannot draw {k} of {n_points} points.")
    if weights is not None:
        chances = np.maximum(weights / weights.max(), 1e-200)
        random = np.random.RandomState(seed)
        chosen = random.choice(n_points, k, replace=False, p=chances / chances.sum())
        return np.sort(chosen).astype(np.intp)  # on Windows it has 32 bits
    with nogil:
        while count < k:
            counter += 1
            point = point_of_row[(mix(counter) >> 32) * n_rows >> 32]
            count += not drawn[point]
            drawn[point] = True
            poll(&work, 1)
    return np.flatnonzero(drawn.base.view(bool))
