"""What moves as one, and what may not meet."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.labels import first_rows
from eacc._core.structures.union_find import components
from eacc._core.types import Floats, Indices
from eacc._decision.sizes import Sizes


@dataclass(frozen=True)
class Groups:
    """Must-link groups, and cliques of them: no cluster may hold two groups of one clique.

    A cannot-link is a clique of two. The classes make one clique, and so does each source.
    """

    of_row: Indices
    weights: Floats
    cliques: sparse.csr_array  # (n_groups, n_cliques)

    @classmethod
    def kept_by(cls, labels: Indices, given: Constraints, sizes: Sizes, links: bool) -> Self:
        """The constraints that the labels keep, which include all the hard ones.

        Without ``links``, only the sources.
        """
        n_rows = len(labels)
        must = given.must_link[np.equal(*labels[given.must_link].T) & links]
        cannot = given.cannot_link[np.not_equal(*labels[given.cannot_link].T) & links]
        classed = np.flatnonzero((given.classes >= 0) & links)
        commonest = given.commonest_classes(labels)
        classed = classed[given.classes[classed] == commonest[labels[classed]]]
        leaders = classed[first_rows(labels[classed])[labels[classed]]]
        of_row = components(n_rows, np.concatenate([must, np.column_stack([classed, leaders])]))

        too_heavy = (sizes.of_clusters(of_row) > sizes.high)[of_row]  # only soft ones can be
        if too_heavy.any():
            apart = np.where(too_heavy, n_rows + np.arange(n_rows), of_row)
            of_row = np.unique(apart, return_inverse=True)[1]

        leaders, sourced = np.unique(leaders), np.flatnonzero(given.sources >= 0)
        rows = np.concatenate([leaders, cannot.ravel(), sourced])
        after_pairs = 1 + len(cannot)
        cliques = [
            0 * leaders,
            np.arange(1, after_pairs).repeat(2),
            after_pairs + given.sources[sourced],
        ]
        matrix = sparse.csr_array(
            (np.ones(len(rows)), (of_row[rows], np.concatenate(cliques))),
            shape=(of_row.max() + 1, after_pairs + given.sources.max() + 1),
        )
        return cls(of_row, sizes.of_clusters(of_row), matrix)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def clique_sizes(self) -> Indices:
        return np.bincount(self.cliques.indices, minlength=1)

    def largest_clique(self) -> int:
        return int(self.clique_sizes.max())

    def seats(self, groups: Indices, clusters: Indices, n_clusters: int) -> tuple[Indices, Indices]:
        """A seat is a clique's one place in a cluster. List those that some placements take.

        Returns the position of a placement and the number of its seat, for each such seat.
        """
        entries = self.cliques[groups].tocoo()
        return entries.row, entries.col.astype(np.int64) * n_clusters + clusters[entries.row]
