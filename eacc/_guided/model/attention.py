"""Users often label many rows of the class that they care about, and a few of the others.

The counts of such labels say nothing of the sizes of the classes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, rel_entr

from eacc._core.types import Floats
from eacc._guided import settings
from eacc._guided.arithmetic import Table
from eacc._guided.model.answers import Answers


class Attention(NamedTuple):
    density: float  # of the labels, as a typical one sees it
    of_classes: Floats  # 1, or less for a class that was largely passed over


def measure_attention(answers: Answers, votes: Table, weights: Table) -> Attention:
    """The ``votes`` have not seen the labels, and have class ``c`` in column ``c``.

    A class may have few labels because it is rare, and the votes are wrong about its size. But
    labels on random rows would then still be spread evenly over the clusters, by a G-test.
    """
    clusters, width, n_labels = votes.argmax(axis=1), votes.shape[1], len(answers.classes)
    sizes = np.bincount(clusters, weights, width) + 1e-6
    found = np.bincount(clusters[answers.points[answers.labelled]], minlength=width)
    surprise = 2 * rel_entr(found, n_labels * sizes / sizes.sum()).sum()

    counts = np.bincount(answers.classes, minlength=answers.n_classes)
    sizes = (weights @ votes)[: answers.n_classes] + 1e-6
    density = float(counts @ ((counts - 1) / sizes)) / max(n_labels, 1)
    if not (density > 0 and chdtrc(width - 1, surprise) < settings.MISFIT):
        return Attention(density, np.ones(answers.n_classes))
    most = (counts + np.sqrt(counts) + 1) / sizes  # with a standard error
    enough = settings.DENSE * density
    return Attention(density, np.minimum(most, enough) / enough)
