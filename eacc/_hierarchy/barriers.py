"""What keeps clusters apart."""

from dataclasses import dataclass

import numpy as np

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices
from eacc._hierarchy.forest import Forest


@dataclass(frozen=True)
class Barriers:
    """Classes and cannot-links of rows, which pass to whichever clusters hold those rows.

    The rows of a class must be in one cluster already.
    """

    classes: Indices
    cannot_link: Indices

    def classes_in(self, forest: Forest) -> Indices:
        classes = np.full(forest.n_clusters, -1, dtype=np.intp)
        labelled = self.classes >= 0
        classes[forest.cluster_of_row[labelled]] = self.classes[labelled]
        return classes

    def pairs_in(self, forest: Forest) -> Indices:
        return forest.cluster_of_row[self.cannot_link]

    def separate_all(self, forest: Forest) -> bool:
        """Whether it is plain, with no search, that no merge is left."""
        return forest.n_clusters == 1 or bool((self.classes_in(forest) >= 0).all())

    def sets(self, forest: Forest) -> ConstrainedSets:
        return ConstrainedSets(self.classes_in(forest), self.pairs_in(forest))
