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
    density: float  # of the answers in the class that has most
    shares: Floats  # 1, or less for a class that was largely passed over


def one_leads(counts: Array, enough: float) -> bool:
    """Whether several classes have answers, but no second has ``enough`` times the first's."""
    most = counts.max(initial=0)
    return bool(most > 1 and np.sum(counts >= 0.5) > 1 and np.sum(counts > enough * most) <= 1)


def measure_attention(
    points: Indices, counts: Array, votes: Table, weights: Table, enough: float
) -> Attention:
    """Answers about the ``points`` put ``counts[c]`` of them in column ``c`` of the ``votes``.

    If `one_leads`, the classes where they lie less than ``enough`` times as densely were passed
    over. Or those are rare, and the votes are wrong about their sizes. But answers about random
    rows would then be spread evenly, by a G-test.
    """
    known, first, even = np.flatnonzero(counts >= 0.5), counts.argmax(), np.ones(len(counts))
    if not one_leads(counts, enough):
        return Attention(0, even)
    clusters, width = votes.argmax(axis=1), votes.shape[1]
    due = np.bincount(clusters, weights, width)[known] + 1e-6
    found = np.bincount(clusters[points], minlength=width)[known]
    surprise = 2 * rel_entr(found, found.sum() * due / due.sum()).sum()
    if chdtrc(len(known) - 1, surprise) > settings.MISFIT:
        return Attention(0, even)
    sizes = np.maximum((weights @ votes)[: len(counts)], counts) + 1e-6
    density = float((counts[first] - 1) / sizes[first])
    most = (counts + np.sqrt(counts) + 1) / sizes  # with a standard error
    return Attention(density, np.minimum(most / (enough * density), 1))
