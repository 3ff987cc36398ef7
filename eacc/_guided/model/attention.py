"""Users often answer much about the class that they care about, and little about the others.

The counts of such answers say nothing of the sizes of the classes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, rel_entr

from eacc._core.types import Array, Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table


class Attention(NamedTuple):
    density: float  # of the answers, as the median one sees it
    shares: Floats  # 1, or less for a class that was largely passed over


def measure_attention(
    points: Indices, counts: Array, votes: Table, weights: Table, enough: float
) -> Attention:
    """Answers about the ``points`` put ``counts[c]`` of them in column ``c`` of the ``votes``.

    A class was passed over if its answers lie less than ``enough`` times as densely as usual. Or it
    is rare, and the votes are wrong about its size. But answers about random rows would then still
    be spread evenly over the clusters, by a G-test.
    """
    clusters, width = votes.argmax(axis=1), votes.shape[1]
    known = np.flatnonzero(counts >= 0.5)
    due = np.bincount(clusters, weights, width)[known] + 1e-6
    found = np.bincount(clusters[points], minlength=width)[known]
    surprise = 2 * rel_entr(found, found.sum() * due / due.sum()).sum()

    sizes = np.maximum((weights @ votes)[: len(counts)], counts) + 1e-6
    densities = (counts - 1).clip(0) / sizes
    order = np.argsort(densities)
    density = float(densities[order[np.searchsorted(counts[order].cumsum(), counts.sum() / 2)]])
    if not (density > 0 and len(known) > 1 and chdtrc(len(known) - 1, surprise) < settings.MISFIT):
        return Attention(density, np.ones(len(counts)))
    most = (counts + np.sqrt(counts) + 1) / sizes  # with a standard error
    return Attention(density, np.minimum(most / (enough * density), 1))
