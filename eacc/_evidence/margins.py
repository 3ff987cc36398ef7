"""Confidence: how much more a row resembles its own cluster than the nearest other."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from eacc._core.inputs.labels import read_clusters
from eacc._core.types import DataLike, Floats, Indices, LabelsLike
from eacc._evidence.graph import Graph
from eacc._evidence.parts import find_parts
from eacc._evidence.rivals import own_less_rival


def confidence(coassociation: DataLike, labels: LabelsLike) -> Floats:
    """How firmly each row belongs to its cluster: Equation 4 of Duarte, Fred and Duarte (2012).

    It is the row's mean co-association with the rest of its cluster, less its highest mean with
    another cluster. A row alone in its cluster has own similarity 0, and with one cluster the
    rival is 0. The cost is linear in the stored entries.

    Parameters
    ----------
    coassociation : array-like or sparse matrix of shape (n_samples, n_samples)
        Similarities that are not negative. The diagonal is ignored.
    labels : array-like of shape (n_samples,)
        The clusters. Each noise row (-1) counts as a cluster of its own.

    Returns
    -------
    ndarray of shape (n_samples,)
        From -1 to 1 for a co-association. Low values mark the rows worth asking about.

    Examples
    --------
    >>> from eacc import confidence
    >>> confidence([[1, 0.75, 0], [0.75, 1, 0.5], [0, 0.5, 1]], [0, 0, 1]).tolist()
    [0.75, 0.25, -0.25]
    """
    matrix = check_array(
        coassociation,
        accept_sparse="csr",
        dtype=np.float64,
        order="C",
        ensure_non_negative=True,
        input_name="coassociation",
    )
    clusters = read_clusters(labels, "labels")
    n_rows = len(clusters)
    if matrix.shape != (n_rows, n_rows):
        raise ValueError(
            f"coassociation must have shape ({n_rows}, {n_rows}) to match the {n_rows} labels; "
            f"got {matrix.shape}."
        )
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix)
        matrix.check_format()
    noise = np.flatnonzero(clusters < 0)
    clusters[noise] = clusters.max() + 1 + np.arange(len(noise))
    return margins(Graph.of(matrix), np.arange(n_rows), clusters)


def margins(similarity: Graph, node_of_row: Indices, labels: Indices) -> Floats:
    """Equation 4 where several rows may share a node."""
    parts = find_parts(node_of_row, labels)
    return own_less_rival(similarity, parts)[parts.of_row]
