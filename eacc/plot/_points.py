"""Plots with one point for each row."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from eacc._core.arrays import masked_as_nan
from eacc._core.constraints.given import Constraints, check_constraints
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.scores import violations
from eacc._core.types import DataLike, Floats, Indices, LabelsLike, Mask, PairsLike
from eacc.plot._style import (
    AS_TYPED,
    BROKEN,
    INK,
    NOISE,
    PALETTE,
    given_or_new,
    largest,
    named_clusters,
)

_MOST_MARKS = 100  # of each kind of constraint
_MOST_NAMED = 10  # clusters in the legend
_MOST_VECTOR_POINTS = 5000  # more are one bitmap in a PDF or SVG

_Legend = list[tuple[Line2D, str]]


def clusters(
    X: DataLike,
    labels: LabelsLike,
    *,
    must_link: PairsLike = None,
    cannot_link: PairsLike = None,
    partial_labels: LabelsLike = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in the colours of their clusters, with the constraints on top.

    Must-links are solid lines, cannot-links dashed ones and labelled rows rings. Those that
    `eacc.violations` reports are red. Of each kind at most 100 are drawn, and the legend gives
    their full number. It names the ten largest clusters, each with its commonest class.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows, or any embedding of them. More than two features are projected on their first
        two principal components.
    labels : array-like of shape (n_samples,)
        The clusters. Noise (-1) is grey.
    must_link, cannot_link : pairs of row positions or sparse matrix, optional
        Rows that belong together, and rows that must stay apart.
    partial_labels : array-like of shape (n_samples,), optional
        Known classes, with -1 or None for the rest.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from eacc import plot
    >>> ax = plot.clusters([[0, 0], [0, 1], [5, 5]], [0, 0, 1], must_link=[(1, 2)])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['0', '1', 'broken must-link (1)']
    """
    points, axis_names = _project(X)
    numbers, names = named_clusters(labels, len(points))
    given = check_constraints(len(points), must_link, cannot_link, partial_labels)
    # Only a figure of our own is sure to make room for a legend beside the axes.
    place: dict[str, Any] = {"loc": "best"}
    if ax is None:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    ax = _scatter_axes(ax, axis_names)

    colours = np.where(numbers < 0, -1, numbers % len(PALETTE))
    for colour in np.unique(colours):
        ax.scatter(
            points[colours == colour, 0],
            points[colours == colour, 1],
            color=NOISE if colour < 0 else PALETTE[colour],
            s=_point_area(len(points)),
            linewidths=0,
            rasterized=len(points) > _MOST_VECTOR_POINTS,
        )
    entries = _name_clusters(numbers, names, given) + _draw_constraints(ax, points, numbers, given)
    # The texts are set afterwards, since a legend drops those that start with an underscore.
    legend = ax.legend([key for key, _ in entries], [" "] * len(entries), fontsize="small", **place)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **AS_TYPED)
    return ax


def confidence(X: DataLike, confidence: DataLike, *, ax: Axes | None = None) -> Axes:
    """Draw firmly clustered rows large and red, and doubtful ones small and blue, on top.

    This is Figure 3 of Duarte, Fred and Duarte (2012). The scale runs from the 1st to the 99th
    percentile.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows, or any embedding of them. More than two features are projected on their first
        two principal components.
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
    points, axis_names = _project(X)
    if np.shape(confidence) != (len(points),):
        raise ValueError(
            f"confidence must hold one number for each of the {len(points)} rows; "
            f"got shape {np.shape(confidence)}."
        )
    values = check_array(
        masked_as_nan(confidence), dtype=np.float64, ensure_2d=False, input_name="confidence"
    )
    ax = _scatter_axes(ax, axis_names)
    low, high = np.quantile(values, [0.01, 0.99])  # or a few rows would take all the contrast
    falling = np.argsort(-values)
    dots = ax.scatter(
        points[falling, 0],
        points[falling, 1],
        c=values[falling],
        s=_point_area(len(points)) * (0.5 + 2 * Normalize(low, high, clip=True)(values[falling])),
        vmin=low,
        vmax=high,
        cmap="coolwarm",
        linewidths=0,
        rasterized=len(points) > _MOST_VECTOR_POINTS,
    )
    ax.figure.colorbar(dots, ax=ax, label="confidence", extend="both")
    return ax


def _project(X: DataLike) -> tuple[Floats, list[str]]:
    """Two coordinates for each row, and their names."""
    rows = check_array(masked_as_nan(X), dtype=np.float64, input_name="X")
    n_rows, n_features = rows.shape
    names = [str(name) for name in getattr(X, "columns", ["feature 0", "feature 1"])]
    if n_features == 1:
        return np.column_stack([rows, np.arange(n_rows)]), [names[0], "row"]
    if n_features == 2:
        return rows, names
    scaled = to_unit_box(rows)
    scaled -= scaled.mean(axis=0)
    directions = randomized_svd(scaled, 2, random_state=0)[2]
    points = np.zeros((n_rows, 2))  # a single row has only one direction
    points[:, : len(directions)] = (rows - rows.mean(axis=0)) @ directions.T
    return points, ["principal component 1", "principal component 2"]


def _scatter_axes(ax: Axes | None, names: list[str]) -> Axes:
    ax = given_or_new(ax)
    ax.set_xlabel(names[0], **AS_TYPED)
    ax.set_ylabel(names[1], **AS_TYPED)
    return ax


def _point_area(n_rows: int) -> float:
    return float(np.clip(400 / np.sqrt(n_rows), 1, 30))


def _name_clusters(numbers: Indices, names: list[Hashable], given: Constraints) -> _Legend:
    def dot(colour: Any) -> Line2D:
        return Line2D([], [], color=colour, marker="o", linestyle="none")

    classes = given.cluster_classes(numbers)
    entries = [
        (
            dot(PALETTE[cluster % len(PALETTE)]),
            f"{names[cluster]}" + ("" if classes[cluster] is None else f": {classes[cluster]}"),
        )
        for cluster in largest(numbers, _MOST_NAMED)
    ]
    if len(names) > _MOST_NAMED:
        entries.append((dot("none"), f"and {len(names) - _MOST_NAMED:,} more"))
    if numbers.min() < 0:
        entries.append((dot(NOISE), "noise"))
    return entries


def _draw_constraints(ax: Axes, points: Floats, numbers: Indices, given: Constraints) -> _Legend:
    broken = violations(
        numbers,
        must_link=given.must_link,
        cannot_link=given.cannot_link,
        partial_labels=given.classes,
    )
    entries = []
    for kind, everything, wrong, dashes in (
        ("must-link", given.must_link, broken.must_link, "solid"),
        ("cannot-link", given.cannot_link, broken.cannot_link, "dashed"),
        ("label", np.flatnonzero(given.classes >= 0), broken.rows, None),
    ):
        kept = everything[~_among(everything, wrong, len(points))]
        if len(kept):
            entries.append(_draw_marks(ax, points, kept, kind, dashes, broken=False))
        if len(wrong):
            entries.append(_draw_marks(ax, points, wrong, f"broken {kind}", dashes, broken=True))
    return entries


def _among(marks: Indices, others: Indices, n_rows: int) -> Mask:
    """Which of some rows, or of some pairs, are among the others."""
    if marks.ndim == 2:
        return np.isin(marks @ [n_rows, 1], others @ [n_rows, 1])
    return np.isin(marks, others)


def _draw_marks(
    ax: Axes, points: Floats, marks: Indices, name: str, dashes: Any, broken: bool
) -> tuple[Line2D, str]:
    """Ring rows or join pairs; return their entry in the legend."""
    shown = points[marks[np.linspace(0, len(marks) - 1, min(len(marks), _MOST_MARKS), dtype=int)]]
    count = f"{len(marks):,}" if len(shown) == len(marks) else f"{len(shown)} of {len(marks):,}"
    colour, width, layer = (BROKEN, 1.5, 3) if broken else (INK, 0.7, 2)
    if marks.ndim == 1:
        style: dict[str, Any] = {"marker": "o", "fillstyle": "none", "linestyle": "none"}
        [key] = ax.plot(*shown.T, color=colour, markeredgewidth=width, zorder=layer, **style)
    else:
        style = {"color": colour, "linewidth": width, "linestyle": dashes}
        faint = min(1, 4 / np.sqrt(len(shown)))
        ax.add_collection(LineCollection(list(shown), alpha=faint, zorder=layer, **style))
        key = Line2D([], [], **style)
    return key, f"{name} ({count})"
