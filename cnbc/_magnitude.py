"""The scale at which distances are squared."""

import numpy as np

from eacc._core.types import Floats

# Squares cannot overflow at this power of two, and vanish only for gaps 270 orders of magnitude
# smaller, so one wild value does not blur the other rows together.
_EXPONENT = 400


def rescale(values: Floats, largest: float) -> Floats:
    """Multiply in place by the power of two that takes ``largest`` just under 2**400.

    That is exact, so it changes no comparison between distances.
    """
    exponent = _EXPONENT - int(np.frexp(largest)[1])
    values *= 2.0 ** (exponent // 2)  # in two steps, since the whole factor may overflow
    values *= 2.0 ** (exponent - exponent // 2)
    return values
