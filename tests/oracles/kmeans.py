"""Lloyd's k-means, as it is defined."""

from itertools import count

import numpy as np


def random_rows(seed, n_rows):
    """The stream of rows from which the kernels take their first centres: SplitMix64."""

    def mix(bits):
        bits = (bits + 1) * 0x9E3779B97F4A7C15 % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    return ((mix(counter) >> 32) * n_rows >> 32 for counter in count(mix(seed) + 1))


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
