"""Confidence: how much more a row resembles its own cluster than the nearest other."""

from functools import partial

import numpy as np
from sklearn.utils.validation import check_non_negative

from eacc._core.inputs.features import read_features
from eacc._core.inputs.labels import read_clusters
from eacc._core.inputs.order import aligned, row_index
from eacc._core.parallel import map_blocks
from eacc._core.types import DataLike, Floats, Indices, LabelsLike
from eacc._evidence.graph import Graph
from eacc._evidence.parts import find_parts
from eacc._evidence.rivals import own_and_rival

_NODES_PER_BLOCK = 2048
_ROUNDING = 1e-12  # a row that has all but this much of its cluster's weight is alone in it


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
    matrix = read_features(coassociation, "confidence", name="coassociation", accept_sparse=True)
    check_non_negative(matrix, "coassociation")
    clusters = read_clusters(aligned(labels, row_index(coassociation), "labels"), "labels")
    n_rows = len(clusters)
    if matrix.shape != (n_rows, n_rows):
        raise ValueError(
            f"coassociation must have shape ({n_rows}, {n_rows}) to match the {n_rows} labels; "
            f"got {matrix.shape}."
        )
    noise = np.flatnonzero(clusters < 0)
    clusters[noise] = clusters.max() + 1 + np.arange(len(noise))
    return margins(Graph.of(matrix), np.arange(n_rows), clusters)


def margins(
    similarity: Graph,
    node_of_row: Indices,
    labels: Indices,
    weights: Floats | None = None,
    n_jobs: int | None = 1,
) -> Floats:
    """Equation 4 where several rows may share a node, with weighted means."""
    parts = find_parts(node_of_row, labels, weights)
    cluster_sizes = np.bincount(parts.clusters, parts.sizes).astype(np.float64)
    work = partial(own_and_rival, similarity, parts, cluster_sizes)
    total, itself, rival = np.hstack(map_blocks(work, similarity.size, _NODES_PER_BLOCK, n_jobs))
    sizes, weight = cluster_sizes[labels], 1 if weights is None else weights
    others = sizes - weight
    others[others <= _ROUNDING * sizes] = np.inf
    return (total[parts.of_row] - weight * itself[parts.of_row]) / others - rival[parts.of_row]
