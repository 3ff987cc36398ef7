"""Each partition's seed and number of clusters, drawn before any work starts."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from eacc._core.types import Indices, Seed


def default_k_range(n_samples: int, n_distinct: int) -> tuple[int, int]:
    """The rule of Duarte, Fred and Duarte, lowered to a third of the distinct rows."""
    n = n_samples
    low = math.ceil(min(n / 10, max(n / 25, math.sqrt(n))))
    high = math.ceil(min(low + max(n / 25, 2 * math.sqrt(n)), n / 5))
    return max(2, min(low, n_distinct // 3)), max(2, min(high, n_distinct // 3))


def check_k_range(k_range: Any, n_samples: int) -> tuple[int, int]:
    """Validate the user's inclusive ``(low, high)``."""
    ends = k_range.tolist() if isinstance(k_range, np.ndarray) else k_range
    if (
        not isinstance(ends, Sequence)
        or isinstance(ends, range | bytes)  # range(2, 4) would read as (2, 3), and no other would
        or len(ends) != 2
        or not all(isinstance(end, Integral) and not isinstance(end, bool) for end in ends)
    ):
        raise ValueError(f"k_range must be None or two integers (low, high); got {k_range!r}.")
    low, high = map(int, ends)
    if not 1 <= low <= high <= n_samples:
        raise ValueError(
            f"k_range must have 1 <= low <= high <= n_samples={n_samples}; got ({low}, {high})."
        )
    return low, high


def draw_partitions(
    n_partitions: int, k_range: tuple[int, int], random_state: Seed
) -> tuple[Indices, Indices]:
    """A seed for each partition, and a number of clusters that is uniform in ``k_range``."""
    low, high = k_range
    draws = check_random_state(random_state).randint(
        [0, low], [2**31 - 1, high + 1], size=(n_partitions, 2), dtype=np.int64
    )
    seeds, ks = draws.T.astype(np.intp, order="C")
    return seeds, ks
