"""The hard constraints that keep rows apart, and so whichever clusters hold those rows."""

from dataclasses import dataclass

import numpy as np

from eacc._core.constraints.cannot_links import CannotLinks
from eacc._core.constraints.sets import ConstrainedSets, Rule
from eacc._core.constraints.sources import Sources
from eacc._core.types import Indices, Mask


@dataclass(frozen=True)
class Barriers:
    """No two clusters with ``labelled`` rows may merge, so each class must be in one already."""

    labelled: Mask
    cannot_link: Indices
    sources: Indices

    def sets(self, cluster_of_row: Indices) -> ConstrainedSets:
        """The rule for merging these clusters, none of which may break a barrier."""
        n_clusters = cluster_of_row.max() + 1
        classed = np.zeros(n_clusters, dtype=bool)
        classed[cluster_of_row[self.labelled]] = True
        rules: list[Rule] = []
        if len(self.cannot_link):
            rules.append(CannotLinks(n_clusters, cluster_of_row[self.cannot_link]))
        if (sourced := self.sources >= 0).any():
            rules.append(Sources(n_clusters, cluster_of_row[sourced], self.sources[sourced]))
        return ConstrainedSets(classed, rules)
