"""What the plots share, so that a cluster has one colour and one name in all of them."""

from typing import Any

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes

from eacc._core.types import Indices

# Red is kept for what is broken, and grey for noise.
PALETTE = colormaps["tab20"]([0, 2, 4, 8, 18, 10, 12, 16, 1, 3, 5, 9, 19, 11, 13, 17])
BROKEN = "#d62728"
NOISE = "#b8b8b8"
INK = "#303030"

MOST_VECTOR_POINTS = 5000  # more are one bitmap in a PDF or SVG

# Text properties under which a user's "$x^$" is not read as mathematics.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def given_or_new(ax: Axes | None) -> Axes:
    """Call this after validating, so that bad input leaves no empty figure behind."""
    if ax is None:
        return pyplot.subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, or None; got {type(ax).__name__}.")
    return ax


def scatter_axes(ax: Axes | None, names: list[str]) -> Axes:
    ax = given_or_new(ax)
    ax.set_xlabel(names[0], **AS_TYPED)
    ax.set_ylabel(names[1], **AS_TYPED)
    return ax


def point_area(n_rows: int) -> float:
    return float(np.clip(400 / np.sqrt(n_rows), 1, 30))


def largest(clusters: Indices, count: int) -> Indices:
    """The ``count`` largest clusters, in their own order."""
    sizes = np.bincount(clusters + 1)[1:]
    return np.sort(np.argsort(-sizes, kind="stable")[:count])
