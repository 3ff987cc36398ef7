"""Bringing values to a size whose squares neither overflow nor vanish.

Scaling by a power of two is exact, so it changes no comparison between distances.
"""

import numpy as np

from eacc._core.types import Array

# Squares of float64 cannot overflow at this power of two, and vanish only for gaps 270 orders of
# magnitude smaller, so one wild value does not blur the other rows together.
HEADROOM = 400


def unit_exponent(values: Array | float) -> int:
    """The ``e`` for which the largest magnitude in ``values * 2**e`` is in [0.5, 1)."""
    return -int(np.frexp(max(np.max(values), -np.min(values)))[1])


def rescale(values: Array, like: Array | float, headroom: int = HEADROOM) -> Array:
    """Multiply in place by the power of two that takes ``like`` just inside ±2**headroom."""
    exponent = headroom + unit_exponent(like)
    values *= 2.0 ** (exponent // 2)  # in two steps, since the whole factor may overflow
    values *= 2.0 ** (exponent - exponent // 2)
    return values


def to_unit_box(X: Array, like: Array | None = None, headroom: int = 0) -> Array:
    """Shift and scale X, equally in all columns, so that ``like`` (or X) is inside ±2**headroom.

    Each column's median moves to 0, so that an outlier does not cost the rest their precision.
    """
    reference = X if like is None else like
    sample = reference[:: max(1, len(reference) // 1024)]
    centre = np.quantile(sample, 0.5, axis=0, method="lower") / 2  # halves cannot overflow
    centred = X / 2
    centred -= centre
    return rescale(centred, centred if like is None else like / 2 - centre, headroom)
