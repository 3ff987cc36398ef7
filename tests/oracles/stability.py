"""Monti's consensus, as a dense matrix."""

import numpy as np


def naive_consensus(n_rows, clusterings):
    """From (rows, labels) for each sample. Pairs that no sample holds are NaN."""
    together, held = np.zeros((2, n_rows, n_rows))
    for rows, labels in clusterings:
        held[np.ix_(rows, rows)] += 1
        together[np.ix_(rows, rows)] += labels[:, None] == labels
    return together / np.where(held > 0, held, np.nan)


def naive_pac(consensus):
    values = consensus[np.triu_indices_from(consensus, 1)]
    values = values[~np.isnan(values)]
    return np.mean((values > 0.1) & (values < 0.9))
