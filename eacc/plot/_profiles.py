"""What sets each cluster apart, as bars."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils import Bunch

from eacc._core.arrays import as_list
from eacc._core.inputs.labels import factorize
from eacc.plot._style import AS_TYPED, PALETTE, given_or_new

_MOST_BARS = 100
_LINE_HEIGHT = 0.2  # inches
_FIELDS = "cluster", "feature", "value", "overall", "score"


def profiles(result: Bunch, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's telling features as bars, with its values beside those of all rows.

    Parameters
    ----------
    result : sklearn.utils.Bunch or data frame
        What `eacc.describe` returned, or some of its rows. The first 100 are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure that is tall enough.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from eacc import describe, plot
    >>> ax = plot.profiles(describe([[1], [2], [9]], ["low", "low", "high"], feature_names=["x"]))
    >>> [text.get_text() for text in ax.get_yticklabels()]
    ['low', 'x: 1.5 (all: 2)', 'high', 'x: 9 (all: 2)']
    """
    if not all(hasattr(result, name) for name in _FIELDS):
        raise TypeError(f"result must come from eacc.describe; got {type(result).__name__}.")
    labels, features, values, overall, scores = (as_list(result[name]) for name in _FIELDS)
    clusters, names = factorize([str(label) for label in labels[:_MOST_BARS]], "cluster")
    lines, is_new = [], ax is None
    ax = given_or_new(ax)
    for cluster, name in enumerate(names):
        rows = np.flatnonzero(clusters == cluster)
        lines.append((_short(name), "bold"))
        places = len(lines) + np.arange(len(rows))
        ax.barh(places, [scores[k] for k in rows], color=PALETTE[cluster % len(PALETTE)])
        for k in rows:
            text = f"{_short(features[k])}: {_short(values[k])} (all: {_short(overall[k])})"
            lines.append((text, "normal"))
    ax.set_yticks(range(len(lines)), [text for text, _ in lines], fontsize="small", **AS_TYPED)
    for tick, (_, weight) in zip(ax.get_yticklabels(), lines, strict=True):
        tick.set_fontweight(weight)
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, 1), ylim=(len(lines), -1), xlabel="difference from the other rows")
    if len(labels) > _MOST_BARS:
        ax.set_title(f"the first {_MOST_BARS} of {len(labels):,} features", fontsize="small")
    if is_new:
        ax.figure.set(figheight=1 + _LINE_HEIGHT * len(lines))
    return ax


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
    text = "missing" if value is None else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= 30 else text[:29] + "…"
