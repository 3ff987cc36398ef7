"""The PAC curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils import Bunch

from eacc.plot._style import INK, PALETTE, given_or_new


def stability(result: Bunch, *, ax: Axes | None = None) -> Axes:
    """Draw the proportion of ambiguous pairs for each number of clusters, and ring the best.

    Parameters
    ----------
    result : sklearn.utils.Bunch
        What `eacc.stability` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> import eacc.plot
    >>> result = eacc.stability(KMeans(), load_iris().data, range(2, 6), n_resamples=10)
    >>> ax = eacc.plot.stability(result)
    """
    if not all(hasattr(result, name) for name in ("n_clusters", "pac", "best_n_clusters")):
        raise TypeError(f"result must come from eacc.stability; got {type(result).__name__}.")
    numbers, firsts = np.unique(result.n_clusters, return_index=True)
    pac, best = np.asarray(result.pac)[firsts], result.best_n_clusters
    ax = given_or_new(ax)
    ax.plot(numbers, pac, color=PALETTE[0], marker="o", clip_on=False)
    ring: dict[str, Any] = {
        "markersize": 14,
        "fillstyle": "none",
        "clip_on": False,
        "label": f"best: {best}",
    }
    ax.plot([best], pac[numbers == best], "o", color=INK, **ring)
    ax.set(xlabel="number of clusters", ylabel="proportion of ambiguous pairs (PAC)", ylim=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend()
    return ax
