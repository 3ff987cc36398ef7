"""Flat clusters from a dendrogram."""

from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_array

from eacc._core.sklearn_compat import Interval, validate_params
from eacc._core.structures.union_find import components
from eacc._core.types import DataLike, Floats, Indices


@validate_params(
    {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "height": [Interval(Real, 0, np.inf, closed="both"), None],
    },
    prefer_skip_nested_validation=True,
)
def cut(Z: DataLike, n_clusters: int | None = None, *, height: float | None = None) -> Indices:
    """Cut a dendrogram into flat clusters.

    It knows no constraints: a cut of `linkage`'s result breaks a hard one if it asks for more
    clusters than there are must-link groups, or for fewer than the cannot-links and sources left.
    Check with `violations`.

    Parameters
    ----------
    Z : array-like of shape (n_samples - 1, 4)
        A linkage matrix, from `linkage` or from SciPy.
    n_clusters : int, optional
        Make the first ``n_samples - n_clusters`` merges. This gives exactly that many clusters,
        also when heights tie.
    height : float, optional
        Or make all the merges strictly below this height. SciPy's ``fcluster`` also makes those
        at it; for that, pass ``np.nextafter(height, np.inf)``. Hard must-links merge at 0, so
        ``height=0`` makes no merge and parts them.

    Returns
    -------
    ndarray of shape (n_samples,)
        Clusters, numbered from 0 in order of first row.

    Examples
    --------
    >>> from eacc import cut, linkage
    >>> Z = linkage([[0], [1], [5], [7]])
    >>> cut(Z, 2).tolist(), cut(Z, height=2).tolist()
    ([0, 0, 1, 1], [0, 0, 1, 2])
    """
    if (n_clusters is None) == (height is None):
        raise ValueError("Give exactly one of n_clusters and height.")
    Z = check_linkage_matrix(Z)
    if n_clusters is not None:
        check_n_clusters(n_clusters, len(Z) + 1)
        return labels_after(Z, len(Z) + 1 - int(n_clusters))
    below = Z[:, 2] < height
    if (below[1:] > below[:-1]).any():
        raise ValueError(f"The heights in Z cross {height} more than once; cut it by n_clusters.")
    return labels_after(Z, int(below.sum()))


def labels_after(Z: Floats, n_merges: int) -> Indices:
    n_rows = len(Z) + 1
    parts = Z[:n_merges, :2].astype(np.intp).ravel()
    wholes = n_rows + np.arange(2 * n_merges) // 2
    return components(n_rows + n_merges, np.column_stack([parts, wholes]))[:n_rows].copy()


def check_n_clusters(n_clusters: int, n_rows: int) -> None:
    if n_clusters > n_rows:
        raise ValueError(f"n_clusters must be from 1 to n_samples={n_rows}; got {n_clusters}.")


def check_linkage_matrix(Z: DataLike) -> Floats:
    """Check the tree's structure. SciPy's own check loops over the merges in Python."""
    with np.errstate(over="ignore", invalid="ignore"):
        Z = check_array(Z, dtype=np.float64, input_name="Z")
    if Z.shape[1] != 4:
        raise ValueError(f"Z must be a linkage matrix, of shape (n_samples - 1, 4); got {Z.shape}.")
    formed = Z[:, :2].max(axis=1) < len(Z) + 1 + np.arange(len(Z))
    if not formed.all() or not np.array_equal(np.sort(Z[:, :2], axis=None), np.arange(2 * len(Z))):
        raise ValueError(
            "Z is not a linkage matrix: its first two columns must name each cluster once, "
            "after the merge that forms it."
        )
    return Z
