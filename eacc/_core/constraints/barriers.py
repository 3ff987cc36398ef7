"""The hard constraints that keep rows apart, and so whichever clusters hold those rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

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

    def __bool__(self) -> bool:
        return bool(len(self.cannot_link) or self.labelled.any() or (self.sources >= 0).any())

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

    def cliques(self, cluster_of_row: Indices) -> sparse.csr_array:
        """The same rule as a matrix with a column for each set of clusters that are all apart.

        The classes make one such clique, and so does each cannot-link and each source.
        """
        classed, sourced = np.unique(cluster_of_row[self.labelled]), self.sources >= 0
        first_source = 1 + len(self.cannot_link)
        members = [classed, cluster_of_row[self.cannot_link].ravel(), cluster_of_row[sourced]]
        cliques = [
            np.zeros_like(classed),
            np.arange(1, first_source).repeat(2),
            first_source + self.sources[sourced],
        ]
        entries = np.concatenate(members), np.concatenate(cliques)
        shape = cluster_of_row.max() + 1, first_source + self.sources.max() + 1
        return sparse.csr_array((np.ones(len(entries[0])), entries), shape=shape)
