"""Lloyd's k-means, as it is defined."""

import numpy as np


def squared_distances(X, centres):
    return ((X[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)


def means(X, labels, centres):
    """The mean of each cluster. A centre with no rows stays where it is."""
    return np.array(
        [X[labels == c].mean(axis=0) if c in labels else centre for c, centre in enumerate(centres)]
    )


def lloyd(X, centres, max_passes=30):
    for _ in range(max_passes):
        labels = squared_distances(X, centres).argmin(axis=1)
        centres = means(X, labels, centres)
    return labels
