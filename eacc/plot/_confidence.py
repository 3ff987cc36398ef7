"""The rows, by how firmly they are clustered."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from eacc._core.inputs.features import read_vector
from eacc._core.inputs.order import aligned, row_index
from eacc._core.types import DataLike
from eacc.plot._projection import project, read_rows
from eacc.plot._style import MOST_VECTOR_POINTS, point_area, scatter_axes


def confidence(X: DataLike, confidence: DataLike, *, ax: Axes | None = None) -> Axes:
    """Draw firmly clustered rows large and red, and doubtful ones small and blue, on top.

    This is Figure 3 of Duarte, Fred and Duarte (2012). The scale runs from the 1st to the 99th
    percentile.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        The rows. More than two features are projected on their first two principal components,
        or, if those hold less than half the variance, laid out so that neighbours stay together.
    confidence : array-like of shape (n_samples,)
        A fitted model's ``confidence_``, or the result of `eacc.confidence`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from eacc import plot
    >>> ax = plot.confidence([[0, 0], [0, 1], [5, 5]], [0.9, 0.6, -0.1])
    """
    features = read_rows(X)
    n_rows = features.shape[0]
    if np.shape(confidence) != (n_rows,):
        raise ValueError(
            f"confidence must hold one number for each of the {n_rows} rows; "
            f"got shape {np.shape(confidence)}."
        )
    values = read_vector(aligned(confidence, row_index(X), "confidence"), "confidence")
    points, axis_names = project(features, X)
    ax = scatter_axes(ax, axis_names)
    low, high = np.quantile(values, [0.01, 0.99])  # or a few rows would take all the contrast
    falling = np.argsort(-values)
    dots = ax.scatter(
        points[falling, 0],
        points[falling, 1],
        c=values[falling],
        s=point_area(n_rows) * (0.5 + 2 * Normalize(low, high, clip=True)(values[falling])),
        vmin=low,
        vmax=high,
        cmap="coolwarm",
        linewidths=0,
        rasterized=n_rows > MOST_VECTOR_POINTS,
    )
    ax.figure.colorbar(dots, ax=ax, label="confidence", extend="both")
    return ax
