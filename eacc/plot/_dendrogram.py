"""The top of a dendrogram."""

from numbers import Integral

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from sklearn.utils import check_scalar

from eacc._core.inputs.labels import factorize, first_rows
from eacc._core.structures.union_find import components
from eacc._core.types import DataLike, Indices, LabelsLike
from eacc._hierarchy.cutting import check_linkage_matrix
from eacc._results import named_clusters
from eacc.plot._style import AS_TYPED, INK, PALETTE, given_or_new

_MOST_TICKS = 200


def dendrogram(
    Z: DataLike,
    labels: LabelsLike = None,
    *,
    row_names: LabelsLike = None,
    max_leaves: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw the last merges of a hierarchy.

    A leaf that stands for several rows shows their number in brackets.

    Parameters
    ----------
    Z : array-like of shape (n_samples - 1, 4)
        A fitted model's ``linkage_matrix_``, or the result of `eacc.linkage`.
    labels : array-like of shape (n_samples,), optional
        Clusters. A branch that lies within one has the colour that `clusters` gives it.
    row_names : array-like of shape (n_samples,), optional
        What to call a leaf of one row. By default, its position.
    max_leaves : int, default=30
        Draw no more leaves than this. More than 200 go unnamed.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from eacc import linkage, plot
    >>> Z = linkage([[0], [1], [5]])
    >>> ax = plot.dendrogram(Z, row_names=["a", "b", "c"], max_leaves=2)
    >>> [text.get_text() for text in ax.get_xticklabels()]
    ['c', '(2)']
    """
    Z = check_linkage_matrix(Z)
    n_rows = len(Z) + 1
    check_scalar(max_leaves, "max_leaves", Integral, min_val=2)
    clusters = np.full(n_rows, -1) if labels is None else named_clusters(labels, n_rows)[0]
    codes, names = factorize(np.arange(n_rows) if row_names is None else row_names, "row_names")
    if len(codes) != n_rows:
        raise ValueError(f"row_names has {len(codes)} entries, but there are {n_rows} rows.")
    ax = given_or_new(ax)

    children = Z[:, :2].astype(np.intp)
    n_hidden = max(n_rows - int(max_leaves), 0)
    leaves = _leaves(children, n_hidden)
    sizes, leaf_clusters = _summarise(children[:n_hidden], leaves, clusters)
    lowest, highest = Z[n_hidden:, 2].min(), Z[n_hidden:, 2].max()
    floor = max(lowest - (highest - lowest) / 5, 0) if n_hidden and lowest < highest else 0

    # Each node's position, the height at which its stem starts, and the cluster that holds it.
    nodes = {leaf: (float(x), floor, leaf_clusters[x]) for x, leaf in enumerate(leaves)}
    lines, colours = [], []
    for merge in range(n_hidden, n_rows - 1):
        left, right = (nodes.pop(child) for child in children[merge])
        middle, top = (left[0] + right[0]) / 2, Z[merge, 2]
        for x, bottom, cluster in left, right:
            lines.append([(x, bottom), (x, top), (middle, top)])
            colours.append(INK if cluster < 0 else PALETTE[cluster % len(PALETTE)])
        nodes[n_rows + merge] = middle, top, left[2] if left[2] == right[2] else -1
    ax.add_collection(LineCollection(lines, colors=colours))
    ax.autoscale_view()
    ax.set_ylabel("distance")
    ax.ticklabel_format(axis="y", useOffset=False)

    ticks = [
        str(names[codes[leaf]]) if size == 1 else f"({size:,})"
        for leaf, size in zip(leaves, sizes, strict=True)
        if len(leaves) <= _MOST_TICKS
    ]
    ax.set_xticks(range(len(ticks)), ticks, rotation=90, fontsize="x-small", **AS_TYPED)
    return ax


def _leaves(children: Indices, n_hidden: int) -> list[int]:
    """From left to right, the clusters that the first ``n_hidden`` merges leave."""
    n_rows = len(children) + 1
    leaves, stack = [], [2 * n_rows - 2]
    while stack:
        node = stack.pop()
        if node < n_rows + n_hidden:
            leaves.append(node)
        else:
            stack.extend(children[node - n_rows, ::-1])
    return leaves


def _summarise(hidden: Indices, leaves: list[int], clusters: Indices) -> tuple[Indices, Indices]:
    """The number of rows under each leaf, and the cluster that holds them all, or -1."""
    n_rows = len(clusters)
    parents = n_rows + np.arange(hidden.size) // 2
    branch = components(n_rows + len(hidden), np.column_stack([hidden.ravel(), parents]))
    of_row = branch[:n_rows]
    holder = clusters[first_rows(of_row)]
    holder[of_row[clusters != holder[of_row]]] = -1
    return np.bincount(of_row)[branch[leaves]], holder[branch[leaves]]
