"""Equations 1 and 4, as printed."""

import numpy as np


def naive_coassociation(partitions, abstain=False):
    """From an (n_samples, n_partitions) table in which negative labels cast no vote."""
    columns = [column for column in np.transpose(partitions) if column.max() >= 0]
    votes, voters = np.zeros((2, len(partitions), len(partitions)))
    for column in columns:
        both = np.outer(column >= 0, column >= 0)
        votes += (column[:, None] == column) & both
        voters += both if abstain else 1
    shares = votes / np.maximum(voters, 1)
    np.fill_diagonal(shares, 1)
    return shares


def naive_confidence(shares, labels, weights=None):
    weights = np.ones(len(labels)) if weights is None else weights

    def mean(row, rows):
        return np.average(shares[row, rows], weights=weights[rows]) if weights[rows].any() else 0

    result = []
    for row, label in enumerate(labels):
        own = mean(row, np.setdiff1d(np.flatnonzero(labels == label), row))
        rivals = [mean(row, labels == other) for other in set(labels) - {label}]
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
