"""Scaling by powers of two."""

import numpy as np
import pytest

from eacc._core.inputs.scaling import rescale, to_unit_box


@pytest.mark.parametrize("scale", [2.0**-1060, 1, 2.0**1020])
def test_scaling_is_exact(scale):
    X = np.array([[-3.0], [1.0], [2.0]])
    assert rescale(X * scale, X * scale, headroom=2).tolist() == X.tolist()
    assert to_unit_box(X * scale, headroom=3).tolist() == (X - 1).tolist()
    assert to_unit_box(X[2:] * scale, like=X * scale).tolist() == [[1 / 8]]
