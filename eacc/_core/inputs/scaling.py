"""Bringing features to a size whose squares neither overflow nor vanish."""

import numpy as np

from eacc._core.types import Floats


def unit_exponent(X: Floats) -> int:
    """The ``e`` for which the largest magnitude in ``np.ldexp(X, e)`` is in [0.5, 1).

    Scaling by a power of two is exact, so it changes no comparison between distances.
    """
    return -int(np.frexp(max(X.max(), -X.min()))[1])


def to_unit_box(X: Floats, like: Floats | None = None) -> Floats:
    """Shift and scale X, equally in all columns, so that ``like`` (or X) is inside [-1, 1].

    Each column's median moves to 0, so that an outlier does not cost the rest their precision.
    """
    reference = X if like is None else like
    sample = reference[:: max(1, len(reference) // 1024)]
    centre = np.quantile(sample, 0.5, axis=0, method="lower") / 2  # halves cannot overflow
    centred = reference / 2 - centre
    exponent = unit_exponent(centred)
    if like is not None:
        centred = X / 2 - centre
    return np.ldexp(centred, exponent, out=centred)
