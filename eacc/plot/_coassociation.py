"""The co-association as a heat map."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from scipy import sparse
from scipy.cluster.hierarchy import leaves_list
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.spatial.distance import squareform
from sklearn.utils.validation import check_non_negative

from eacc._core.inputs.features import read_features
from eacc._core.memory import require_memory
from eacc._core.types import DataLike, Floats, Indices, LabelsLike
from eacc._hierarchy import linkage
from eacc._results import named_clusters
from eacc.plot._style import AS_TYPED, PALETTE, given_or_new, largest

_MOST_CELLS = 300  # along a side
_MOST_DENSE = 3000  # rows of a sparse matrix that are ordered as a dense one
_MOST_FRAMED = 20  # clusters


def coassociation(
    coassociation: DataLike, labels: LabelsLike = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the co-association, with its rows reordered so that similar ones are together.

    Beyond 300 rows, each cell covers several pairs and shows the largest of their values.

    Parameters
    ----------
    coassociation : array-like or sparse matrix of shape (n_samples, n_samples)
        The result of `EAC.coassociation`, or other symmetric similarities that are not negative.
    labels : array-like of shape (n_samples,), optional
        Clusters to sort the rows by, with noise last. The 20 largest are named, and framed in the
        colours that `clusters` gives them.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from eacc import plot
    >>> ax = plot.coassociation([[1, 0, 0.5], [0, 1, 0], [0.5, 0, 1]], [0, 1, 0])
    >>> ax.images[0].get_array().tolist()
    [[1.0, 0.5, 0.0], [0.5, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """
    matrix = _check_matrix(coassociation)
    n_rows = matrix.shape[0]
    clusters, names = (
        (np.full(n_rows, -1), []) if labels is None else named_clusters(labels, n_rows)
    )
    order = _similar_together(matrix)
    order = order[np.argsort(np.where(clusters < 0, n_rows, clusters)[order], kind="stable")]
    cells = _shrink(matrix, order)

    ax = given_or_new(ax)
    image = ax.imshow(cells, cmap="Greys", vmin=0, extent=(0, n_rows, n_rows, 0), origin="upper")
    ax.figure.colorbar(image, ax=ax, label="co-association")
    if labels is not None:
        sizes = np.bincount(clusters + 1)[1:]
        starts = np.cumsum(sizes) - sizes
        framed = largest(clusters, _MOST_FRAMED)
        for cluster in framed:
            corner, size = (starts[cluster], starts[cluster]), sizes[cluster]
            colour = PALETTE[cluster % len(PALETTE)]
            frame = Rectangle(corner, size, size, fill=False, color=colour, clip_on=False, zorder=3)
            ax.add_patch(frame)
        middles = (starts + sizes / 2)[framed]
        ax.set_yticks(middles, [str(names[cluster]) for cluster in framed], **AS_TYPED)
        ax.set_ylabel("cluster")
    ax.set_xlabel("rows, reordered")
    return ax


def _check_matrix(coassociation: DataLike) -> Floats | sparse.csr_array:
    name = "coassociation"
    matrix = read_features(coassociation, "eacc.plot", name=name, min_rows=2, accept_sparse=True)
    check_non_negative(matrix, name)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"coassociation must be a square matrix; got shape {matrix.shape}.")
    small = sparse.issparse(matrix) and matrix.shape[0] <= _MOST_DENSE
    return matrix.toarray() if small else matrix


def _similar_together(matrix: Floats | sparse.csr_array) -> Indices:
    needed = 20 * matrix.size  # for a sparse matrix, that counts the stored entries
    require_memory(needed, "Reordering the co-association", "Draw a sample of its rows.")
    if isinstance(matrix, np.ndarray):
        return leaves_list(linkage(matrix.max() - squareform(matrix, checks=False)))
    return reverse_cuthill_mckee(matrix, symmetric_mode=True)


def _shrink(matrix: Floats | sparse.csr_array, order: Indices) -> Floats:
    """The largest value in each cell of a grid over the reordered matrix."""
    n_rows = len(order)
    side = min(n_rows, _MOST_CELLS)
    cell_of_row = np.empty(n_rows, dtype=np.intp)
    cell_of_row[order] = np.arange(n_rows) * side // n_rows
    cells = np.zeros((side, side))
    starts = np.searchsorted(cell_of_row[order], np.arange(1, side))
    for line, rows in zip(cells, np.split(order, starts), strict=True):
        band = sparse.coo_array(matrix[rows])
        np.maximum.at(line, cell_of_row[band.col], band.data)
    return cells
