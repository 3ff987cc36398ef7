"""The rows in the colours of their clusters, with the constraints on top."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from eacc._core.constraints.given import Constraints, check_constraints
from eacc._core.inputs.order import aligned, row_index
from eacc._core.scores import violations
from eacc._core.types import DataLike, Floats, Indices, LabelsLike, Mask, PairsLike
from eacc._results import named_clusters
from eacc.plot._projection import project, read_rows
from eacc.plot._style import (
    AS_TYPED,
    BROKEN,
    INK,
    MOST_VECTOR_POINTS,
    NOISE,
    PALETTE,
    largest,
    point_area,
    scatter_axes,
)

_MOST_MARKS = 100  # of each kind of constraint
_MOST_NAMED = 10  # clusters in the legend
_MOST_CAPTIONS = 200
_CAPTION_SIZE = 7  # points

_Legend = list[tuple[Line2D, str]]


def clusters(
    X: DataLike,
    labels: LabelsLike,
    *,
    must_link: PairsLike = None,
    cannot_link: PairsLike = None,
    partial_labels: LabelsLike = None,
    sources: LabelsLike = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in the colours of their clusters, with the constraints on top.

    Must-links are solid lines, cannot-links dashed ones and labelled rows rings. Those that
    `eacc.violations` reports are red, and so are crosses on rows that share a cluster and a source.
    Of each kind at most 100 are drawn, and the legend gives their full number. It names the ten
    largest clusters, each with its commonest class. If there are more, their labels are also
    written on them, where there is room.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        The rows. More than two features are projected on their first two principal components,
        or, if those hold less than half the variance, laid out so that neighbours stay together.
    labels : array-like of shape (n_samples,)
        The clusters. Noise (-1) is grey.
    must_link, cannot_link : pairs of row positions or sparse matrix, optional
        Rows that belong together, and rows that must stay apart.
    partial_labels : array-like of shape (n_samples,), optional
        Known classes, with -1 or None for the rest.
    sources : array-like of shape (n_samples,), optional
        Where each row comes from. A cluster may hold one row of each.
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
    features = read_rows(X)
    n_rows, index = features.shape[0], row_index(X)
    numbers, names = named_clusters(aligned(labels, index, "labels"), n_rows)
    known = aligned(partial_labels, index, "partial_labels"), aligned(sources, index, "sources")
    given = check_constraints(n_rows, must_link, cannot_link, *known)
    points, axis_names = project(features, X)
    # Only a figure of our own is sure to make room for a legend beside the axes.
    place: dict[str, Any] = {"loc": "best"}
    if ax is None:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    ax = scatter_axes(ax, axis_names)

    colours = np.where(numbers < 0, -1, numbers % len(PALETTE))
    for colour in np.unique(colours):
        ax.scatter(
            points[colours == colour, 0],
            points[colours == colour, 1],
            color=NOISE if colour < 0 else PALETTE[colour],
            s=point_area(n_rows),
            linewidths=0,
            rasterized=n_rows > MOST_VECTOR_POINTS,
        )
    if len(names) > _MOST_NAMED:
        _write_captions(ax, points, numbers, names)
    entries = _name_clusters(numbers, names, given)
    entries += _draw_constraints(ax, points, numbers, given)
    # The texts are set afterwards, since a legend drops those that start with an underscore.
    legend = ax.legend([key for key, _ in entries], [" "] * len(entries), fontsize="small", **place)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **AS_TYPED)
    return ax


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


def _write_captions(ax: Axes, points: Floats, numbers: Indices, names: list[Hashable]) -> None:
    """Write each cluster's name on its middle row, unless a larger cluster's name is in the way."""
    ax.autoscale_view()
    pixels = _CAPTION_SIZE * ax.figure.dpi / 72
    outline = [withStroke(linewidth=2, foreground="white")]
    style: dict[str, Any] = {"ha": "center", "va": "center", "path_effects": outline, **AS_TYPED}
    taken: list[Bbox] = []
    for cluster in np.argsort(-np.bincount(numbers + 1)[1:], kind="stable")[:_MOST_CAPTIONS]:
        own, text = points[numbers == cluster], str(names[cluster])
        x, y = middle = own[abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        half = pixels * np.array([0.35 * len(text), 0.6])  # an estimate, since nothing is drawn yet
        box = Bbox(ax.transData.transform(middle) + np.array([-half, half]))
        if not box.count_overlaps(taken):
            taken.append(box)
            ax.text(x, y, text, size=_CAPTION_SIZE, color=INK, in_layout=False, **style)


def _draw_constraints(ax: Axes, points: Floats, numbers: Indices, given: Constraints) -> _Legend:
    broken = violations(
        numbers,
        must_link=given.must_link,
        cannot_link=given.cannot_link,
        partial_labels=given.classes,
        sources=given.sources,
    )
    entries = []
    for kind, everything, wrong, shape in (
        ("must-link", given.must_link, broken.must_link, "solid"),
        ("cannot-link", given.cannot_link, broken.cannot_link, "dashed"),
        ("label", np.flatnonzero(given.classes >= 0), broken.rows, "o"),
        ("source", broken.sources, broken.sources, "x"),
    ):
        kept = everything[~_among(everything, wrong, len(points))]
        if len(kept):
            entries.append(_draw_marks(ax, points, kept, kind, shape, broken=False))
        if len(wrong):
            entries.append(_draw_marks(ax, points, wrong, f"broken {kind}", shape, broken=True))
    return entries


def _among(marks: Indices, others: Indices, n_rows: int) -> Mask:
    """Which of some rows, or of some pairs, are among the others."""
    if marks.ndim == 2:
        return np.isin(marks @ [n_rows, 1], others @ [n_rows, 1])
    return np.isin(marks, others)


def _draw_marks(
    ax: Axes, points: Floats, marks: Indices, name: str, shape: str, broken: bool
) -> tuple[Line2D, str]:
    """Mark rows or join pairs, with the marker or line ``shape``; return the legend's entry."""
    shown = points[marks[np.linspace(0, len(marks) - 1, min(len(marks), _MOST_MARKS), dtype=int)]]
    count = f"{len(marks):,}" if len(shown) == len(marks) else f"{len(shown)} of {len(marks):,}"
    colour, width, layer = (BROKEN, 1.5, 3) if broken else (INK, 0.7, 2)
    if marks.ndim == 1:
        style: dict[str, Any] = {"marker": shape, "fillstyle": "none", "linestyle": "none"}
        [key] = ax.plot(*shown.T, color=colour, markeredgewidth=width, zorder=layer, **style)
    else:
        style = {"color": colour, "linewidth": width, "linestyle": shape}
        faint = min(1, 4 / np.sqrt(len(shown)))
        ax.add_collection(LineCollection(list(shown), alpha=faint, zorder=layer, **style))
        key = Line2D([], [], **style)
    return key, f"{name} ({count})"
