"""Equations 1 and 4, as printed."""

import numpy as np


def naive_coassociation(partitions):
    """From an (n_samples, n_partitions) table in which negative labels cast no vote."""
    partitions = np.asarray(partitions)
    votes = sum((column[:, None] == column) & (column >= 0) for column in partitions.T)
    shares = votes / partitions.shape[1]
    np.fill_diagonal(shares, 1)
    return shares


def naive_confidence(shares, labels):
    result = []
    for row, label in enumerate(labels):
        mates = np.setdiff1d(np.flatnonzero(labels == label), row)
        own = shares[row, mates].mean() if len(mates) else 0
        rivals = [shares[row, labels == other].mean() for other in set(labels) - {label}]
        result.append(own - max(rivals, default=0))
    return np.array(result)


def random_partitions(rng, n_rows, n_partitions, n_clusters, missing=0.0, repeats=0.0):
    """Random cuts of rows on a line, so that the co-association is banded and has ties."""
    position = rng.random(n_rows)
    copied = rng.random(n_rows) < repeats
    cuts = np.sort(rng.random((n_partitions, n_clusters - 1)))
    table = np.column_stack([np.searchsorted(edges, position) for edges in cuts])
    table[rng.random(table.shape) < missing] = -1
    table[copied] = table[rng.integers(min(3, n_rows), size=copied.sum())]
    return table
